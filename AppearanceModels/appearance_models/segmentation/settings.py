"""What users choose about training and segmenting."""

from dataclasses import dataclass

from ..parts.settings import PartSettings
from ..settings import ScanSettings, setting

STARTS = ("parts", "correlation", "mean")
STAGES = ("start", "global", "structures", "labels")


@dataclass(frozen=True)
class TrainingSettings(ScanSettings, PartSettings):
    control_points: int = setting(1000, "Number of control points, each tried as a part.", limits=(50, 5000))
    region: str = setting(
        "structures",
        "What the global model covers: the structures and their surroundings, or the whole image.",
        choices=("structures", "image"),
    )
    effort: float = setting(1.0, "How long the labelling is learnt, relative to the usual time.", limits=(0.01, 20))
    seed: int = setting(0, "Seed of the random choices.", limits=(0, 2**31 - 1))


@dataclass(frozen=True)
class SegmentSettings(ScanSettings):
    start: str = setting(
        "parts",
        "How the search starts: from parts with geometry, from each part's best correlation, or from the model's mean.",
        choices=STARTS,
    )
    stage: str = setting(
        "labels",
        "The last stage to run: the start, the global model, a model per structure, or the learnt labelling.",
        choices=STAGES,
    )
