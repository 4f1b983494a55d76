"""What the inspector is shown of each vertex: the scan along and around its normal, and the local shape.

Lengths are in the prior's natural steps. Intensities are taken from the structure's own median and compressed, so that
a darker organ looks the same and bright fat or metal does not drown a faint edge.
"""

import numpy as np
from scipy import ndimage

from .outline import Outline

ALONG = 1.5 * np.arange(-14, 15)  # The first cues are the profile at these offsets.
WINDOW = ALONG[6:-6]  # The part that is shown to users and that the modes describe.
_HOUNSFIELD_SPAN = 1000
_BINS = 64
_SHAPE_ROUNDS = (2, 6, 24, 64)


def compressed(differences: np.ndarray, ct: bool) -> np.ndarray:
    """Differences of normalised or Hounsfield intensity, on a scale of about -100 to 100."""
    return 32 * np.arcsinh(differences * np.float32(10 / _HOUNSFIELD_SPAN if ct else 10))


def cues(outline: Outline, ct: bool) -> tuple[np.ndarray, float]:
    """Signed bytes (V, F), and the structure's median intensity."""
    surface, scan = outline.surface, outline.scan
    normals = surface.diffused(surface.normals, 2)
    normals = (normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)).astype(np.float32)
    points = (
        surface.vertices.astype(np.float32)[:, None] + normals[:, None] * (ALONG * outline.step).astype("f")[:, None]
    )
    values = scan.sample(points) if ct else outline.normalised(scan.sample(points))
    inside = outline.segment.mask.padded(1).sample(points[:, 6:-6:2])
    near, held = values[outline.seen, 6:-6:2], inside[outline.seen] > 0.5
    level = float(np.median(near[held] if held.any() else near))
    profile = compressed(values - level, ct)
    coarse = profile[:, 2:-2:2]
    around = surface.diffused(coarse, 2)
    spread = np.sqrt(np.maximum(surface.diffused(coarse[:, 2:-2] ** 2, 2) - around[:, 2:-2] ** 2, 0))
    belonging = 60 * _belonging(coarse, compressed(near - level, ct), held)
    sides = np.column_stack([np.median(profile[:, 6:12], axis=1), np.median(profile[:, 17:25], axis=1)])
    columns = [
        profile,
        around,
        surface.diffused(around, 8),
        2 * spread,
        belonging,
        surface.diffused(belonging, 4),
        surface.diffused(sides, 60),
        30 * inside[:, [0, 2, 6, 8]],
        10 * _bulges(outline, normals),
        12 * np.linalg.norm(normals @ scan.grid.affine[:3, :3], axis=1) / outline.step,
        40 * scan.grid.contains(points[:, [18, 24]]),
        np.full(len(profile), compressed(np.array(level), ct)),
    ]
    return np.rint(np.column_stack(columns).clip(-127, 127)).astype(np.int8), level


def _belonging(values: np.ndarray, examples: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """How often each of the values lies inside the segment in this very scan, to judge by the `examples`."""
    bins = np.clip((examples + 128) * _BINS / 256, 0, _BINS - 1).astype(int)
    within, total = (
        ndimage.gaussian_filter1d(np.bincount(each, minlength=_BINS) * 1.0, 1) for each in (bins[inside], bins.ravel())
    )
    return np.interp(values, (np.arange(_BINS) + 0.5) * 256 / _BINS - 128, (within + 5) / (total + 30)).astype("f")


def _bulges(outline: Outline, normals: np.ndarray) -> np.ndarray:
    """How far (V, 8) each vertex and its neighbourhood stand out from ever smoother copies of the surface."""
    surface = outline.surface
    smoothed = vertices = (surface.vertices - surface.centre).astype(np.float32)
    heights = []
    for rounds in _SHAPE_ROUNDS:
        smoothed = surface.diffused(smoothed, rounds)
        heights.append(np.sum((vertices - smoothed) * normals, axis=1) / outline.step)
    return np.hstack([np.transpose(heights), surface.diffused(np.transpose(heights), 4)])
