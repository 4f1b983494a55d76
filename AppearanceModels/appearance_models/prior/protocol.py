"""How every scan is measured for one prior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..cohort.check import MIN_VOXELS
from ..cohort.modality import CT
from ..errors import InputError
from ..imaging.segmentation import Label, Segment, Segmentation
from .profiles import profile_offsets
from .settings import PriorSettings


@dataclass(frozen=True, eq=False)
class Protocol:
    """What is fixed when a prior is first built.

    `names` are the segments that were asked for (none: all) and `labels` those that they turned out to be.
    `natural_step` is in millimetres. `custom_feature` says that a function from Python replaced the intensity profiles.
    """

    names: tuple[str, ...]
    labels: tuple[Label, ...]
    modality: str
    natural_step: float
    custom_feature: bool

    @property
    def ct(self) -> bool:
        return self.modality == CT

    def normalises(self, settings: PriorSettings) -> bool:
        return not self.ct if settings.normalisation == "auto" else settings.normalisation == "range"

    def offsets(self, settings: PriorSettings) -> np.ndarray:
        return profile_offsets(settings.side, settings.samples, settings.step or self.natural_step)

    def structure_in(self, segmentation: Segmentation, names: Sequence[str] = ()) -> Segment:
        """The segments in `names` or else the prior's own, by name or, in a map without names, by label value."""
        if names:
            return structure_of(segmentation, names)
        own = [label.name for label in self.labels]
        guesses = [own, [" + ".join(own)]]
        if all(each.label.name == str(each.label.value) for each in segmentation.segments):
            guesses += [[str(label.value) for label in self.labels], *([[]] if len(segmentation.segments) == 1 else [])]
        found = (guess for guess in guesses if all(segmentation.find(name) for name in guess))
        return structure_of(segmentation, next(found, self.names))


def structure_of(segmentation: Segmentation, names: Sequence[str]) -> Segment:
    """The named segments, by default all, as one. Each that is named must be drawn."""
    for name in names:
        segmentation.union([name])
    segment = segmentation.union(names)
    if segment.voxel_count < MIN_VOXELS:
        raise InputError(f"the segment {segment.label.name!r} has fewer than {MIN_VOXELS} voxels.")
    return segment
