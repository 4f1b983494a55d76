"""Wrong versions of a right segment, for the inspector to practise on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..imaging.distance import signed_distance
from ..imaging.sampling import filter_axes, gaussian_matrix
from ..imaging.segmentation import Segment
from ..imaging.surface import Surface
from ..imaging.surface_meshing import in_own_order, surface_of
from ..imaging.volume import Volume
from .cues import ALONG, cues
from .outline import Outline

# All lengths are in natural steps.
_DEEPEST = 16
_DEPTHS = (3, 12)
_WIDTHS = (6, 20)
REACH = _DEEPEST + ALONG[-1]


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """Examples in random order: cues (N, F), reference vertices (N,), and natural steps (N,) out to the truth."""

    cues: np.ndarray
    places: np.ndarray
    offsets: np.ndarray

    def __post_init__(self) -> None:
        if self.cues.ndim != 2 or not self.places.shape == self.offsets.shape == self.cues.shape[:1]:
            raise ValueError("the examples' arrays do not fit together")


def rehearse(truth: Outline, places: np.ndarray, ct: bool, count: int, seed: int) -> Rehearsal:
    """Half of the vertices of `count` spoilt segments. `places` (V,) are the reference vertices of the true surface.

    In every third the structure is made darker or brighter, as disease or contrast agent would make it.
    """
    rng = np.random.default_rng([seed, truth.segment.voxel_count])
    grid, vertex_count = truth.scan.grid, len(truth.surface.vertices)
    glow = Volume(truth.segment.on(grid), grid).smoothed(truth.step).array
    glow *= truth.scan.array - np.float32(0 if ct else truth.intensity_range[0])
    parts = []
    for index, spoilt in zip(range(count), spoilt_segments(truth.segment, truth.step, rng), strict=False):
        scan = Volume(truth.scan.array + rng.uniform(-0.8, 0.6) * glow, grid) if index % 3 == 2 else truth.scan
        outline = Outline(spoilt, surface_of(spoilt, vertex_count), scan, truth.step)
        outline = outline if outline.seen.any() else truth
        chosen = rng.permutation(np.flatnonzero(outline.seen))[: vertex_count // 2]
        offsets, nearest = offsets_to(truth.surface, outline.surface.vertices[chosen])
        parts.append((cues(outline, ct)[0][chosen], places[nearest], (offsets / truth.step).astype(np.float16)))
    order = rng.permutation(sum(len(part[0]) for part in parts))
    return Rehearsal(*(np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True)))


def spoilt_segments(segment: Segment, step: float, rng: np.random.Generator) -> Iterator[Segment]:
    """An endless supply, with local leaks and dents. Every other is also smoothed and adrift, like a model's fit."""
    distances = _distances(segment, step)
    radius = np.cbrt(3 * segment.volume / (4 * np.pi))
    unit = min(step, radius / 12)
    while True:
        for adrift in (False, True):
            width = unit * np.exp(rng.uniform(*np.log(_WIDTHS)))
            noise = _noise(distances, width, rng)
            moves = unit * rng.uniform(*_DEPTHS) * (noise - noise.clip(-0.8, 0.8))
            base = distances.array
            if adrift:
                base = distances.smoothed(unit * rng.uniform(1, 4)).array
                moves += unit * (rng.uniform(0, 2.5) * _noise(distances, 2 * width, rng) + rng.normal(0.3, 1))
            spoilt = Segment.from_mask(segment.label, Volume(base < moves.clip(max=_DEEPEST * step), distances.grid))
            yield spoilt if spoilt.volume > 0.1 * segment.volume else segment


def offsets_to(surface: Surface, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For points (N, 3): millimetres outward to the surface (negative from outside it), and its nearest vertex."""
    lengths, nearest = KDTree(surface.vertices).query(points)
    along = np.sum((surface.vertices[nearest] - points) * surface.normals[nearest], axis=1)
    across = np.sqrt(np.maximum(lengths**2 - along**2, 0)) - 0.8 * surface.spacing
    return np.sign(along) * np.hypot(along, np.maximum(across, 0)), nearest


def _distances(segment: Segment, step: float) -> Volume:
    """Signed distances on the segment's own lattice, thinned where that is much finer than the step."""
    mask = in_own_order(segment.mask)
    mask = mask.cropped(tuple(slice(None, None, max(int(2 * step / spacing), 1)) for spacing in mask.grid.spacing))
    return signed_distance(mask.padded(np.ceil(_DEEPEST * step / mask.grid.spacing).astype(int) + 1))


def _noise(like: Volume, width: float, rng: np.random.Generator) -> np.ndarray:
    """A field of unit variance on the same grid, smooth over `width` millimetres."""
    matrices = []
    for length, spacing in zip(like.grid.shape, like.grid.spacing, strict=True):
        positions = 2 + np.arange(length) * spacing / width
        matrix = gaussian_matrix(int(positions[-1]) + 3, 0.8, positions)
        matrices.append(matrix / np.linalg.norm(matrix, axis=1, keepdims=True))
    return filter_axes(rng.standard_normal([matrix.shape[1] for matrix in matrices]), matrices)
