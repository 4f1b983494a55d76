"""What can be seen in a mask alone: its pieces, its cavities, and slices that were skipped."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from .. import tuned
from ..imaging.grid import Box
from ..imaging.sampling import smooth
from ..imaging.segmentation import Segment
from .edits import Edit, middle_of, overlap, with_voxels
from .findings import SKIPPED_SLICE, Finding

_ALL_NEIGHBOURS = np.ones((3, 3, 3))


def components(mask: np.ndarray) -> Iterator[tuple[Box, np.ndarray]]:
    """Each connected piece, as a box and the piece's mask in it."""
    numbers, _ = ndimage.label(mask, _ALL_NEIGHBOURS)
    return ((box, numbers[box] == number) for number, box in enumerate(ndimage.find_objects(numbers), 1))


def cavities(mask: np.ndarray) -> np.ndarray:
    """The voxels that the mask encloses."""
    numbers, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    return (numbers > 1)[1:-1, 1:-1, 1:-1]


def skipped_slices(mask: np.ndarray) -> Iterator[tuple[Box, np.ndarray, np.ndarray]]:
    """Each run of empty slices between two that mostly overlap and are no tips: its box, and those two slices."""
    for axis in range(3):
        areas = np.count_nonzero(mask, axis=tuple({0, 1, 2} - {axis}))
        filled = np.flatnonzero(areas)
        for low, high in zip(filled[:-1][np.diff(filled) > 1], filled[1:][np.diff(filled) > 1], strict=True):
            below, above = mask.take([low], axis), mask.take([high], axis)
            shared = np.count_nonzero(below & above)
            if shared > max(0.3 * min(areas[low], areas[high]), 0.08 * areas.max()) and high - low < 0.5 * len(filled):
                yield tuple(slice(low + 1, high) if each == axis else slice(None) for each in range(3)), below, above


def mend_skipped_slices(drawn: Segment, own: Segment | None = None) -> list[tuple[Finding, Edit]]:
    """A gap gets what two of its neighbours and the model's `own` result agree on. One in that result is real."""
    found, mask = [], drawn.mask
    for box, below, above in skipped_slices(mask.array):
        grid = mask.grid.cropped(box)
        between = own.on(grid) if own else smooth(below + above.astype(np.float32), 1.5) > 1
        filling = with_voxels(drawn, np.broadcast_to((below & above) | (between & (below | above)), grid.shape), grid)
        if not own or overlap(filling, own) > 0.4:
            finding = Finding(
                drawn.label.name, SKIPPED_SLICE, middle_of(filling), tuned.PLAIN_TO_SEE, filling.volume / 1000
            )
            found.append((finding, Edit(add=filling)))
    return found
