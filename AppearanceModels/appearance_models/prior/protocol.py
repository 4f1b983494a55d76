"""How every scan is measured for one prior."""

from dataclasses import dataclass

import numpy as np

from ..cohort.case import Case
from ..cohort.modality import Modality
from ..cohort.structures import structure_in
from ..errors import InputError
from ..imaging.segmentation import Label
from .outline import Outline, without_specks
from .profiles import profile_offsets
from .settings import PriorSettings

_SURROUNDINGS = 51  # Natural steps of the scan that are kept round a subject.


@dataclass(frozen=True, eq=False)
class Protocol:
    """What is fixed when a prior is first built."""

    members: tuple[Label, ...]  # the segments that make the structure
    modality: Modality
    natural_step: float  # millimetres
    custom_feature: bool  # whether a function from Python replaced the intensity profiles
    window: tuple[float, ...] = tuple(1.5 * each for each in range(-8, 9))  # natural steps of the two-sided profiles

    @property
    def ct(self) -> bool:
        """Whether intensities are Hounsfield units."""
        return bool(self.modality.hounsfield)

    @property
    def window_offsets(self) -> np.ndarray:
        return np.array(self.window) * self.natural_step

    @property
    def window_step(self) -> float:
        """Millimetres between the samples of a two-sided profile."""
        return (self.window[1] - self.window[0]) * self.natural_step

    def line_offsets(self, half: int) -> np.ndarray:
        """Millimetres along the normal of `half` such samples to either side of the surface, and one on it."""
        return np.arange(-half, half + 1) * self.window_step

    def normalises(self, settings: PriorSettings) -> bool:
        return not self.ct if settings.normalisation == "auto" else settings.normalisation == "range"

    def offsets(self, settings: PriorSettings) -> np.ndarray:
        return profile_offsets(settings.side, settings.samples, settings.step or self.natural_step)

    def outline(self, case: Case, settings: PriorSettings) -> Outline:
        """Of a checked case's structure, without its specks."""
        scan, segmentation = case.load()
        margin = max(_SURROUNDINGS * self.natural_step, abs(self.offsets(settings)).max())
        segment = without_specks(structure_in(segmentation, self.members))
        try:
            return Outline.of(scan, segment, self.natural_step, settings.vertices, margin)
        except InputError as error:
            raise InputError(f"{case.name}: {error}") from error
