"""Normalised correlation of many cubic templates with an image, and its peaks (section 3.1 of the paper)."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..imaging.sampling import filter_axes

_FLAT = 0.04  # A window with less than this share of the image's standard deviation counts as flat.
_WEAK = 0.2  # A peak below this correlation is no candidate.


@dataclass(frozen=True, eq=False)
class Windows:
    """Every window of one size in an image, laid out so that correlating is one matrix product per slice."""

    planes: np.ndarray  # (X + size - 1, size, size, Y, Z), a view of the padded image
    scales: np.ndarray  # (X, Y, Z), the inverse of each window's centred norm

    @classmethod
    def of(cls, image: np.ndarray, size: int, flat: float = _FLAT) -> "Windows":
        """Windows centred on each voxel of `image` (X, Y, Z), whose edges repeat."""
        centred = image - image.mean(dtype=float)
        padded = np.pad((centred / (centred.std() or 1)).astype(np.float32), size // 2, mode="edge")
        sums = [
            abs(np.arange(count + size - 1) - size // 2 - np.arange(count)[:, None]) <= size // 2
            for count in image.shape
        ]
        squares = filter_axes(padded**2, sums) - filter_axes(padded, sums) ** 2 / size**3
        scales = (np.maximum(squares, 0) + np.float32(flat**2 * size**3 + 1e-12)) ** -0.5
        return cls(sliding_window_view(padded, image.shape[1:], axis=(1, 2)), scales)

    def correlate(self, templates: np.ndarray) -> np.ndarray:
        """Responses (T, X, Y, Z) in [-1, 1] to templates (T, size, size, size). Flat regions score near 0."""
        rows = templates.reshape(len(templates), -1).astype(float)
        rows -= rows.mean(axis=1, keepdims=True)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12
        count, size = templates.shape[:2]
        slices = rows.reshape(count, size, size**2).swapaxes(0, 1)[::-1].reshape(-1, size**2).astype(np.float32)
        sums = np.zeros((len(self.planes) + size - 1, count, *self.scales.shape[1:]), np.float32)
        for index, plane in enumerate(self.planes):  # Each image slice meets every slice of every template.
            sums[index : index + size] += (slices @ plane.reshape(size**2, -1)).reshape(size, *sums.shape[1:])
        return np.multiply(sums[size - 1 : len(self.planes)].swapaxes(0, 1), self.scales, order="C")


def strongest_peaks(responses: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each response's best local maxima, best first, leaving out the outermost voxels.

    Returns indices (T, count, 3), refined below the voxel, and scores (T, count), which are -inf where peaks run out.
    """
    flat, shape = responses.ravel(), responses.shape[1:]
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    possible = responses > _WEAK
    possible[:, [0, -1]] = possible[:, :, [0, -1]] = possible[..., [0, -1]] = False
    possible.ravel()[1:-1] &= (flat[1:-1] > flat[:-2]) & (flat[1:-1] >= flat[2:])
    found = np.flatnonzero(possible)
    values = flat[found]
    for offset in sorted(itertools.product((-1, 0, 1), repeat=3), key=np.count_nonzero):
        if any(offset[:2]):
            kept = np.flatnonzero(values >= flat[found + strides @ offset])
            found, values = found[kept], values[kept]

    order = np.argsort(found // responses[0].size * 4.0 - values, kind="stable")
    found = found[order]
    owners = found // responses[0].size
    ranks = np.arange(len(found)) - np.searchsorted(owners, owners)
    found, owners, ranks = found[ranks < count], owners[ranks < count], ranks[ranks < count]

    before, peak, after = flat[found[:, None] - strides], flat[found, None], flat[found[:, None] + strides]
    shifts = 0.5 * (after - before) / np.maximum(2 * peak - before - after, 1e-9)
    indices, scores = np.zeros((len(responses), count, 3)), np.full((len(responses), count), -np.inf)
    indices[owners, ranks] = np.column_stack(np.unravel_index(found, responses.shape)[1:]) + shifts
    scores[owners, ranks] = np.minimum(peak[:, 0], 1)
    return indices, scores
