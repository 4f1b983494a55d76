"""Wrong versions of a right segment, for the boundary classifier to learn from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ..imaging.affine import compose
from ..imaging.distance import signed_distance
from ..imaging.sampling import filter_axes, gaussian_matrix
from ..imaging.segmentation import Segment
from ..imaging.surface import Surface
from ..imaging.surface_meshing import in_own_order, surface_of
from ..imaging.volume import Volume
from ..prior.outline import Outline

# Lengths are in natural steps.
_DEEPEST = 16
_DEPTHS = (3, 12)
_WIDTHS = (6, 20)
_SHIFTS = (4, 30)
_KINDS = ("local", "smooth", "local", "smooth", "displaced")
_MISPLACEMENT = 0.03  # The error of registration, as a share of the root of the area.


@dataclass(frozen=True, eq=False)
class ErrorExamples:
    """One subject's, in random order: features (N, F), reference vertices (N,), and natural steps out to the truth."""

    features: np.ndarray
    places: np.ndarray
    offsets: np.ndarray
    level: float  # the structure's median intensity

    def first(self, count: int) -> "ErrorExamples":
        return ErrorExamples(
            self.features[:count].copy(), self.places[:count].copy(), self.offsets[:count].copy(), self.level
        )

    def thinned(self, count: int) -> "ErrorExamples":
        """The `first`, with only the bits that tell something."""
        first = self.first(count)
        return replace(first, features=(np.minimum(first.features, 125) + 2) & ~3)


def simulate_errors(
    truth: Outline,
    places: np.ndarray,
    describe: Callable[[Outline], tuple[np.ndarray, float]],
    ct: bool,
    count: int,
    seed: int,
) -> ErrorExamples:
    """Half of the vertices of `count` wrong segments. `places` (V,) are the reference vertices of the true surface.

    In a third of them the structure is made darker or brighter, as disease or contrast agent would make it. Random
    directions are drawn along the shape's own axes, so that neither storage nor pose changes the result.
    """
    rng, distances = np.random.default_rng([seed, truth.segment.voxel_count]), _distances(truth)
    axes = (distances.grid.affine[:3, :3] / distances.grid.spacing).T
    grid, vertex_count, tree = truth.scan.grid, len(truth.surface.vertices), KDTree(truth.surface.vertices)
    glow = Volume(truth.segment.on(grid), grid).smoothed(truth.step).array
    glow *= truth.scan.array - np.float32(0 if ct else truth.intensity_range[0])
    misplacement, parts = _MISPLACEMENT * np.sqrt(truth.surface.areas.sum()), []
    for kind in np.resize(np.roll(_KINDS, rng.integers(len(_KINDS))), count):
        shift = _shift(truth, rng) @ axes if kind == "displaced" else np.zeros(3)
        wrong = Segment.from_mask(
            truth.segment.label, _wrong_mask(truth, distances, kind, rng).moved(compose(np.eye(3), shift))
        )
        scan = Volume(truth.scan.array + rng.uniform(-0.8, 0.6) * glow, grid) if rng.random() < 1 / 3 else truth.scan
        outline = Outline(wrong, surface_of(wrong, vertex_count), scan, truth.step)
        outline = outline if outline.seen.any() else truth
        chosen = rng.permutation(np.flatnonzero(outline.seen))[: vertex_count // 2]
        points = outline.surface.vertices[chosen]
        nearest = tree.query(points - shift + misplacement * rng.standard_normal(points.shape) @ axes)[1]
        offsets = offsets_to(truth.surface, points)[0] / truth.step
        parts.append((describe(outline)[0][chosen], places[nearest], offsets.astype(np.float16)))
    order = rng.permutation(sum(len(part[0]) for part in parts))
    features, nearby, truths = (np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True))
    return ErrorExamples(features, nearby, truths, describe(truth)[1])


def offsets_to(surface: Surface, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For points (N, 3): millimetres outward to the surface (negative from outside it), and its nearest vertex."""
    lengths, nearest = KDTree(surface.vertices).query(points)
    along = np.sum((surface.vertices[nearest] - points) * surface.normals[nearest], axis=1)
    across = np.sqrt(np.maximum(lengths**2 - along**2, 0)) - 0.8 * surface.spacing
    return np.sign(along) * np.hypot(along, np.maximum(across, 0)), nearest


def _wrong_mask(truth: Outline, distances: Volume, kind: str, rng: np.random.Generator) -> Volume:
    """A mask with local leaks and dents. A "smooth" one is also off everywhere, like a model's fit."""
    unit, base = _unit(truth), distances.array
    width = unit * np.exp(rng.uniform(*np.log(_WIDTHS)))
    noise = _noise(distances, width, rng)
    moves = unit * rng.uniform(*_DEPTHS) * (noise - noise.clip(-0.8, 0.8))
    if kind == "smooth":
        base = distances.smoothed(unit * rng.uniform(1, 4)).array
        moves += unit * (rng.uniform(0, 2.5) * _noise(distances, 2 * width, rng) + rng.normal(0.3, 1))
    mask, intact = base < moves.clip(max=_DEEPEST * truth.step), distances.array < 0
    return Volume(mask if np.count_nonzero(mask) > 0.1 * np.count_nonzero(intact) else intact, distances.grid)


def _shift(truth: Outline, rng: np.random.Generator) -> np.ndarray:
    direction = rng.standard_normal(3)
    return direction / np.linalg.norm(direction) * _unit(truth) * np.exp(rng.uniform(*np.log(_SHIFTS)))


def _unit(truth: Outline) -> float:
    """The natural step, or less for a structure that errors of that size would destroy."""
    return float(min(truth.step, np.cbrt(3 * truth.segment.volume / (4 * np.pi)) / 12))


def _distances(truth: Outline) -> Volume:
    """Signed distances on the segment's own lattice, thinned where that is much finer than the step."""
    mask = in_own_order(truth.segment.mask)
    skips = np.maximum(2 * truth.step / mask.grid.spacing, 1).astype(int)
    mask = mask.cropped(tuple(slice(None, None, skip) for skip in skips))
    return signed_distance(mask.padded(np.ceil(_DEEPEST * truth.step / mask.grid.spacing).astype(int) + 1))


def _noise(like: Volume, width: float, rng: np.random.Generator) -> np.ndarray:
    """A field of unit variance on the same grid, smooth over `width` millimetres."""
    matrices = []
    for length, spacing in zip(like.grid.shape, like.grid.spacing, strict=True):
        positions = 2 + np.arange(length) * spacing / width
        matrix = gaussian_matrix(int(positions[-1]) + 3, 0.8, positions)
        matrices.append(matrix / np.linalg.norm(matrix, axis=1, keepdims=True))
    return filter_axes(rng.standard_normal([matrix.shape[1] for matrix in matrices]), matrices)
