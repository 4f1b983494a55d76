"""Arrays that `imaging.precision.rounded` gave, as the differences of neighbours, which compress to a few bits."""

from typing import Any

import numpy as np

from ..imaging.precision import as_multiples

_SMALLEST = 1000  # Values. Smaller arrays are not worth a note in the manifest.
_SAMPLE = 20_000


def packed(array: np.ndarray) -> tuple[np.ndarray, dict[str, Any] | None]:
    """The array to store, and what `unpacked` needs to know, unless it is stored as it is."""
    if array.dtype.kind != "f" or array.size < _SMALLEST:
        return array, None
    missing = np.isnan(array)
    if not (found := as_multiples(np.where(missing, 0, array))):
        return array, None
    values, exponent = found
    how = {"type": array.dtype.name, "exponent": exponent, "nan": int(values.min()) - 1 if missing.any() else None}
    values[missing], summed, bits = how["nan"] or 0, [], _bits(values)
    for axis in range(min(array.ndim, 3)):
        differences = np.diff(values, axis=axis, prepend=np.int32(0))
        if (fewer := _bits(differences)) < bits:
            values, bits = differences, fewer
            summed.append(axis)
    return values.astype(np.min_scalar_type(-int(abs(values).max()) - 1)), how | {"summed": summed}


def unpacked(values: np.ndarray, how: dict[str, Any]) -> np.ndarray:
    if how["type"] not in ("float16", "float32", "float64") or values.dtype.kind != "i":
        raise ValueError("the array is not packed")
    values = values.astype(np.int32)
    for axis in set(how["summed"]):
        np.cumsum(values, axis, out=values)
    array = np.multiply(values, 2.0 ** how["exponent"], out=np.empty(values.shape, how["type"]))
    if how["nan"] is not None:
        array[values == how["nan"]] = np.nan
    return array


def _bits(values: np.ndarray) -> float:
    """The entropy of a sample."""
    counts = np.unique_counts(values.ravel()[:: values.size // _SAMPLE | 1]).counts
    return float(np.average(np.log2(counts.sum() / counts), weights=counts))
