"""Normalised correlation of many cubic templates with an image, and its peaks (section 3.1 of the paper)."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from .. import tuned


@dataclass(frozen=True, eq=False)
class Windows:
    """Every window of one size in an image, ready to be correlated with any number of templates."""

    spectrum: np.ndarray  # of the padded image, on a grid of `shape`
    shape: tuple[int, ...]
    scales: np.ndarray  # (X, Y, Z), the inverse of each window's centred norm

    @classmethod
    def of(cls, image: np.ndarray, size: int, flat: float = tuned.FLAT_WINDOW) -> "Windows":
        """Windows centred on each voxel of `image` (X, Y, Z), whose edges repeat."""
        centred = image - image.mean(dtype=float)
        scaled = (centred / (centred.std() or 1)).astype(np.float32)
        means, squares = (ndimage.uniform_filter(each, size, mode="nearest") for each in (scaled, scaled**2))
        scales = (size**3 * (np.maximum(squares - means**2, 0) + np.float32(flat**2 + 1e-14))) ** -0.5
        shape = tuple(fft.next_fast_len(count + size - 1, real=True) for count in image.shape)
        return cls(fft.rfftn(np.pad(scaled, size // 2, mode="edge"), shape), shape, scales)

    def correlate(self, templates: np.ndarray) -> np.ndarray:
        """Responses (T, X, Y, Z) in [-1, 1] to templates (T, size, size, size). Flat regions score near 0."""
        centred = templates - templates.mean(axis=(1, 2, 3), keepdims=True, dtype=float)
        units = (centred / (np.linalg.vector_norm(centred, axis=(1, 2, 3), keepdims=True) + 1e-12)).astype(np.float32)
        spectra = fft.fft(fft.fft(fft.rfft(units, self.shape[2]), self.shape[1], 2), self.shape[0], 1)  # Pads last.
        sums = fft.irfftn(spectra.conj() * self.spectrum, self.shape, overwrite_x=True)
        return sums[(slice(None), *map(slice, self.scales.shape))] * self.scales


def strongest_peaks(responses: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each response's best local maxima, best first, leaving out the outermost voxels.

    Returns indices (T, count, 3), refined below the voxel, and scores (T, count), which are -inf where peaks run out.
    """
    flat, shape = responses.ravel(), responses.shape[1:]
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    possible = responses > tuned.WEAKEST_PEAK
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
