"""Train both models on synthetic scans, and try them on one that they have not seen."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

from ..cohort.dataset import Dataset
from ..cohort.finding import read_cohort
from ..errors import InputError
from ..formats.aam import MODEL_FORMAT
from ..formats.mpam import PRIOR_FORMAT
from ..imaging.metrics import dice
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Volume
from ..inspection.inspecting import assess
from ..inspection.maps import Inspection
from ..inspection.prior import Prior, build_prior
from ..io.writing import write_segmentation
from ..runtime.progress import Progress, Steps
from ..segmentation.model import AppearanceModel
from ..segmentation.segmenting import Result, segment
from ..segmentation.settings import TrainingSettings
from ..segmentation.training import train
from .anatomy import LABELS, LIVER
from .files import write_cohort
from .torso import SPACING, sample_case, with_leak

TRAINING, UNSEEN, MODEL, PRIOR = "synthetic-training", "synthetic-unseen", "torso.aam", "liver.mpam"
SEGMENTATION, LEAK, PAGE, SCENE = "segmentation.seg.nrrd", "leak.seg.nrrd", "index.html", "scene.mrml"
UNSEEN_INDEX = 20
_TRAINING_COUNT = 6
_BRIEF = TrainingSettings(control_points=300, effort=0.08)


@dataclass(frozen=True, eq=False)
class Demonstration:
    """`result` is the unseen scan's, and `inspection` that of its true liver with a leak planted in it."""

    model: AppearanceModel
    prior: Prior
    scan: Volume
    truth: Segmentation
    result: Result
    inspection: Inspection

    @property
    def dice(self) -> dict[str, float]:
        grid = self.scan.grid
        return {
            found.label.name: dice(found.on(grid), self.truth.union([found.label.name]).on(grid))
            for found in self.result.segmentation.segments
        }


def demonstrate(folder: Path, executor: Executor | None = None) -> Steps[Demonstration]:
    """The scans, both models and both segmentations are left in `folder`, for trying the other commands on."""
    for path in (folder / name for name in (MODEL, PRIOR, SEGMENTATION, LEAK, PAGE, SCENE)):
        if path.exists() and not (folder / TRAINING).exists():
            raise InputError(f"{path}: is not from an earlier demo, and would be replaced. Choose another folder.")
    yield Progress("Generating synthetic scans")
    write_cohort([sample_case(index, SPACING) for index in range(_TRAINING_COUNT)], folder / TRAINING)
    write_cohort([sample_case(UNSEEN_INDEX, SPACING)], folder / UNSEEN)
    cases = [
        replace(case, dataset=Dataset(LABELS, "CT")) for case in read_cohort(folder / TRAINING)
    ]  # With their colours.
    scan, truth = sample_case(UNSEEN_INDEX, SPACING).load()

    model = yield from train(cases, (), _BRIEF, executor)
    MODEL_FORMAT.save(model, folder / MODEL)
    result = yield from segment(model, scan)
    write_segmentation(result.segmentation, folder / SEGMENTATION)

    prior = yield from build_prior(cases, [LIVER.name], executor=executor)
    PRIOR_FORMAT.save(prior, folder / PRIOR)
    leaking = with_leak(truth)
    write_segmentation(leaking, folder / LEAK)
    return Demonstration(model, prior, scan, truth, result, Inspection.of(assess(prior, scan, leaking)))
