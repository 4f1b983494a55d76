"""How closely two segments agree."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from .grid import Grid
from .segmentation import Segment


@dataclass(frozen=True)
class Agreement:
    """Dice, and the mean and 95th percentile of the distances in millimetres from each boundary to the other."""

    dice: float
    mean_distance: float
    distance_95: float


def dice(first: np.ndarray, second: np.ndarray) -> float:
    """Of two boolean masks; 1 if both are empty."""
    total = np.count_nonzero(first) + np.count_nonzero(second)
    return float(2 * np.count_nonzero(first & second) / total) if total else 1.0


def agreement(first: Segment, second: Segment, grid: Grid) -> Agreement:
    """Compare two segments on `grid`. Distances are between the faces of boundary voxels, and NaN if one is empty."""
    if filled := [each.mask.grid.padded(1).corners for each in (first, second) if each.voxel_count]:
        grid = grid.cropped(grid.box_around(np.concatenate(filled)))
    masks = first.on(grid), second.on(grid)
    if not (masks[0].any() and masks[1].any()):
        return Agreement(dice(*masks), np.nan, np.nan)
    one, other = (grid.to_world(_faces(mask)) for mask in masks)
    distances = np.concatenate([KDTree(other).query(one)[0], KDTree(one).query(other)[0]])
    return Agreement(dice(*masks), float(distances.mean()), float(np.percentile(distances, 95)))


def _faces(mask: np.ndarray) -> np.ndarray:
    """The centres (N, 3), as indices, of the faces between a true and a false voxel."""
    changes = (np.diff(mask, axis=axis, prepend=False, append=False) for axis in range(3))
    return np.concatenate([np.argwhere(change) - half for change, half in zip(changes, np.eye(3) / 2, strict=True)])
