"""Intensity profiles along the normals of a surface (section 2.1)."""

from collections.abc import Callable

import numpy as np

from .. import tuned
from ..imaging.segmentation import Segment
from ..imaging.surface import Surface
from ..imaging.volume import Volume

Feature = Callable[[Volume, Surface], np.ndarray]
"""Takes the normalised scan around a surface, and gives a vector (V, M) for each vertex, with NaN where missing."""

_ROUND_NUMBERS = np.array([1, 1.5, 2, 3, 5, 7, 10])


def profile_offsets(side: str, samples: int, step: float) -> np.ndarray:
    """Where a profile is sampled (M,), in rising millimetres along the outward normal."""
    first = {"outward": 0.5, "inward": 0.5 - samples, "both": 0.5 - samples / 2}[side]
    return step * (first + np.arange(samples))


def profile_points(surface: Surface, offsets: np.ndarray) -> np.ndarray:
    """Points (V, M, 3) at `offsets` (M,) millimetres along each normal."""
    return surface.vertices[:, None] + surface.normals[:, None] * offsets[:, None]


def intensity_profiles(scan: Volume, surface: Surface, offsets: np.ndarray) -> np.ndarray:
    """Values (V, M) along the normals, with NaN beyond the scan."""
    return scan.sample(profile_points(surface, offsets), np.nan)


def natural_step(scan: Volume, segment: Segment) -> float:
    """Millimetres between samples that suit both the size of the structure and that of the voxels."""
    radius = np.cbrt(3 * segment.volume / (4 * np.pi))
    return float(max(radius / tuned.STEPS_IN_RADIUS, np.cbrt(scan.grid.voxel_volume) / 2))


def round_step(step: float) -> float:
    """The nearest of 1, 1.5, 2, 3, 5 and 7 times a power of ten, so that similar cohorts get the same step."""
    candidates = _ROUND_NUMBERS * 10 ** np.floor(np.log10(step))
    return float(f"{candidates[abs(np.log(candidates / step)).argmin()]:.2g}")
