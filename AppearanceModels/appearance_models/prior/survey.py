"""A first look at every case, before the long work starts."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..cohort.case import Case
from ..cohort.modality import CT, NOT_CT, modality_of
from ..errors import InputError, listing
from ..imaging.segmentation import Label, name_key
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .outline import Outline, without_specks
from .profiles import natural_step
from .protocol import structure_of

_VERTICES = 500


@dataclass(frozen=True)
class Sighting:
    """What one case's structure is like. `volume` is in cubic millimetres; `cut` is the share of it on a cut face."""

    label: Label
    parts: tuple[Label, ...]
    modality: str
    step: float
    volume: float
    cut: float


def survey(
    cases: Sequence[Case], names: Sequence[str], executor: Executor | None
) -> Steps[tuple[list[tuple[Case, Sighting]], list[str]]]:
    """The usable cases, by name, and a message for each other. All that cannot be read are raised together."""
    cases = sorted(cases, key=lambda case: case.name)
    results = yield from map_steps(partial(_sighting, names=names), cases, "Checking the cohort", executor)
    if problems := [str(result) for result in results if isinstance(result, InputError)]:
        raise InputError(listing("the cohort", problems))
    usable = [(case, result) for case, result in zip(cases, results, strict=True) if isinstance(result, Sighting)]
    causes = {case.name: result for case, result in zip(cases, results, strict=True) if isinstance(result, str)}
    skipped = [f"{name}: is left out: {cause}" for name, cause in causes.items()]
    if not usable:
        if len(cases) > 1 and len(common := set(causes.values())) == 1:
            skipped = [f"in every case, {common.pop()}"]
        raise InputError(
            " ".join([listing("the cohort", skipped), "No case is left. Choose a structure that is drawn."])
        )
    return usable, skipped


def usual_parts(sightings: Sequence[Sighting]) -> tuple[Label, ...]:
    """The segments that most of the cases make the structure of."""
    counts = Counter(name_key(label.name) for sighting in sightings for label in sighting.parts)
    labels = {name_key(label.name): label for sighting in reversed(sightings) for label in sighting.parts}
    return tuple(labels[key] for key, count in counts.items() if 2 * count > len(sightings)) or sightings[0].parts


def comparable(
    usable: Sequence[tuple[Case, Sighting]], modality: str, parts: Sequence[Label]
) -> tuple[list[tuple[Case, Sighting]], list[str]]:
    """The cases that can share a prior, and a message for each other."""
    causes = [_difference(sighting, modality, parts) for _, sighting in usable]
    kept = [pair for pair, cause in zip(usable, causes, strict=True) if not cause]
    skipped = [f"{case.name}: is left out: {cause}" for (case, _), cause in zip(usable, causes, strict=True) if cause]
    if not kept:
        raise InputError(listing("the cohort", skipped))
    return kept, skipped


def _difference(sighting: Sighting, modality: str, parts: Sequence[Label]) -> str:
    """A structure of one segment may have any name, but one of several must have them all."""
    if modality == CT and sighting.modality == NOT_CT:
        return "its scan is not in Hounsfield units, as those of a CT prior must be."
    drawn = {name_key(label.name) for label in sighting.parts}
    missing = [label.name for label in parts if name_key(label.name) not in drawn]
    return f"its segment {missing[0]!r} is absent or empty." if 0 < len(missing) < len(parts) else ""


def _sighting(case: Case, names: Sequence[str]) -> Sighting | str | InputError:
    try:
        scan, segmentation = case.load()
    except InputError as error:
        return error
    try:
        segment = without_specks(structure_of(segmentation, names))
        step = natural_step(scan, segment)
        outline = Outline.of(scan, segment, step, _VERTICES, 10 * step)
    except InputError as error:
        return str(error)
    if outline.scan.array.min() == outline.scan.array.max():
        return f"its scan is blank around the segment {segment.label.name!r}."
    parts = tuple(
        each.label
        for each in (map(segmentation.find, names) if names else segmentation.segments)
        if each and each.voxel_count
    )
    return Sighting(segment.label, parts, modality_of(scan), step, segment.volume, float(np.mean(~outline.seen)))
