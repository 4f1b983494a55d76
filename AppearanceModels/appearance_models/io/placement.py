"""Programs put one NIfTI file in different places, since its header has two transforms and ITK allows no shear.

The logic works in one frame. These maps take what is written to where the other programs show the scan, and bring
what was drawn there back.
"""

from dataclasses import dataclass

import numpy as np

from ..imaging.grid import Grid


@dataclass(frozen=True, eq=False)
class NiftiGrid(Grid):
    """A file's grid, and what else its header says. Each matrix is of the same kind as `affine`.

    A grid that is derived from this one is a plain `Grid`, so none of this gets into a model.
    """

    shown: np.ndarray  # Where Slicer and ITK put the voxels.
    qform: np.ndarray | None
    sform: np.ndarray | None  # Where nibabel puts them, if there is one.
    sform_code: int = 1
    units: int = 2  # NIfTI's code for millimetres.


def to_shown(scan: Grid | None) -> np.ndarray:
    """The map (4, 4) from the logic's frame to the one in which Slicer and ITK show `scan`."""
    if not isinstance(scan, NiftiGrid) or scan.matches(Grid(scan.shape, scan.shown)):
        return np.eye(4)
    return scan.shown @ scan.inverse


def onto_scan(drawn: Grid, scan: Grid) -> np.ndarray:
    """The map (4, 4) that takes a label file's grid to its scan, from wherever the program that made it had the scan.

    A label that fills the scan by any reading of the two headers lies on it voxel for voxel. Of any other label, the
    axes tell the frame. If they do not, an sform alone is nibabel's mark, and everything else is Slicer's or ITK's.
    """
    frames = _readings(scan)
    if isinstance(drawn, NiftiGrid) and drawn.qform is None and isinstance(scan, NiftiGrid) and scan.sform is not None:
        frames.insert(0, Grid(scan.shape, scan.sform))
    pairs = [(own, frame) for own in (drawn, *_readings(drawn)) for frame in frames if _fills(own, frame)]
    pairs += [(drawn, frame) for frame in frames if _is_parallel(drawn, frame)]
    own, frame = pairs[0] if pairs else (drawn, frames[0])
    if own.matches(drawn) and frame.matches(scan):
        return np.eye(4)
    return scan.affine @ frame.inverse @ own.affine @ drawn.inverse


def _readings(grid: Grid) -> list[Grid]:
    if not isinstance(grid, NiftiGrid):
        return [grid]
    return [Grid(grid.shape, affine) for affine in (grid.shown, grid.sform, grid.qform) if affine is not None]


def _fills(grid: Grid, other: Grid) -> bool:
    """Whether the voxels coincide, in whatever order they are stored."""
    distances = np.linalg.norm(grid.corners[:, None] - other.corners, axis=2)
    return grid.size == other.size and bool(distances.min(axis=0).max() < 0.01 * other.spacing.min())


def _is_parallel(grid: Grid, other: Grid) -> bool:
    steps = np.sort(abs(other.inverse @ grid.affine)[:3, :3], axis=0)
    return bool((steps[1] < 1e-3 * steps[2]).all())
