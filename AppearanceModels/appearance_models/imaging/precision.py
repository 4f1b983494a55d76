"""Arrays with no more digits than they need, which files store as small whole numbers without loss."""

import numpy as np

_MOST = 1 << 15


def rounded(array: np.ndarray, precision: float) -> np.ndarray:
    """In single precision, to multiples of the largest power of two that is within `precision`."""
    step = np.float32(2 ** np.floor(np.log2(precision)))
    return np.rint(array.astype(np.float32, copy=False) / step) * step + np.float32(0)  # The sum leaves no -0.


def to_levels(array: np.ndarray, count: int) -> np.ndarray:
    """`rounded` to at least so many levels over the range of the values that are not NaN."""
    span = np.ptp(known) if (known := array[~np.isnan(array)]).size else 0
    return rounded(array, span / count) if span else array


def as_multiples(array: np.ndarray) -> tuple[np.ndarray, int] | None:
    """Small whole numbers, and the power of two that turns them into exactly this array, if there are any."""
    if not np.isfinite(largest := float(abs(array).max(initial=0))):
        return None
    exponent = int(np.frexp(largest / _MOST)[1])
    multiples = np.ldexp(array, -exponent, dtype=np.result_type(array, np.float32)).astype(np.int32)
    if not np.array_equal(np.ldexp(multiples, exponent), array):
        return None
    bits = int(np.bitwise_or.reduce(multiples, axis=None)) or 1
    unused = (bits & -bits).bit_length() - 1
    return multiples >> unused, exponent + unused
