"""Tissue that goes on beyond a drawn boundary, and so may be a part that was left out."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from .. import tuned
from ..imaging.segmentation import Segment
from ..imaging.volume import Volume
from .defects import components
from .edits import covering, with_voxels

_SAMPLES, _REACH = 18, 1.5  # In the radius of a ball of the segment's volume; how many radii a part may stand out.
_MOST = 2


def continuations(scan: Volume, drawn: Segment) -> list[Segment]:
    """The largest bodies that join the segment broadly, with no edge, and look like its inside. On its lattice."""
    radius = np.cbrt(3 * drawn.volume / 4 / np.pi)
    image = scan.around(drawn.mask.grid.corners, _REACH * radius).reduced(
        max(radius / _SAMPLES, scan.grid.spacing.min())
    )
    grid, inside = image.grid, drawn.on(image.grid)
    ball = ndimage.generate_binary_structure(3, 1)
    for axis in np.flatnonzero(grid.spacing > 1.5 * grid.spacing.min()):  # One thick slice is no thin bridge.
        ball.swapaxes(0, axis)[[0, 2]] = False
    core = ndimage.binary_erosion(inside, ball)
    if np.count_nonzero(core) < 100:
        return []
    trend = _trend(image, core)
    low, middle, high = np.percentile((image.array - trend)[core], [16, 50, 84])
    unlike = abs(image.array - trend - middle)
    beyond, beside = (
        ndimage.binary_opening((unlike < tuned.ALIKE * (high - low) / 2) & ~inside, ball),
        ndimage.binary_dilation(inside),
    )
    bodies = sorted(components(beyond), key=lambda each: -np.count_nonzero(each[1]))
    found = []
    for box, body in bodies:
        count = np.count_nonzero(body)
        is_joined = np.count_nonzero(body & beside[box]) > 0.2 * count ** (2 / 3)
        if is_joined and tuned.PART_SHARE < count / np.count_nonzero(inside) < 1 and len(found) < _MOST:
            whole = np.zeros(grid.shape, bool)
            whole[box] = body
            if grid.spacing.min() < 1.5 * scan.grid.spacing.min():  # Else the coarse voxels overshoot the rim as it is.
                whole |= ndimage.binary_dilation(
                    whole, iterations=2, mask=unlike < ndimage.maximum_filter(unlike, 3) / 2
                )
            found.append(_beyond(with_voxels(drawn, whole, grid), drawn))
    return found


def _trend(image: Volume, core: np.ndarray) -> np.ndarray:
    """The inside's own slow change, as from a coil, carried on beyond it."""
    width = np.cbrt(core.sum() * image.grid.voxel_volume) / 4
    sums = Volume(np.stack([image.array * core, core], axis=-1), image.grid).smoothed(width).array
    return (sums[..., 0] + 1e-3 * image.array[core].mean()) / (sums[..., 1] + 1e-3)


def _beyond(body: Segment, drawn: Segment) -> Segment:
    """A body of coarse voxels on the drawn ones, with no seam between them."""
    grid = covering(drawn.mask.grid, [replace(body, mask=body.mask.padded(1))])
    return with_voxels(drawn, (body.occupancy(grid) > 0.15) & ~drawn.on(grid), grid)
