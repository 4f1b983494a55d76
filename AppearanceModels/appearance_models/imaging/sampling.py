"""Interpolation and linear filters on bare arrays.

These are the inner loops of the whole package. Gathers and matrix products run them two to four times as fast as
`scipy.ndimage`, which the tests use as the oracle.
"""

import math
from collections.abc import Sequence

import numpy as np

from .affine import coordinates

_IDENTITY = np.eye(4)
_CHUNK = 24576  # Values at a time, so that the intermediate arrays stay in the cache.


def interpolate(array: np.ndarray, points: np.ndarray, to_index: np.ndarray = _IDENTITY) -> np.ndarray:
    """Trilinear values (N, ...) of a C-contiguous array (X, Y, Z, ...); the edge repeats outside.

    `to_index` (4, 4) takes the points (N, 3) to array indices.
    """
    shape, width = np.array(array.shape[:3]), math.prod(array.shape[3:])
    rows = array.reshape(-1, width) if width > 1 else array.ravel()
    strides = np.array([shape[1] * shape[2], shape[2], 1]) * (shape > 1)
    last, last_cell = (np.maximum(shape - back, 0).astype(np.float32)[:, None] for back in (1, 2))
    values, chunk = np.empty((len(points), *rows.shape[1:]), np.float32), max(_CHUNK // width, 256)
    for start in range(0, len(points), chunk):
        fractions = coordinates(to_index, points[start : start + chunk]).astype(np.float32, copy=False)
        np.clip(fractions, 0, last, out=fractions)
        cells = np.minimum(np.floor(fractions), last_cell)
        fractions -= cells
        first = (strides.astype(float) @ cells).astype(np.intp)
        if width > 1:  # Arithmetic on whole rows is much quicker than broadcasting over a few channels.
            fractions = fractions.repeat(width).reshape(3, -1, width)
        values[start : start + chunk] = _blend(rows, first, strides, fractions)
    return values.reshape(len(points), *array.shape[3:])


def _blend(rows: np.ndarray, first: np.ndarray, strides: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    if not len(strides):
        return rows.take(first, axis=0).astype(np.float32, copy=False)
    near = _blend(rows, first, strides[1:], fractions[1:])
    far = _blend(rows[strides[0] :], first, strides[1:], fractions[1:])
    far -= near
    far *= fractions[0]
    far += near
    return far


def interpolate_axes(array: np.ndarray, places: Sequence[np.ndarray], outside: float | None = None) -> np.ndarray:
    """`interpolate` at every combination of the indices `places` along the three axes, which is many times quicker."""
    matrices = [linear_matrix(length, own) for length, own in zip(array.shape, places, strict=False)]
    read = [slice(used[0], used[-1] + 1) for used in (np.flatnonzero(each.any(axis=0)) for each in matrices)]
    values = filter_axes(array[tuple(read)], [each[:, span] for each, span in zip(matrices, read, strict=True)])
    for axis, own in enumerate(places if outside is not None else ()):
        values.swapaxes(0, axis)[abs(own - (array.shape[axis] - 1) / 2) > array.shape[axis] / 2] = outside
    return values


def filter_axes(array: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Apply one matrix (new length, old length) along each of the first three axes of an array (X, Y, Z, ...)."""
    result = array.astype(np.float32, copy=False)
    for matrix in matrices:  # Each product moves the filtered axis to the end.
        result = result.reshape(matrix.shape[1], -1).T @ matrix.T.astype(np.float32)
    lengths = [len(matrix) for matrix in matrices]
    return np.ascontiguousarray(result.reshape(-1, np.prod(lengths)).T).reshape(*lengths, *array.shape[3:])


def gaussian_matrix(length: int, sigma: float, positions: np.ndarray | None = None) -> np.ndarray:
    """Weights (P, length) that smooth a line by `sigma` samples and read it at `positions` (default: each sample)."""
    samples = np.arange(length)
    squares = ((samples - (samples if positions is None else positions)[:, None]) / max(sigma, 1e-3)) ** 2
    squares -= squares.min(axis=1, keepdims=True)
    weights = np.exp(-0.5 * np.minimum(squares, 17)) * (squares <= 16)
    return weights / weights.sum(axis=1, keepdims=True)


def linear_matrix(length: int, positions: np.ndarray) -> np.ndarray:
    """Weights (P, length) that read a line at `positions` by linear interpolation; the ends repeat outside."""
    return np.maximum(1 - abs(np.arange(length) - np.clip(positions, 0, length - 1)[:, None]), 0)


def smooth(array: np.ndarray, sigma: float | np.ndarray) -> np.ndarray:
    """Gaussian smoothing of an array (X, Y, Z, ...) by `sigma` voxels, averaging only over what is inside."""
    sigmas = np.broadcast_to(sigma, 3)
    return filter_axes(array, [gaussian_matrix(array.shape[axis], sigmas[axis]) for axis in range(3)])
