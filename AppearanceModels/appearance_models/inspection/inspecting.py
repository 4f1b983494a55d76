"""Judging a segmentation with a model or a prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..cohort.structures import choose, joined, matches, no_such_segment, number_of
from ..errors import InputError
from ..imaging.segmentation import Label, Segment, Segmentation, name_key
from ..imaging.volume import Volume
from ..segmentation.guided import segment_beside
from ..segmentation.model import AppearanceModel
from ..segmentation.segmenting import Result
from . import with_prior
from .edits import Assessment, Edit
from .findings import Finding, Verdict
from .prior import Prior
from .with_model import Examination

Model = AppearanceModel | Prior


@dataclass(frozen=True, eq=False)
class Assessed:
    """A segmentation, and what was made of each of its structures. `result` is a model's own."""

    segmentation: Segmentation
    structures: tuple[Assessment, ...]
    result: Result | None = None

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        return tuple(each.verdict for each in self.structures)

    @property
    def findings(self) -> list[tuple[Assessment, Finding, Edit]]:
        """The sure ones first, those of the worst structure before others, and then by what is at stake."""
        listed = [(each, *pair) for each in self.structures for pair in each.findings]
        if any(each.errors for each in self.structures):
            return listed
        return sorted(
            listed,
            key=lambda row: (
                not row[1].is_sure,
                row[1].is_sure * row[0].verdict.score,
                -row[1].suspicion * (row[1].volume_ml if row[1].is_sure else 1),
            ),
        )


def assess(
    model: Model,
    scan: Volume,
    segmentation: Segmentation,
    names: Sequence[str] = (),
    modality: str = "auto",
    like: Assessed | None = None,
) -> Assessed:
    """All structures of a model, or those in `names`. For a prior, `names` are the segments of its one structure.

    `like` is an earlier assessment on this scan, whose segmenting is not done again.
    Raises `NotFoundError` if the scan does not show the model's anatomy.
    """
    if isinstance(model, Prior):
        members = _members(model.protocol.members, segmentation, names)
        drawn = _drawn(segmentation, members, joined(model.protocol.members))
        return Assessed(segmentation, (with_prior.assess(model, scan, drawn, members, modality),))
    segments, asked = _paired(model.labels, segmentation, names)
    outlines = {index: _drawn(segmentation, each, model.labels[index]) for index, each in segments.items()}
    result = like.result if like and like.result else segment_beside(model, scan, outlines, modality)
    examination = Examination(scan, result, outlines)
    return Assessed(segmentation, tuple(examination.assess(index, segments[index]) for index in asked), result)


def _members(wanted: Sequence[Label], segmentation: Segmentation, names: Sequence[str]) -> tuple[int, ...]:
    """A segmentation with no segment at all lacks the structure. One with only others is taken for a mistake."""
    offered = [segment.label for segment in segmentation.segments]
    found = [_named(offered, name) for name in names] if names else choose(wanted, offered)
    if offered and not found:
        raise InputError(no_such_segment(next(each for each in wanted if not matches(each, offered)).name, offered))
    return tuple(found)


def _paired(
    labels: Sequence[Label], segmentation: Segmentation, names: Sequence[str]
) -> tuple[dict[int, tuple[int, ...]], list[int]]:
    """The segments of each of a model's structures, and which structures are to be judged."""
    if len(labels) == 1:
        is_own = all(name_key(name) == name_key(labels[0].name) for name in names)
        return {0: _members(labels, segmentation, () if is_own else names)}, [0]
    offered, asked = [segment.label for segment in segmentation.segments], [_named(labels, name) for name in names]
    segments = {index: tuple(matches(label, offered)) for index, label in enumerate(labels)}
    if len(asked) == 1:
        segments = {n: each for n, each in segments.items() if len(offered) > 1} | {
            asked[0]: tuple(choose([labels[asked[0]]], offered))
        }
    if offered and not any(segments.values()):
        raise InputError(no_such_segment(labels[asked[0] if asked else 0].name, offered))
    return segments, asked or list(segments)


def _named(labels: Sequence[Label], name: str) -> int:
    found = [n for n, label in enumerate(labels) if name_key(label.name) == name_key(name)]
    found += [n for n, label in enumerate(labels) if str(label.value) == name.strip()]
    if not found:
        raise InputError(no_such_segment(name, labels))
    return found[0]


def _drawn(segmentation: Segmentation, members: Sequence[int], label: Label) -> Segment:
    """The members as one, under the model's name for the structure if they have none of their own."""
    chosen = tuple(segmentation.segments[index] for index in members)
    if not any(each.voxel_count for each in chosen):
        return Segment.from_mask(label, Volume(np.zeros((1, 1, 1), bool), replace(segmentation.grid, shape=(1, 1, 1))))
    segment = Segmentation(chosen, segmentation.grid).union()
    return replace(segment, label=replace(segment.label, name=label.name)) if number_of(chosen[0].label) else segment
