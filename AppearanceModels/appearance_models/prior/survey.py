"""A first look at every case, before the long work starts."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import InputError, listing
from ..imaging.case import Case
from ..imaging.modality import NOT_CT, modality_of
from ..imaging.segmentation import Label
from ..parallel import map_steps
from ..progress import Steps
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


def comparable(usable: Sequence[tuple[Case, Sighting]], ct: bool) -> tuple[list[tuple[Case, Sighting]], list[str]]:
    """A CT prior keeps Hounsfield units, so it can take no other scan. Those are left out, each with a message."""
    kept = [(case, sighting) for case, sighting in usable if not ct or sighting.modality != NOT_CT]
    cause = "its scan is not in Hounsfield units, as those of a CT prior must be."
    skipped = [f"{case.name}: is left out: {cause}" for case, sighting in usable if ct and sighting.modality == NOT_CT]
    if not kept:
        raise InputError(listing("the cohort", skipped))
    return kept, skipped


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
    parts = tuple(each.label for each in (map(segmentation.find, names) if names else segmentation.segments) if each)
    return Sighting(segment.label, parts, modality_of(scan), step, segment.volume, float(np.mean(~outline.seen)))
