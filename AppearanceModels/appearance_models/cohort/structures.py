"""Which segments make a structure. A model keeps their labels, its *members*, and every interface asks here."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError
from ..imaging.segmentation import Label, Segment, Segmentation, name_key

MIN_VOXELS = 8


def number_of(label: Label) -> int | None:
    """The number of a segment that nobody has named: a label map's value, or Slicer's ``Segment_2``."""
    match = re.fullmatch(r"(?:segment )?([0-9]+)", name_key(label.name))
    return int(match[1]) if match else None


def matches(member: Label, offered: Sequence[Label]) -> list[int]:
    """The indices of the segments of that name. Where either side has no names, the number decides."""
    if named := [index for index, label in enumerate(offered) if name_key(label.name) == name_key(member.name)]:
        return named
    numbers = [number_of(label) for label in offered]
    if None not in numbers:
        return [index for index, number in enumerate(numbers) if number == (number_of(member) or member.value)]
    return [index for index, label in enumerate(offered) if label.value == number_of(member)]


def choose(members: Sequence[Label], offered: Sequence[Label]) -> list[int]:
    """The indices of the segments that together are the structure; none unless it is there whole.

    A lone segment is the structure unless its name says otherwise: ``Segment_1`` and ``liver final`` are a liver, and
    ``kidney`` is not.
    """
    found, whole = [matches(member, offered) for member in members], name_key(joined(members).name)
    if all(found):
        return sorted({index for each in found for index in each})
    if len(offered) == 1:
        is_unnamed = number_of(offered[0]) is not None or all(map(number_of, members))
        return [0] if is_unnamed or f" {whole} " in f" {name_key(offered[0].name)} " else []
    return [index for index, label in enumerate(offered) if name_key(label.name) == whole]


def joined(members: Sequence[Label]) -> Label:
    return replace(members[0], name=" + ".join(member.name for member in members))


def structure_in(segmentation: Segmentation, members: Sequence[Label], names: Sequence[str] = ()) -> Segment:
    """The segments that the user `names`, or else those that `choose` does, as one. Each must be drawn."""
    offered = [segment.label for segment in segmentation.segments]
    chosen = [segmentation.union([name]) for name in names] or [
        segmentation.segments[index] for index in choose(members, offered)
    ]
    if not chosen:
        absent = next(member for member in members if not matches(member, offered))
        raise InputError(no_such_segment(absent.name, offered))
    for segment in chosen:
        if fault := size_fault(segment.label, segment.voxel_count):
            raise InputError(f"the {fault}. Draw it, or choose another.")
    return Segmentation(tuple(chosen), segmentation.grid).union()


def reference_in(segmentation: Segmentation, label: Label, is_only: bool) -> Segment | None:
    """The segments that are one of a model's structures, as one. The only structure may be a lone unnamed segment."""
    offered = [segment.label for segment in segmentation.segments]
    found = tuple(segmentation.segments[n] for n in (choose([label], offered) if is_only else matches(label, offered)))
    is_drawn = any(each.voxel_count for each in found)
    return Segmentation(found, segmentation.grid).union() if is_drawn else next(iter(found), None)


def no_such_segment(name: str, offered: Sequence[Label]) -> str:
    listed = ", ".join(repr(label.name) for label in offered) or "none"
    return f"there is no segment {name!r}. The segments are: {listed}. Name the one that is meant."


def size_fault(label: Label, count: int) -> str:
    """Why a segment of so many voxels is of no use, or else ``""``."""
    cause = f"has only {count} voxel{'s' * (count > 1)}" if count else "is empty"
    return f"segment {label.name!r} {cause}" if count < MIN_VOXELS else ""
