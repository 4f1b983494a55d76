"""Leaks and dents planted in a segment, for trying and measuring inspection."""

import numpy as np
from scipy import ndimage

from ..imaging.distance import signed_distance
from ..imaging.segmentation import Segment
from ..imaging.volume import Volume


def plant(segment: Segment, point: np.ndarray, depth: float, radius: float) -> Segment:
    """The boundary moved out (a leak) or, for a negative `depth`, in (a dent), in millimetres.

    The move is `depth` at `point` (3,), which lies on the boundary, and fades to nothing at `radius` from it.
    """
    mask = segment.mask.padded(np.ceil(max(depth, 0) / segment.mask.grid.spacing).astype(int) + 1)
    box = mask.grid.box_around(point[None], radius + 2 * abs(depth) + mask.grid.spacing.max())
    near = mask.cropped(box)
    source = near.array if depth < 0 else ~near.array
    nearest = ndimage.distance_transform_edt(source, near.grid.spacing, return_distances=False, return_indices=True)
    apart = np.linalg.norm(near.grid.to_world(np.moveaxis(nearest, 0, -1)) - point, axis=-1)
    array = mask.array.copy()
    array[box] = signed_distance(near).array < depth * np.maximum(1 - (apart / radius) ** 2, 0)
    return Segment.from_mask(segment.label, Volume(array, mask.grid))


def outermost_point(segment: Segment, direction: np.ndarray) -> np.ndarray:
    """The segment's point (3,) that lies furthest along `direction`."""
    points = segment.mask.grid.to_world(np.argwhere(segment.mask.array))
    return points[np.argmax(points @ direction)]
