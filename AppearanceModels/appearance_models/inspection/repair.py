"""Mending what an inspection is sure of, and keeping everything else as it was."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from .. import tuned
from ..errors import InputError, NotFoundError
from ..imaging.grid import Grid
from ..imaging.segmentation import Segment, Segmentation
from ..imaging.volume import Volume
from .deformation import deformations
from .edits import Assessment, Edit, covering, overlap, with_voxels
from .findings import MISSING, SWAPPED, WRONG_ORGAN
from .inspecting import Assessed, Model
from .prior import Prior
from .with_prior import measures_of, shift_of

_MOST_SHIFTS = 5


def repair(model: Model, scan: Volume, assessed: Assessed, finding: int | None = None) -> Segmentation:
    """The whole segmentation, on its own voxels and beyond their border if need be. `finding` is the index of the one
    to mend, sure or not. A prior alone cannot replace a structure, and raises `NotFoundError` if it would have to.
    """
    listed, original = assessed.findings, assessed.segmentation
    if finding is not None and not 0 <= finding < len(listed):
        raise InputError(f"there is no region {finding + 1}: the inspection finds {len(listed)}. Choose one of those.")
    chosen = [listed[finding]] if finding is not None else [row for row in listed if row[1].is_sure]
    partners = [(row[1].other, row[1].structure) for row in chosen if row[1].kind == SWAPPED]
    chosen += [row for row in listed if row[1].kind == SWAPPED and (row[1].structure, row[1].other) in partners]
    mended = {}
    for each in assessed.structures:
        edits = [edit for own, edit in each.findings if any(own is row[1] for row in chosen)]
        if isinstance(model, Prior):
            mended[each] = _with_prior(model, scan, each, edits, original, finding is None)
        elif edits:
            mended[each] = _edited(each.drawn, edits, original)

    segments = list(original.segments)
    for each, segment in mended.items():
        _share_out(segments, each, segment)
    for each in mended:
        _give_way(segments, each, original)
    corners = np.concatenate(
        [original.grid.corners, *(each.mask.grid.corners for each in segments if each.voxel_count)]
    )
    grid = Grid.around(original.grid.to_index(corners).round(), 1.0).moved(original.grid.affine)
    return Segmentation(tuple(segments), original.grid if grid.matches(original.grid) else grid)


def _edited(segment: Segment, edits: list[Edit], original: Segmentation) -> Segment:
    for edit in edits:
        segment = edit.applied(segment, original.grid)
    return segment


def _with_prior(
    prior: Prior, scan: Volume, assessment: Assessment, edits: list[Edit], original: Segmentation, whole: bool
) -> Segment:
    """What looks like another organ may only be very rough. It counts as mended once it no longer does."""
    errors, classifier = assessment.errors, prior.classifier
    kind = next((each.kind for each, _ in assessment.findings if each.kind in (MISSING, WRONG_ORGAN, SWAPPED)), "")
    hopeless = NotFoundError(
        f"the segment {assessment.drawn.label.name!r} is wrong as a whole ({kind}), and a prior cannot find a "
        "structure. Refine with an .aam model, or draw it roughly first."
    )
    if kind == SWAPPED or not errors:
        raise hopeless
    if kind == WRONG_ORGAN:
        with suppress(NotFoundError):
            *_, errors = deformations(classifier, scan, errors, None)
            if prior.resemblance.probability(measures_of(prior, errors), errors.mean_suspicion) > 1 - tuned.SURE:
                return errors.outline.segment
        raise hopeless
    if any(edit.shift is not None for edit in edits):
        for _ in range(_MOST_SHIFTS):
            if (shift := shift_of(errors)) is None:
                break
            errors = classifier.error_map(scan, _shifted(errors.outline.segment, shift))
    elif not whole and edits[0].vertices is None:
        return _edited(assessment.drawn, edits, original)
    if whole or edits[0].vertices is not None:
        *_, errors = deformations(classifier, scan, errors, None if whole else edits[0].vertices)
    if whole or edits[0].vertices is None:
        return errors.outline.segment
    before, after = assessment.errors.outline.segment, errors.outline.segment  # type: ignore[union-attr]
    grid = covering(before.mask.grid, [before, after])
    return with_voxels(before, assessment.drawn.on(grid) ^ before.on(grid) ^ after.on(grid), grid)


def _shifted(segment: Segment, shift: np.ndarray) -> Segment:
    """By whole voxels, so that the outline is not blurred."""
    linear = segment.mask.grid.affine[:3, :3]
    return Edit(shift=linear @ np.rint(np.linalg.solve(linear, 1.2 * shift))).applied(segment, segment.mask.grid)


def _share_out(segments: list[Segment], assessment: Assessment, mended: Segment) -> None:
    """Give a mended structure back to its segments. A new voxel goes to the nearest of them, or else to a new one."""
    members, grid = assessment.members, covering(mended.mask.grid, [mended, assessment.drawn])
    array = mended.on(grid)
    if not members:
        taken = {each.label.value for each in segments}
        label = replace(mended.label, value=max(taken) + 1) if mended.label.value in taken else mended.label
        segments.append(Segment.from_mask(label, Volume(array, grid)))
        return
    masks = np.array([segments[index].on(grid) for index in members])
    new = np.argwhere(array & ~masks.any(axis=0))
    owners = np.argwhere(masks if len(members) > 1 else masks[:0])
    nearest = owners[KDTree(owners[:, 1:] * grid.spacing).query(new * grid.spacing)[1], 0] if len(owners) else 0
    masks[(nearest, *new.T)] = True
    for index, mask in zip(members, masks, strict=True):
        segments[index] = with_voxels(segments[index], mask & array, grid)


def _give_way(segments: list[Segment], assessment: Assessment, original: Segmentation) -> None:
    """What a structure has gained takes nothing from another segment, unless that is meant to hold it."""
    before = original.segments
    for index in assessment.members or [
        n for n in range(len(before), len(segments)) if segments[n].label.name == assessment.drawn.label.name
    ]:
        own = segments[index]
        grid = own.mask.grid
        gained = own.mask.array & ~before[index].on(grid) if index < len(before) else own.mask.array.copy()
        taken = np.zeros(grid.shape, bool)
        for number, other in enumerate(before):
            if (
                number != index
                and gained.any()
                and overlap(own, segments[number]) < 0.8
                and overlap(segments[number], own) < 0.8
            ):
                taken |= other.on(grid) & segments[number].on(grid)
        segments[index] = with_voxels(own, own.mask.array & ~(gained & taken), grid)
