"""What in a volume is no image: the padding round it, a scanner's fill value, a blank, or pure noise."""

import math

import numpy as np

from .grid import Box, Grid
from .segmentation import Segment
from .volume import Volume, bounding_box

_AIR = -1024  # The lowest Hounsfield value that a scanner measures.
_TIP = 0.05  # Of a face of the cube with a segment's volume.


def thinned(array: np.ndarray, count: int = 1_000_000) -> np.ndarray:
    """A view of about `count` evenly spread voxels."""
    step = math.ceil((array.size / count) ** (1 / 3))
    return array[::step, ::step, ::step]


def content_box(array: np.ndarray) -> Box:
    """All but the padding: the outer slices that hold one constant value. A blank array has no padding."""
    low, high = np.zeros(3, int), np.array(array.shape)
    while True:
        before = (high - low).prod()
        for corner in (0, -1):
            part = array[tuple(map(slice, low, high))]
            value = part[corner, corner, corner]
            if any((part.swapaxes(0, axis)[corner] == value).all() for axis in range(3)) and (part != value).any():
                low, high = low + np.transpose([(span.start, span.stop) for span in bounding_box(part != value)])
        if (high - low).prod() == before:
            return tuple(map(slice, low.tolist(), high.tolist()))


def field_of_view(scan: Volume) -> Box:
    """`content_box`, except where the anatomy tapers into the padding, which is then the air round it."""
    box = list(content_box(scan.array))
    part = scan.array[tuple(box)]
    for axis, span in enumerate(box):
        first, last = (_is_cut(part.swapaxes(0, axis)[end], scan.array[end, end, end]) for end in (0, -1))
        box[axis] = slice(span.start if first else 0, span.stop if last else scan.grid.shape[axis])
    return tuple(box)


def reaches_edge(segment: Segment, view: Grid) -> bool:
    """Whether more than the very tip of a segment lies in the outermost voxels of a field of view, or beyond them."""
    if not segment.voxel_count:
        return False
    inner = view.padded(-1) if min(view.shape) > 2 else view
    if inner.contains(segment.mask.grid.corners).all():
        return False
    voxels = segment.mask.grid.to_world(np.argwhere(segment.mask.array))
    outer = abs(view.to_index(voxels) - (np.array(view.shape) - 1) / 2) > np.array(view.shape) / 2 - 1
    areas = outer.sum(axis=0) * segment.mask.grid.voxel_volume / view.spacing
    return bool(areas.max() > _TIP * segment.volume ** (2 / 3))


def without_fill_value(array: np.ndarray) -> np.ndarray:
    """CT scanners fill the corners with one value far below air, such as -3024. It becomes air."""
    sample = thinned(array)
    lowest = sample.min()
    if lowest > -1500 or sample.max() <= _AIR:
        return array
    filled = np.count_nonzero(sample == lowest)
    return np.maximum(array, _AIR) if 2 * filled > np.count_nonzero(sample < 1.25 * _AIR) else array


def without_extremes(array: np.ndarray) -> np.ndarray:
    """Metal and hot spots are clipped, half of the usual range beyond either of its ends."""
    low, high = np.percentile(thinned(array, 100_000), [0.3, 99.7]).tolist()
    return np.clip(array, 1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low, dtype=np.float32) if low < high else array


def emptiness(array: np.ndarray) -> str:
    """``"blank"``, ``"only noise"`` if neighbouring voxels are unrelated along every axis, or else ``""``."""
    if array.min() == array.max():
        return "blank"
    step, mean = math.ceil((array.size / 100_000) ** (1 / 3)), thinned(array, 100_000).mean(dtype=float)
    for along in (np.moveaxis(array, axis, 0) for axis in range(3)):
        here, beside = (each[::step, ::step, ::step] - mean for each in (along[:-1], along[1:]))
        if np.sum(here * beside) >= 0.1 * np.sum(here**2):
            return ""
    return "only noise"


def _is_cut(plane: np.ndarray, padding: float) -> bool:
    return bool(np.mean(plane != padding) > 0.3 and len(np.unique(plane)) > 16)
