"""Making the intensities of different scans comparable (section 2.5)."""

import numpy as np

from ..imaging.volume import Volume


def is_noise(scan: Volume) -> bool:
    """Whether neighbouring voxels are unrelated along every axis."""
    middle = scan.array[tuple(slice(max(count // 2 - 32, 0), count // 2 + 32) for count in scan.grid.shape)]
    values = middle - middle.mean(dtype=float)
    along = [np.moveaxis(values, axis, 0) for axis in range(3)]
    return all(np.sum(each[1:] * each[:-1]) < 0.1 * np.sum(values**2) for each in along)


def intensity_range(values: np.ndarray) -> tuple[float, float]:
    """The level that normalisation takes to 0 and the span that it takes to 1: from the 2nd to the 98th percentile."""
    low, high = np.percentile(values, [2, 98])
    return float(low), float(high - low or np.ptp(values) or 1)
