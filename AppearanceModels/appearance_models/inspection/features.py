"""What the inspector is shown of each vertex: the scan along and around its normal, and the local shape.

Lengths are in the prior's natural steps. Intensities are taken from the structure's own median and compressed, so that
a darker organ looks the same and bright fat or metal does not drown a faint edge. No cue is the same all over a
surface, because a network would use it to tell its few subjects apart.
"""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ..prior.outline import Outline

ALONG = 1.5 * np.arange(-14, 15)  # The first cues are the profile at these offsets.
WINDOW = ALONG[6:-6]  # The part that is shown to users and that the modes describe.
_EDGES = np.array([-8, -4, -1.5, 0, 1.5, 4, 8])  # Where gradients are taken.
_GRADIENT_REACH = 1.5
_HOUNSFIELD_SPAN = 1000
_BINS = 64
_SHAPE_ROUNDS = (2, 6, 20, 44)

_Sampler = Callable[[np.ndarray], np.ndarray]


def compressed(differences: np.ndarray, ct: bool) -> np.ndarray:
    """Differences of normalised or Hounsfield intensity, on a scale of about -100 to 100."""
    return 32 * np.arcsinh(differences * np.float32(10 / _HOUNSFIELD_SPAN if ct else 10))


def cues(outline: Outline, ct: bool) -> tuple[np.ndarray, float]:
    """Signed bytes (V, F), and the structure's median intensity."""
    surface, scan, mask = outline.surface, outline.scan, outline.segment.mask.padded(1)
    normals = _unit(surface.diffused(surface.normals, 2)).astype(np.float32)

    def points(offsets: np.ndarray) -> np.ndarray:
        return surface.vertices.astype(np.float32)[:, None] + normals[:, None] * (
            outline.step * offsets[:, None]
        ).astype(np.float32)

    def intensities(places: np.ndarray) -> np.ndarray:
        return scan.sample(places) if ct else outline.normalised(scan.sample(places))

    values, inside = intensities(points(ALONG)), mask.sample(points(WINDOW[::2]))
    near, held = values[outline.seen, 6:-6:2], inside[outline.seen] > 0.5
    level = float(np.median(near[held] if held.any() else near))
    profile = compressed(values - level, ct)
    belonging = 60 * _belonging(profile[:, 2:-2:2], compressed(near - level, ct), held)
    gradients = _gradients(outline, lambda places: compressed(intensities(places) - level, ct), points(_EDGES))
    columns = [
        profile,
        *_surroundings(outline, profile[:, 2:-2:2]),
        belonging,
        surface.diffused(belonging, 4),
        *_edges(outline, gradients, normals, _unit(_gradients(outline, mask.sample, points(np.zeros(1))))),
        30 * inside[:, [0, 2, 6, 8]],
        10 * _bulges(outline, normals),
        12 * np.linalg.norm(normals @ scan.grid.affine[:3, :3], axis=1) / outline.step,
        40 * scan.grid.contains(points(np.array([6, 15]))),
    ]
    return np.rint(np.column_stack(columns).clip(-127, 127)).astype(np.int8), level


def _surroundings(outline: Outline, profiles: np.ndarray) -> list[np.ndarray]:
    """The neighbours' mean profiles, near and far, and their spread."""
    diffused = outline.surface.diffused
    near = diffused(profiles, 2)
    spread = np.sqrt(np.maximum(diffused(profiles[:, 2:-2] ** 2, 2) - near[:, 2:-2] ** 2, 0))
    return [near, diffused(near, 8), 2 * spread]


def _belonging(values: np.ndarray, examples: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """How often each of the values lies inside the segment in this very scan, to judge by the `examples`."""

    def bins(of: np.ndarray) -> np.ndarray:
        return np.clip((of + 128) * _BINS / 256, 0, _BINS - 1).astype(int)

    within, total = (
        ndimage.gaussian_filter1d(np.bincount(bins(each), minlength=_BINS).astype(np.float32), 1)
        for each in (examples[inside], examples.ravel())
    )
    return ((within + 5) / (total + 30))[bins(values)]


def _gradients(outline: Outline, sample: _Sampler, points: np.ndarray) -> np.ndarray:
    """Central differences (..., 3) in LPS, taken along the scan's own axes so that they turn with it."""
    grid = outline.scan.grid
    axes = (grid.affine[:3, :3] / grid.spacing).T.astype(np.float32)
    reaches = axes * np.float32(_GRADIENT_REACH * outline.step)
    differences = np.stack([sample(points + reach) - sample(points - reach) for reach in reaches], axis=-1)
    return (differences.reshape(-1, 3) @ axes).reshape(points.shape)


def _edges(outline: Outline, gradients: np.ndarray, normals: np.ndarray, drawn: np.ndarray) -> list[np.ndarray]:
    """Whether edges (V, E, 3) run with the surface, and with the finer outline whose direction is `drawn` (V, 1, 3)."""
    diffused = outline.surface.diffused
    lengths = np.sqrt(np.einsum("vec,vec->ve", gradients, gradients))
    along = abs(np.einsum("vec,vc->ve", gradients, normals))
    across, alignment = 2 * np.sqrt(np.maximum(lengths**2 - along**2, 0)), 60 * along / (lengths + 3)
    following = 60 * np.einsum("vec,vc->ve", gradients[:, 2:5], drawn[:, 0]) / (lengths[:, 2:5] + 3)
    near = diffused(np.hstack([across, alignment, 2 * along, abs(following)]), 3)
    return [across, alignment, following, near, diffused(alignment[:, 1:-1], 12)]


def _bulges(outline: Outline, normals: np.ndarray) -> np.ndarray:
    """How far (V, 8) each vertex and its neighbourhood stand out from ever smoother copies of the surface."""
    surface = outline.surface
    smoothed = vertices = (surface.vertices - surface.centre).astype(np.float32)
    heights = []
    for rounds in _SHAPE_ROUNDS:
        smoothed = surface.diffused(smoothed, rounds)
        heights.append(np.sum((vertices - smoothed) * normals, axis=1) / outline.step)
    return np.hstack([np.transpose(heights), surface.diffused(np.transpose(heights), 4)])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-3)
