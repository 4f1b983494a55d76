"""What one move of the J or beta slider costs on real MRML, without rendering: the model, the table and the plot."""

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.runtime.progress import finish
from appearance_models.scene.outputs import add_scan, add_segmentation
from appearance_models.scene.priors.boundary import BoundarySearch
from appearance_models.scene.priors.choice import Priors
from appearance_models.scene.priors.tuning import Tuning
from benchmarks.measure import Row, timed
from benchmarks.tuning import liver_file
from scene.mrml import new_scene

SWEEPS = {
    "J": [(j, None) for j in np.linspace(0.2, 0.8, 61).tolist()],
    "beta": [(0.5, beta) for beta in np.linspace(0, 2, 41).tolist()],
}


def run(data):
    priors = Priors(new_scene())
    priors.open(liver_file(data))
    tuning, search = Tuning(priors), BoundarySearch(priors)
    for surface, tuning.subject in (("the reference", ""), ("a subject", priors.model.subjects[0].name)):
        tuning.show()
        yield from _rows(priors, tuning.update, surface)
    scan, segmentation = read_cohort(data / "abdomen-mr" / "test")[0].load()
    search.outline = add_segmentation(add_scan(priors.scene, scan, "unseen"), segmentation.segments)
    search.keep(priors.chosen, finish(search.starting()()))
    yield from _rows(priors, search.update, "the search of an open scan")


def _rows(priors, update, what):
    """Only the moves that change the modes count. The others cost less."""
    for slider, positions in SWEEPS.items():
        priors.tune(*positions[-1])
        update()
        times = []
        for position in positions:
            before, seconds = priors.model.grouping, timed(lambda at=position: (priors.tune(*at), update()))[1]
            times += [seconds] * (priors.model.grouping != before)
        quality = f"median of {len(times)} moves; 95% within {np.percentile(times, 95) * 1000:.0f} ms"
        yield Row(f"a {slider} move on {what}, 10 livers", float(np.median(times)), quality=quality)
