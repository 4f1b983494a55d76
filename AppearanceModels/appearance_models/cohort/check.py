"""Looking at every case of a cohort before long work starts."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

from ..errors import InputError, listing
from ..imaging.segmentation import Label, name_key
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .case import Case

MIN_VOXELS = 8


@dataclass(frozen=True)
class CheckedCohort:
    """The cases that hold every structure, those structures, and a message for each case that is left out."""

    cases: tuple[Case, ...]
    labels: tuple[Label, ...]
    skipped: tuple[str, ...]


@dataclass(frozen=True)
class _Contents:
    """A case's labels with their voxel counts, or why it cannot be read."""

    counts: tuple[tuple[Label, int], ...] = ()
    problem: str = ""


def check_cohort(
    cases: Sequence[Case], names: Sequence[str] = (), executor: Executor | None = None
) -> Steps[CheckedCohort]:
    """Load every case. All that cannot be read are raised together, as is a name that no case has.

    Without `names`, the structures are those that at least half of the cases hold.
    """
    contents = yield from map_steps(_contents, cases, "Checking the cohort", executor)
    problems = [each.problem for each in contents if each.problem]
    counts = [{name_key(label.name): count for label, count in reversed(each.counts)} for each in contents]
    known = {name_key(label.name): label for each in reversed(contents) for label, _ in each.counts}
    present = sorted(known.values(), key=lambda label: label.value)
    chosen = {name: known.get(name_key(name)) or _numbered(present, name) for name in names}
    if len(problems) < len(cases):
        offered = ", ".join(repr(label.name) for label in present) or "none"
        absent = [name for name, label in chosen.items() if not label]
        problems += [f"no case has a segment {name!r}. The segments are: {offered}." for name in absent]
    if problems:
        raise InputError(listing("the cohort", problems))
    common = [label for label in present if 2 * sum(not _fault(label, each) for each in counts) >= len(cases)]
    labels = tuple(dict.fromkeys(label for label in chosen.values() if label)) or tuple(common)
    faults = [[fault for label in labels if (fault := _fault(label, each))] for each in counts]
    skipped = [
        f"{case.name}: is left out: {'; '.join(each)}." for case, each in zip(cases, faults, strict=True) if each
    ]
    if not labels:
        raise InputError("the cohort: no segment is drawn in half of the cases. Give each structure one name in all.")
    if len(skipped) == len(cases):
        raise InputError(listing("the cohort", [*skipped, "No case is left. Choose fewer structures, or draw them."]))
    usable = tuple(case for case, each in zip(cases, faults, strict=True) if not each)
    return CheckedCohort(usable, labels, tuple(skipped))


def _contents(case: Case) -> _Contents:
    try:
        return _Contents(tuple((segment.label, segment.voxel_count) for segment in case.load()[1].segments))
    except InputError as error:
        return _Contents(problem=str(error))


def _numbered(labels: Sequence[Label], name: str) -> Label | None:
    return next((label for label in labels if str(label.value) == name.strip()), None)


def _fault(label: Label, counts: dict[str, int]) -> str:
    count = counts.get(name_key(label.name))
    if count is None:
        return f"it has no segment {label.name!r}"
    if count == 0:
        return f"its segment {label.name!r} is empty"
    return f"its segment {label.name!r} has only {count} voxel{'s' * (count > 1)}" if count < MIN_VOXELS else ""
