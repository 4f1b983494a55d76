"""From stored numbers to the values that they stand for."""

import math

import numpy as np


def rescaled(array: np.ndarray, slope: float, intercept: float) -> np.ndarray:
    """Whole numbers stay 16-bit where they can, as in most CT scans."""
    if not (slope and math.isfinite(slope) and math.isfinite(intercept)) or (slope, intercept) == (1, 0):
        return array
    if slope == 1 and intercept.is_integer() and array.dtype.kind in "iu":
        extremes = int(array.min()) + intercept, int(array.max()) + intercept, intercept
        if max(map(abs, extremes)) < 2**15:
            return np.add(array, int(intercept), dtype=np.int16, casting="unsafe")
    precise = array.dtype.itemsize > 4 or abs(intercept) > 1e4 * abs(slope)
    scaled = np.multiply(array, slope, dtype=np.float64 if precise else np.float32)
    scaled += intercept
    return scaled
