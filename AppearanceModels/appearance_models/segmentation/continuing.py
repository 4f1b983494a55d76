"""What a training can take over from an earlier model."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..imaging.segmentation import name_key
from ..imaging.volume import Volume
from ..imaging.warp import Warp
from ..registration.summaries import TrainingSet
from .model import AppearanceModel, CaseRecord
from .settings import TrainingSettings

_LEAST_KNOWN = 3  # With fewer cases the mean anatomy is still too far from what it will be.
_REVISITED = 12  # Cases, with the new ones, from which the networks and the usual scores go on.


@dataclass(frozen=True, eq=False)
class Inheritance:
    """The `model` to go on from, if any, and the warps of the cases that it knows unchanged, by their index."""

    model: AppearanceModel | None = None
    known: dict[int, Warp] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, earlier: AppearanceModel | None, training_set: TrainingSet, settings: TrainingSettings
    ) -> "Inheritance":
        if earlier is None:
            return cls()
        if obstacle := _obstacle(earlier, training_set, settings):
            return cls(notes=(f"The earlier model {obstacle}, so training has started afresh.",))
        warps = {(each.scan, each.segments): each.warp for each in earlier.cases}
        prints = [summary.fingerprints for summary in training_set.summaries]
        known = {index: warps[each] for index, each in enumerate(prints) if each in warps}
        is_worthwhile = len(known) == len(prints) or len(known) >= max(_LEAST_KNOWN, len(prints) / 2)
        return cls(earlier, known) if is_worthwhile else cls()

    def new(self, training_set: TrainingSet) -> list[int]:
        return [index for index in range(len(training_set.cases)) if index not in self.known]

    def shown(self, training_set: TrainingSet, seed: int) -> list[int]:
        """The new cases, and enough of the known ones that the networks do not forget those."""
        new, random = self.new(training_set), np.random.default_rng([seed, len(training_set.cases)])
        order = new + random.permutation(list(self.known)).tolist()
        return sorted(training_set.covering(order, max(_REVISITED, 3 * len(new))))


def records_of(training_set: TrainingSet, warps: tuple[Warp, ...]) -> tuple[CaseRecord, ...]:
    halved = (
        Warp(each.pose, Volume(each.displacement.array.astype(np.float16), each.displacement.grid)) for each in warps
    )
    return tuple(CaseRecord(*own.fingerprints, warp) for own, warp in zip(training_set.summaries, halved, strict=True))


def _obstacle(earlier: AppearanceModel, training_set: TrainingSet, settings: TrainingSettings) -> str:
    scans = {summary.fingerprints[0] for summary in training_set.summaries}
    names = [[name_key(label.name) for label in labels] for labels in (earlier.labels, training_set.labels)]
    if not earlier.cases:
        return "is of a release that kept no record of its cases"
    if names[0] != names[1]:
        return "has other structures"
    if replace(earlier.settings, parts=settings.parts, part_spacing=settings.part_spacing) != settings:
        return "has other settings"
    if gone := sum(each.scan not in scans for each in earlier.cases):
        return f"has learnt from {gone} scan{'s' * (gone > 1)} that the cohort no longer has, and cannot unlearn"
    return ""
