"""What is done once to every scan and label map on its way in, from a file, from Python or from the scene."""

from collections.abc import Mapping

import numpy as np

from ..errors import InputError
from .affine import LPS_RAS, transform
from .content import thinned, without_fill_value
from .grid import Grid
from .limits import MAX_SEGMENTS, check_three_dimensional, check_voxel_count
from .segmentation import Label, Segmentation
from .volume import Volume, bounding_box


def clean_scan(volume: Volume, source: str) -> Volume:
    """The scan on the same grid, with finite values that single precision holds well and without CT padding.

    A scan that needs none of this is returned with its own array, and the array is never changed. `source` names the
    file or node in messages.
    """
    _check_volume(volume, source)
    array = volume.array
    if array.dtype.kind == "f":
        array = _finite(array, source)
    array = _without_offset(without_fill_value(array))
    if array.dtype.kind == "b" or array.dtype.itemsize > 4 or array.dtype == np.float16:
        array = array.astype(np.float32)
    return Volume(array, volume.grid)


def clean_label_map(volume: Volume, source: str, labels: Mapping[int, Label] | None = None) -> Segmentation:
    """One segment per non-zero value of a label map, which may be stored as floats. NaN is background."""
    _check_volume(volume, source)
    used = volume.cropped(bounding_box(volume.array))
    array = np.nan_to_num(used.array, posinf=-1, neginf=-1)
    if not _holds_labels(array):
        raise InputError(
            f"{source}: is no label map, which holds up to {MAX_SEGMENTS} different whole numbers from 0 upwards. "
            "Check that the scan and its segmentation are not swapped, and threshold a probability map first."
        )
    if array.dtype.kind == "f":
        array = np.rint(array).astype(np.min_scalar_type(round(float(array.max(initial=0)))))
    return Segmentation(Segmentation.from_label_map(Volume(array, used.grid), labels).segments, volume.grid)


def check_on_scan(segmentation: Segmentation, scan: Grid, source: str) -> None:
    """Refuse a segmentation that misses its scan."""
    masks = [segment.mask for segment in segmentation.segments if segment.voxel_count]
    if masks and not segmentation.grid.matches(scan):
        voxels = [np.flatnonzero(mask.array)[:: mask.array.size // 10_000 | 1] for mask in masks]
        points = [
            mask.grid.to_world(np.column_stack(np.unravel_index(chosen, mask.grid.shape)))
            for mask, chosen in zip(masks, voxels, strict=True)
        ]
        check_points_on_scan(np.concatenate(points), scan, source)


def check_points_on_scan(points: np.ndarray, scan: Grid, source: str) -> None:
    """Refuse points (N, 3) that miss their scan, or that mostly miss it where their mirror image in RAS would not."""
    inside, flipped = (scan.contains(each).mean() for each in (points, transform(LPS_RAS, points)))
    if flipped > 0.9 and inside < flipped - 0.3:
        raise InputError(
            f"{source}: misses its scan, but would fit with x and y flipped, so it was probably saved in RAS and "
            "read as LPS. Load it in Slicer with the coordinate system set to RAS, and save it again."
        )
    if not inside:
        raise InputError(f"{source}: lies outside its scan. Check that the two belong together and share a space.")


def check_grid(grid: Grid, source: str) -> None:
    check_three_dimensional(grid.shape[::-1], source)
    check_voxel_count(grid.shape[::-1], source)
    if not (np.isfinite(grid.affine).all() and grid.voxel_volume > 1e-3 * np.prod(grid.spacing)):
        raise InputError(f"{source}: has no usable voxel size or axis directions. Export it again.")


def _check_volume(volume: Volume, source: str) -> None:
    if volume.array.ndim > 3:
        raise InputError(
            f"{source}: is a colour or vector image, with {volume.array.shape[3]} values a voxel. "
            "Convert it to a scalar volume."
        )
    if volume.array.dtype.kind not in "biuf":
        raise InputError(f"{source}: holds {volume.array.dtype} values. Convert it to a volume of real numbers.")
    check_grid(volume.grid, source)


def _holds_labels(array: np.ndarray) -> bool:
    """A scan stored as bytes has few enough values, but they change from each voxel to the next."""
    values = np.unique(array[array != 0]).astype(float)
    whole = np.rint(values)
    count = len(np.unique(whole))
    if count > MAX_SEGMENTS or (abs(values - whole) > 0.01).any() or (whole < 0).any() or (whole >= 2**31).any():
        return False
    return count < 64 or bool(np.count_nonzero(np.diff(array)) < 2 / 3 * np.count_nonzero(array))


def _finite(array: np.ndarray, source: str) -> np.ndarray:
    """A gap with mostly known neighbours takes their mean. Larger gaps become background: the lowest value."""
    largest = np.float32(1e30)  # Some programs mark gaps with the largest float.
    if -largest < array.min() and array.max() < largest:
        return array
    known = abs(array) < largest
    if not known.any():
        raise InputError(f"{source}: holds no finite value. Export it again.")
    lowest = array.min(where=known, initial=np.inf)
    filled = np.where(known, array, lowest)
    counts = np.zeros(array.shape, np.uint8)
    for axis in range(3):
        along, source_along = np.moveaxis(counts, axis, 0), np.moveaxis(known, axis, 0)
        along[1:] += source_along[:-1]
        along[:-1] += source_along[1:]
    gaps = np.argwhere(~known & (counts > 3))
    steps = np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    around = sum(filled[tuple(np.clip(gaps + step, 0, np.array(array.shape) - 1).T)] - lowest for step in steps)
    filled[tuple(gaps.T)] += around / counts[tuple(gaps.T)]
    return filled


def _without_offset(array: np.ndarray) -> np.ndarray:
    """Values that lie far from zero, compared with their range, start at zero instead. Zero padding stays zero."""
    sample = thinned(array)
    sample = sample[sample != 0].astype(float)
    if not sample.size or not 0 < 4 * np.ptp(sample) < abs(sample).min() or abs(sample).min() < 1e4:
        return array
    measured = array != 0
    lowest = array.min(where=measured, initial=array.max())
    return np.subtract(array, lowest, out=np.zeros(array.shape, np.float32), where=measured, casting="unsafe")
