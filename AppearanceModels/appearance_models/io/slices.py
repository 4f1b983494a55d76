"""From parallel planes, each with its own position, to a grid. Gantry tilt becomes shear.

`steps` (3, 2) lead to a plane's next row and column, and `origins` (N, 3) are the planes' first pixels.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import InputError
from ..imaging.affine import compose
from ..imaging.grid import Grid
from ..imaging.limits import check_voxel_count
from ..imaging.volume import Volume


@dataclass(frozen=True, eq=False)
class InterpolatedGrid(Grid):
    """The grid of a scan whose slices were uneven, with their positions (N,) as indices along the first axis."""

    measured: np.ndarray


def normal_of(steps: np.ndarray) -> np.ndarray:
    normal = np.cross(steps[:, 1], steps[:, 0])
    return normal / np.linalg.norm(normal)


def heights_of(origins: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return origins @ normal_of(steps)


def wide_gaps(gaps: np.ndarray) -> np.ndarray:
    """Which gaps are a whole multiple of those around them. Three or more in a row are a change of spacing."""
    ratios = gaps / np.median(sliding_window_view(np.pad(gaps, 2, "reflect"), 5), axis=1)
    return (ratios > 1.5) & (abs(ratios - ratios.round()) < 0.05 * ratios)


def evenly_spaced(slices: list[np.ndarray], origins: np.ndarray, steps: np.ndarray, source: str) -> Volume:
    """Slices in rising order. Uneven ones are interpolated at the smallest gap, but at most to four times as many."""
    heights = heights_of(origins, steps)
    gaps, span = np.diff(heights), heights[-1] - heights[0]
    if abs(heights - np.linspace(heights[0], heights[-1], len(heights))).max() < 0.02 * gaps.mean():
        return Volume(np.stack(slices), _grid(origins, steps, slices[0].shape, gaps.mean(), source))
    count = min(round(span / gaps.min()) + 1, 4 * len(slices))
    grid = _grid(origins, steps, slices[0].shape, span / (count - 1), source)
    measured, array = grid.to_index(origins)[:, 0], np.empty(grid.shape, np.float32)
    for index, place in enumerate(np.interp(np.arange(count), measured, np.arange(len(slices)))):
        below = min(int(place), len(slices) - 2)
        array[index] = (below + 1 - place) * slices[below] + (place - below) * slices[below + 1]
    return Volume(array, InterpolatedGrid(grid.shape, grid.affine, measured))


def slabs(
    origins: np.ndarray, steps: np.ndarray, shape: tuple[int, ...], spacing: float, scan: Grid | None, source: str
) -> tuple[Grid, np.ndarray]:
    """A grid for planes that were drawn on, and which of its slices (N, slices) each plane fills.

    Empty planes are left out of such files. The slices are those of `scan`, unless the stated `spacing` is wider.
    """
    heights, spacings = heights_of(origins, steps), [spacing]
    if scan is not None:
        in_plane = abs(scan.inverse[:3, :3] @ steps).max(axis=1)
        if in_plane.min() < 1e-2:
            spacings.append(abs(normal_of(steps) @ scan.affine[:3, in_plane.argmin()]))
        if isinstance(scan, InterpolatedGrid) and in_plane[0] < 1e-2:
            places = scan.to_index(origins)[:, 0]
            own, nearest = (abs(each[:, None] - scan.measured) for each in (places, np.arange(scan.shape[0])))
            if own.min(axis=1).max() < 0.1:
                step = scan.affine[:3, 0]
                affine = compose(np.column_stack([step, steps]), origins[0] - places[0] * step)
                return Grid((scan.shape[0], *shape), affine), own.argmin(axis=1)[:, None] == nearest.argmin(axis=1)
    for each in filter(None, [*sorted(spacings, reverse=True), smallest_gap(heights)]):
        span = np.ptp(heights)
        exact = span / round(span / each) if span > each / 2 else each  # Positions are written with few digits.
        places = (heights - heights.min()) / exact
        if abs(exact / each - 1) < 0.02 and abs(places - places.round()).max() < 0.05:
            grid = _grid(origins, steps, shape, exact, source)
            return grid, places.round()[:, None] == np.arange(grid.shape[0])
    raise InputError(
        f"{source}: its planes are unevenly spaced. Give the DICOM series that it was drawn on as its scan."
    )


def smallest_gap(heights: np.ndarray) -> float:
    """Between different heights, or 0 if there is only one."""
    return float(min((gap for gap in np.diff(np.sort(heights)) if gap > 0.02), default=0))


def _grid(origins: np.ndarray, steps: np.ndarray, shape: tuple[int, ...], spacing: float, source: str) -> Grid:
    heights = heights_of(origins, steps)
    first, last, count = origins[heights.argmin()], origins[heights.argmax()], round(np.ptp(heights) / spacing) + 1
    check_voxel_count((*shape[::-1], count), source)
    step = (last - first) / (count - 1) if count > 1 else spacing * normal_of(steps)
    grid = Grid((count, *shape), compose(np.column_stack([step, steps]), first))
    if abs(grid.to_index(origins)[:, 1:]).max() > 0.25:
        raise InputError(f"{source}: its frames are shifted against each other. Load it in Slicer and save it as NRRD.")
    return grid
