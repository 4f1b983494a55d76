"""Finding and repairing errors that nobody planted: those of the global AAM and of single-atlas registration."""

import io

import numpy as np
import SimpleITK as sitk
from picsl_greedy import Greedy3D

from appearance_models.cohort.finding import read_cohort
from appearance_models.errors import NotFoundError
from appearance_models.imaging.affine import compose
from appearance_models.imaging.segmentation import Segment
from appearance_models.imaging.sitk_images import to_image, to_volume
from appearance_models.imaging.volume import Volume
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.segmenting import segment
from appearance_models.segmentation.settings import SegmentSettings
from benchmarks.inspection import MOST_SUBJECTS, STUDIES, describe, describe_repair, prior_and_cases
from benchmarks.inspection_measures import Trial, detection, ranking, repair
from benchmarks.measure import Row
from benchmarks.training import trained_model

REGISTRATIONS = 12


def run(data):
    for name, (cohort, labels, *_) in STUDIES.items():
        prior, cases = prior_and_cases(data, name)
        atlases = read_cohort(data / cohort / "train")[:MOST_SUBJECTS]
        model = trained_model(data, cohort)
        yield from rows(name, "the global AAM", prior, list(fitted_trials(model, cases, labels)))
        yield from rows(name, "one atlas with greedy", prior, list(registered_trials(atlases, cases, labels)))


def rows(name, source, prior, trials):
    found = describe(detection(prior, trials, STUDIES[name][2].depths[0]), trials)
    yield Row(f"inspect a {name} from {source}", quality=f"{found}; Spearman {ranking(prior, trials):.2f}")
    yield Row(f"refine a {name} from {source}", quality=describe_repair(repair(prior, trials)))


def fitted_trials(model, cases, labels):
    for scan, truth in cases:
        try:
            result = finish(segment(model, scan, SegmentSettings(stage="global")))
        except NotFoundError:
            continue
        yield Trial(scan, truth, result.segmentation.union(labels))


def registered_trials(atlases, cases, labels):
    """The cases take turns, each time with the next atlas, which starts with its structure's box on the true one."""
    for index in range(REGISTRATIONS):
        (scan, truth), (atlas, drawn) = cases[index % len(cases)], atlases[index % len(atlases)].load()
        known = drawn.union(labels)
        start = compose(np.eye(3), truth.mask.grid.centre - known.mask.grid.centre)
        mask = _carried(scan, atlas.moved(start), Volume(known.on(atlas.grid), atlas.grid).moved(start))
        yield Trial(scan, truth, Segment.from_mask(truth.label, mask))


def _carried(scan, atlas, mask):
    """The atlas's mask in the scan, after affine and deformable registration at 3 mm or the scan's own resolution."""
    fixed, moving = (_image(each.reduced(3.0) if each.grid.size > 1e6 else each) for each in (scan, atlas))
    greedy, common = Greedy3D(), "-V 0 -i fixed moving -m NCC 2x2x2 -n 50x30x10"
    greedy.execute(
        f"{common} -a -dof 12 -ia-identity -o affine", out=io.StringIO(), fixed=fixed, moving=moving, affine=None
    )
    greedy.execute(f"{common} -it affine -s 2vox 0.7vox -o warp", warp=None)
    greedy.execute("-V 0 -rf scan -rm mask carried -r warp affine", scan=_image(scan), mask=_image(mask), carried=None)
    carried = to_volume(greedy["carried"], "greedy's result")
    return Volume(carried.array > 0.5, carried.grid)


def _image(volume):
    return sitk.Cast(to_image(Volume(volume.array.astype("f"), volume.grid)), sitk.sitkFloat64)
