"""What can be chosen when a prior is built."""

from dataclasses import dataclass

from ..settings import ScanSettings, setting

CRITERIA = ("osi", "fvq", "aic", "aicc", "bic")
CRITERION_NAMES = {name: "AICc" if name == "aicc" else name.upper() for name in CRITERIA}
MAX_BETA = 2.0
MAX_MODES = 10
_SAMPLING = ("side", "samples", "step", "normalisation", "vertices", "modality")


@dataclass(frozen=True)
class PriorSettings(ScanSettings):
    """The symbols are those of Chung and Delingette."""

    j: float | None = setting(
        None,
        "Modes of different subjects merge when they overlap this much. Lower gives fewer modes. "
        "Automatic: from tuning, and 0.5 until then.",
        limits=(0, 1),
    )
    beta: float | None = setting(
        None, "Strength of the spatial smoothing. Automatic: chosen for each subject.", limits=(0, MAX_BETA)
    )
    fusion: str = setting(
        "average",
        "Average merges groups of modes whose mean overlap reaches J. Paper joins any chain of overlaps that do.",
        choices=("average", "paper"),
    )
    beta_rule: str = setting(
        "neighbours",
        "How beta is chosen. Neighbours: by how well they predict a profile. Paper: before the likelihood falls.",
        choices=("neighbours", "paper"),
    )
    side: str = setting(
        "outward", "Which way the profiles run from the surface.", choices=("outward", "inward", "both")
    )
    samples: int = setting(10, "Number of samples in a profile.", limits=(2, 40))
    step: float | None = setting(
        None, "Millimetres between samples. Automatic: from the voxel and structure size.", limits=(0.001, 20)
    )
    regulariser: str = setting(
        "diagonal", "How the covariances are regularised.", choices=("diagonal", "constant", "spectral")
    )
    h: float = setting(0.9, "Strength of the covariance regularisation.", limits=(0, 1))
    criterion: str = setting("osi", "What chooses the number of modes of each subject.", choices=CRITERIA)
    modes: int | None = setting(
        None, "Fixed number of modes for each subject. Automatic: by the criterion.", limits=(1, MAX_MODES)
    )
    normalisation: str = setting(
        "auto",
        "Intensity normalisation. Auto is none for CT, and range for anything else.",
        choices=("auto", "none", "range"),
    )
    vertices: int = setting(4000, "Approximate number of profiles on each surface.", limits=(200, 100_000))
    seed: int = setting(0, "Seed of the random starts.", limits=(0, 2**31 - 1))

    def needs_scans(self, other: "PriorSettings") -> bool:
        """Whether going to `other` changes the profiles, so that the scans must be read again."""
        return any(getattr(self, name) != getattr(other, name) for name in _SAMPLING)
