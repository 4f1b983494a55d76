"""Looking at every case of a cohort before long work starts."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import InputError, listing
from ..imaging.content import emptiness
from ..imaging.segmentation import IGNORE, Label, name_key
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .case import Case
from .modality import Modality
from .structures import choose, matches, number_of, size_fault


@dataclass(frozen=True)
class CheckedCohort:
    """The usable cases by name, their structures and modality, and a message for each case that is left out."""

    cases: tuple[Case, ...]
    labels: tuple[Label, ...]
    modality: Modality
    skipped: tuple[str, ...]


@dataclass(frozen=True)
class _Contents:
    """A case's labels with their voxel counts, and what `emptiness` says of its scan round them."""

    labels: tuple[Label, ...]
    counts: tuple[int, ...]
    modality: Modality
    emptiness: str

    def fault(self, label: Label, all_lone: bool = False) -> str:
        """A lone segment without a name can be told from another structure only if no case has several."""
        found = choose([label], self.labels) if all_lone else matches(label, self.labels)
        size = size_fault(label, sum(self.counts[index] for index in found))
        return size and (f"its {size}" if found else f"it has no segment {label.name!r}")


def check_cohort(
    cases: Sequence[Case],
    wanted: Sequence[str | Label] = (),
    modality: str | Modality = "auto",
    executor: Executor | None = None,
    same_units: bool = False,
    partial_cases: bool = False,
) -> Steps[CheckedCohort]:
    """Load every case. All that cannot be read are raised together, as is a name that no case has.

    The `wanted` structures are names, or a model's labels; by default, those that half of the cases hold. `modality` is
    what the user says, or a model's. For `same_units`, see `Modality.conflict`. With `partial_cases`, one
    that has only some of the structures is usable, and is named too.
    """
    if not cases:
        raise InputError("there is no case. Choose at least one scan with its segmentation.")
    cases, said = sorted(cases, key=lambda case: case.name), modality if isinstance(modality, str) else "auto"
    results = yield from map_steps(partial(_contents, said), cases, "Checking the cohort", executor)
    contents = [each for each in results if isinstance(each, _Contents)]
    all_lone = all(len(each.labels) <= 1 for each in contents)
    labels = _structures(contents, wanted, all_lone, [each for each in results if isinstance(each, str)])
    usual = Modality.usual([each.modality for each in contents]) if isinstance(modality, str) else modality
    usable, skipped, untaught = [], [], set(labels)
    for case, each in zip(cases, contents, strict=True):
        faults = [fault for label in labels if (fault := each.fault(label, all_lone and len(labels) == 1))]
        lacking, faults = (faults, []) if partial_cases and len(faults) < len(labels) else ([], faults)
        if each.emptiness:
            faults.append(f"its scan is {each.emptiness} around {' and '.join(repr(own.name) for own in labels)}")
        elif conflict := each.modality.conflict(usual, matches_well=True, same_units=same_units):
            faults.append(f"its {conflict[:-1]}")
        if faults:
            skipped.append(f"{case.name}: is left out: {'; '.join(faults)}.")
        else:
            usable.append(case)
            untaught &= {label for label in labels if lacking and each.fault(label)}
            skipped += [f"{case.name}: teaches only its other structures: {'; '.join(lacking)}."] * bool(lacking)
    if untaught:
        wording = " for " + " or ".join(repr(label.name) for label in labels if label in untaught) if usable else ""
        advice = f"No case is left{wording}. Choose fewer structures, or draw them."
        raise InputError(listing("the cohort", [*skipped, advice]))
    return CheckedCohort(tuple(usable), labels, usual, tuple(skipped))


def _contents(said: str, case: Case) -> _Contents | str:
    try:
        scan, segmentation = case.load()
    except InputError as error:
        return str(error)
    segments = segmentation.segments
    corners = [segment.mask.grid.padded(4).corners for segment in segments if segment.voxel_count]
    near = scan.around(np.concatenate(corners)) if corners else scan
    labels, counts = tuple(each.label for each in segments), tuple(each.voxel_count for each in segments)
    return _Contents(labels, counts, Modality.of(scan, said), emptiness(near.array) if near.array.size else "absent")


def _structures(
    contents: Sequence[_Contents], wanted: Sequence[str | Label], all_lone: bool, problems: list[str]
) -> tuple[Label, ...]:
    """Raises the `problems` so far together with its own. A mere number gives way to a name with that value."""
    by_name = {name_key(label.name): label for each in reversed(contents) for label in each.labels}
    known = [label for name, label in by_name.items() if name != IGNORE]
    named = {label.value for label in known if number_of(label) is None}
    present = sorted((label for label in known if number_of(label) not in named), key=lambda label: label.value)
    labels = [each for each in wanted if isinstance(each, Label)]
    for name in (each for each in wanted if isinstance(each, str) and contents):
        found = [label for label in known if name_key(label.name) == name_key(name)]
        found += [label for label in present if str(label.value) == name.strip()]
        labels += found[:1]
        if not found:
            offered = ", ".join(repr(label.name) for label in present) or "none"
            problems.append(f"no case has a segment {name!r}. The segments are: {offered}.")
    if problems:
        raise InputError(listing("the cohort", problems))
    if not wanted:
        holders = {label: sum(not each.fault(label) for each in contents) for label in present}
        labels = [label for label in present if 2 * holders[label] >= len(contents)]
        labels = [max(present, key=holders.__getitem__)] if all_lone and present else labels
    if not labels:
        raise InputError("the cohort: no segment is drawn in half of the cases. Give each structure one name in all.")
    return tuple(dict.fromkeys(labels))
