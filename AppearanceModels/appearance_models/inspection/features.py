"""What the boundary classifier is shown of each vertex: the scan along and around its normal, and the local shape.

Intensities are taken from the structure's own median and compressed, so that a darker organ looks the same and bright
fat or metal does not drown a faint edge. No feature is the same all over a surface, because a network would use it to
tell its few subjects apart.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..prior.outline import Outline


@dataclass(frozen=True)
class BoundaryFeatures:
    """It is stored with a prior, so the defaults hold for new priors only. Lengths are in natural steps."""

    profile: tuple[float, ...] = tuple(1.5 * each for each in range(-14, 15))  # offsets of the first features
    edges: tuple[float, ...] = (-8, -4, -1.5, 0, 1.5, 4, 8)  # where gradients are taken
    gradient_distance: float = 1.5
    lookouts: tuple[float, ...] = (6, 15)  # where it is asked whether the scan has ended
    gain: float = 10  # on normalised intensities, before they are compressed
    hounsfield_span: float = 1000  # counts as 1 on the normalised scale
    bins: int = 64  # of the histogram that says how typical an intensity is of the inside
    bulge_rounds: tuple[int, ...] = (2, 6, 20, 44)  # of smoothing the surface
    rounds: tuple[int, ...] = (
        2,
        2,
        8,
        4,
        3,
        12,
        4,
    )  # of averaging: normals, near, far, typical, edges, far edges, bulges
    scales: tuple[float, ...] = (
        32,
        60,
        30,
        10,
        12,
        40,
    )  # bytes: intensity, shares, inside, bulges, voxel size, in view
    shifts: tuple[int, ...] = (-6, -3, -1, 0, 1, 3, 6)  # samples by which the modes are slid along the profile
    h: float = 0.02  # compared: judging needs the correlations that readable modes do without
    likelihood_scales: tuple[float, float, float] = (30, 12, 8)  # bytes for a place and a log ratio, and its bound
    levels: tuple[float, ...] = (
        -14,
        -10,
        -7,
        -5,
        -3,
        -1.5,
        -0.5,
        0.5,
        1.5,
        3,
        5,
        7,
        10,
        14,
    )  # what the outputs ask about

    def compressed(self, differences: np.ndarray, ct: bool) -> np.ndarray:
        """Differences of normalised or Hounsfield intensity, on a scale of about -100 to 100."""
        return self.scales[0] * np.arcsinh(differences * np.float32(self.gain / (self.hounsfield_span if ct else 1)))

    def of(self, outline: Outline, ct: bool) -> tuple[np.ndarray, float]:
        """Signed bytes (V, F), and the structure's median intensity."""
        surface, scan, mask = outline.surface, outline.scan, outline.segment.mask.padded(1)
        _, share_scale, inside_scale, bulge_scale, voxel_scale, view_scale = self.scales
        normals = _unit(surface.diffused(surface.normals, self.rounds[0])).astype(np.float32)

        def points(offsets: tuple[float, ...]) -> np.ndarray:
            lengths = (outline.step * np.array(offsets)[:, None]).astype(np.float32)
            return surface.vertices.astype(np.float32)[:, None] + normals[:, None] * lengths

        def intensities(places: np.ndarray) -> np.ndarray:
            return scan.sample(places) if ct else outline.normalised(scan.sample(places))

        values, inside = intensities(points(self.profile)), mask.sample(points(self.profile[6:-6:2]))
        near, held = values[outline.seen, 6:-6:2], inside[outline.seen] > 0.5
        level = float(np.median(near[held] if held.any() else near))
        profile = self.compressed(values - level, ct)
        typical = share_scale * self._typicality(profile[:, 2:-2:2], self.compressed(near - level, ct), held)
        gradients = self._gradients(
            outline, lambda at: self.compressed(intensities(at) - level, ct), points(self.edges)
        )
        columns = [
            profile,
            *self._surroundings(outline, profile[:, 2:-2:2]),
            typical,
            surface.diffused(typical, self.rounds[3]),
            *self._edges(outline, gradients, normals, _unit(self._gradients(outline, mask.sample, points((0,))))),
            inside_scale * inside[:, [0, 2, 6, 8]],
            bulge_scale * self._bulges(outline, normals),
            voxel_scale * np.linalg.norm(normals @ scan.grid.affine[:3, :3], axis=1) / outline.step,
            view_scale * scan.grid.contains(points(self.lookouts)),
        ]
        return np.rint(np.column_stack(columns).clip(-127, 127)).astype(np.int8), level

    def _surroundings(self, outline: Outline, profiles: np.ndarray) -> list[np.ndarray]:
        """The neighbours' mean profiles, near and far, and their spread."""
        diffused = outline.surface.diffused
        near = diffused(profiles, self.rounds[1])
        spread = np.sqrt(np.maximum(diffused(profiles[:, 2:-2] ** 2, self.rounds[1]) - near[:, 2:-2] ** 2, 0))
        return [near, diffused(near, self.rounds[2]), 2 * spread]

    def _typicality(self, values: np.ndarray, examples: np.ndarray, inside: np.ndarray) -> np.ndarray:
        """How often each of the values lies inside the segment in this very scan, to classifier by the `examples`."""

        def bins(of: np.ndarray) -> np.ndarray:
            return np.clip((of + 128) * self.bins / 256, 0, self.bins - 1).astype(int)

        within, total = (
            ndimage.gaussian_filter1d(np.bincount(bins(each), minlength=self.bins).astype(np.float32), 1)
            for each in (examples[inside], examples.ravel())
        )
        return ((within + 5) / (total + 30))[bins(values)]

    def _gradients(self, outline: Outline, sample: Callable[..., np.ndarray], points: np.ndarray) -> np.ndarray:
        """Central differences (..., 3) in LPS, taken along the scan's own axes so that they turn with it."""
        grid = outline.scan.grid
        axes = (grid.affine[:3, :3] / grid.spacing).T.astype(np.float32)
        distances = axes * np.float32(self.gradient_distance * outline.step)
        differences = np.stack([sample(points + each) - sample(points - each) for each in distances], axis=-1)
        return (differences.reshape(-1, 3) @ axes).reshape(points.shape)

    def _edges(
        self, outline: Outline, gradients: np.ndarray, normals: np.ndarray, drawn: np.ndarray
    ) -> list[np.ndarray]:
        """Whether edges (V, E, 3) run with the surface, and with the finer outline along `drawn` (V, 1, 3)."""
        diffused = outline.surface.diffused
        lengths = np.sqrt(np.einsum("vec,vec->ve", gradients, gradients))
        along = abs(np.einsum("vec,vc->ve", gradients, normals))
        across, alignment = 2 * np.sqrt(np.maximum(lengths**2 - along**2, 0)), self.scales[1] * along / (lengths + 3)
        following = self.scales[1] * np.einsum("vec,vc->ve", gradients[:, 2:5], drawn[:, 0]) / (lengths[:, 2:5] + 3)
        near = diffused(np.hstack([across, alignment, 2 * along, abs(following)]), self.rounds[4])
        return [across, alignment, following, near, diffused(alignment[:, 1:-1], self.rounds[5])]

    def _bulges(self, outline: Outline, normals: np.ndarray) -> np.ndarray:
        """How far (V, 8) each vertex and its neighbourhood stand out from ever smoother copies of the surface."""
        surface = outline.surface
        smoothed = vertices = (surface.vertices - surface.centre).astype(np.float32)
        heights = []
        for rounds in self.bulge_rounds:
            smoothed = surface.diffused(smoothed, rounds)
            heights.append(np.sum((vertices - smoothed) * normals, axis=1) / outline.step)
        return np.hstack([np.transpose(heights), surface.diffused(np.transpose(heights), self.rounds[6])])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-3)
