"""A deformable surface that a prior's boundary classifier drives to the probable boundary.

After each move the surface is meshed afresh from its voxels, so it cannot fold and its topology may change. Voxels
that it does not sweep over stay exactly as they were drawn.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from .. import tuned
from ..errors import NotFoundError
from ..imaging.grid import Grid
from ..imaging.segmentation import Segment
from ..imaging.volume import Volume, bounding_box
from ..prior.outline import Outline
from .classifier import BoundaryClassifier, ErrorMap
from .simulated_errors import offsets_to

_MOST_MOVES = 6
# Given enough moves the surface settles on some edge in any scan, so the true one must be close after this many.
_TRIAL_MOVES, _LEAST_LIKENESS = 2, 0.7


def deformations(
    classifier: BoundaryClassifier, scan: Volume, errors: ErrorMap, patch: np.ndarray | None = None
) -> Iterator[ErrorMap]:
    """The error map as it is, and after each move of the vertices in `patch`, by default all.

    A part that has begun to move goes all the way. Raises `NotFoundError` if the whole finds no boundary.
    """
    surface, freedom = errors.outline.surface, _freedom(errors)
    movable = patch is None or surface.diffused(np.bincount(patch, minlength=len(freedom)), 2) > 0
    movable, originals = np.broadcast_to(movable, len(freedom)), KDTree(surface.vertices)
    yield errors
    for done in range(_MOST_MOVES):
        if done == _TRIAL_MOVES and patch is None:
            _require_likeness(errors)
        before = errors.outline
        moves = tuned.BOLDNESS * errors.distance * freedom * movable[originals.query(before.surface.vertices)[1]]
        moved = _swept(before, moves, scan.grid)
        if moved is before.segment or not moved.voxel_count:
            break
        yield (errors := classifier.error_map(scan, moved))
        earlier = KDTree(before.surface.vertices).query(errors.outline.surface.vertices)[1]
        freedom = np.maximum(_freedom(errors), freedom[earlier])
    if patch is None:
        _require_likeness(errors)


def _require_likeness(errors: ErrorMap) -> None:
    if errors.likeness < _LEAST_LIKENESS:
        raise NotFoundError(
            f"no boundary near the segment {errors.outline.segment.label.name!r} looks like the prior's. "
            "Check that scan and prior show the same structure, or correct the segment roughly first."
        )


def _freedom(errors: ErrorMap) -> np.ndarray:
    """From 0 where the boundary (V,) is probably right, and stays, to 1 in and around a likely error."""
    surface = errors.outline.surface
    sureness = np.interp(
        np.maximum(errors.too_far_out, errors.too_far_in), [tuned.MOVE_FROM, tuned.MOVE_FREELY], [0, 1]
    )
    return np.minimum(2 * surface.diffused(sureness, 3), 1)


def _swept(outline: Outline, moves: np.ndarray, scan: Grid) -> Segment:
    """The segment after its surface has moved outward by `moves` (V,) millimetres, within the scan."""
    segment, surface = outline.segment, outline.surface
    spacing = segment.mask.grid.spacing
    moving = abs(moves) > 0.3 * spacing.min()
    if not moving.any():
        return segment
    mask = segment.mask.padded(np.ceil(moves.max().clip(0) / spacing).astype(int) + 1)
    paths = surface.vertices[moving] + surface.normals[moving] * moves[moving, None] / 2
    voxels = np.argwhere(_near(mask.grid, paths, abs(moves[moving]) / 2 + surface.spacing))
    points, inside = mask.grid.to_world(voxels), mask.array[tuple(voxels.T)]
    offsets, nearest = offsets_to(surface, points)
    flipped = moving[nearest] & (np.where(inside, -1, 1) * moves[nearest] > abs(offsets)) & scan.contains(points)
    if not flipped.any():
        return segment
    array = mask.array.copy()
    array[tuple(voxels[flipped].T)] ^= True
    return Segment.from_mask(segment.label, Volume(_without_crumbs(array, array != mask.array), mask.grid))


def _near(grid: Grid, points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """A mask of the boxes that reach `distances` (N,) millimetres from each of the points (N, 3)."""
    centres, widths = grid.to_index(points), distances[:, None] / grid.spacing
    mask = np.zeros(grid.shape, bool)
    for low, high in zip(
        np.ceil(centres - widths).clip(0).astype(int), (centres + widths + 1).clip(0).astype(int), strict=True
    ):
        mask[tuple(map(slice, low, high))] = True
    return mask


def _without_crumbs(array: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """Without the small islands and holes that touch the changed voxels."""
    box = tuple(slice(max(part.start - 2, 0), part.stop + 2) for part in bounding_box(changed))
    touched, smallest = ndimage.binary_dilation(changed[box]), 0.01 * np.count_nonzero(array)
    for value in (True, False):
        pieces, _ = ndimage.label(array == value, np.ones((3, 3, 3)) if value else None)
        crumbs = np.zeros(pieces.max() + 1, bool)
        crumbs[pieces[box][touched]] = True
        crumbs &= np.bincount(pieces.ravel()) < smallest
        crumbs[0] = False
        array = array ^ crumbs[pieces]
    return array
