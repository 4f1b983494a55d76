"""A deformable surface that the prior drives to the probable boundary.

After each move the surface is meshed afresh from its voxels, so it cannot fold and its topology may change. Voxels
that it does not sweep over stay exactly as they were drawn.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from .. import tuned
from ..errors import InputError, NotFoundError
from ..imaging.grid import Grid
from ..imaging.segmentation import Segment
from ..imaging.volume import Volume, bounding_box
from ..prior.outline import Outline
from .classifier import BoundaryClassifier, ErrorMap
from .prior import Prior
from .regions import suspect_regions
from .simulated_errors import offsets_to

_ITERATIONS = 6
# Given enough moves the surface settles on some edge in any scan, so the true one must be close after this many.
_TRIAL_MOVES, _LEAST_SCORE = 2, 0.7


def refine(prior: Prior, scan: Volume, segment: Segment, region: int | None = None, modality: str = "auto") -> Segment:
    """A new segment on the same lattice. `region` is an index into the inspection's regions; by default all moves.

    Raises `NotFoundError` if no boundary that looks like the prior's is near.
    """
    *_, last = deformations(prior.classifier, scan, segment, region, modality)
    return last.outline.segment


def deformations(
    classifier: BoundaryClassifier, scan: Volume, segment: Segment, region: int | None = None, modality: str = "auto"
) -> Iterator[ErrorMap]:
    """The error map of the segment as drawn, and after each move. A part that has begun to move goes all the way."""
    errors = classifier.checked(scan, segment, modality)
    freedom, movable = _freedom(errors), _movable(errors, region)
    originals = KDTree(errors.outline.surface.vertices)
    yield errors
    for done in range(_ITERATIONS):
        if done == _TRIAL_MOVES and region is None:
            _require_likeness(errors)
        before = errors.outline
        moves = tuned.BOLDNESS * errors.distance * freedom * movable[originals.query(before.surface.vertices)[1]]
        moved = _swept(before, moves, scan.grid)
        if moved is before.segment or not moved.voxel_count:
            break
        yield (errors := classifier.error_map(scan, moved))
        earlier = KDTree(before.surface.vertices).query(errors.outline.surface.vertices)[1]
        freedom = np.maximum(_freedom(errors), freedom[earlier])
    if region is None:
        _require_likeness(errors)


def _require_likeness(errors: ErrorMap) -> None:
    if errors.score < _LEAST_SCORE:
        raise NotFoundError(
            f"no boundary near the segment {errors.outline.segment.label.name!r} looks like the prior's. "
            "Check that scan and prior show the same structure, or correct the segment roughly first."
        )


def _movable(errors: ErrorMap, region: int | None) -> np.ndarray:
    """Which vertices (V,) may move: all, or those of one region and its rim."""
    surface = errors.outline.surface
    if region is None:
        return np.ones(len(surface.vertices), bool)
    regions = suspect_regions(errors)
    if not 0 <= region < len(regions):
        raise InputError(f"there is no region {region + 1}: the inspection finds {len(regions)}. Choose one of those.")
    return surface.diffused(np.bincount(regions[region].vertices, minlength=len(surface.vertices)), 2) > 0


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
