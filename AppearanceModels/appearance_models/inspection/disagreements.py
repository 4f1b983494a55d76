"""Where a drawn mask and the model's own differ by more than a rim, and how likely the drawn one is at fault."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage, special

from .. import tuned
from ..imaging.grid import Box, Grid
from ..imaging.metrics import dice
from ..imaging.sampling import smooth
from ..imaging.volume import Volume, bounding_box
from .defects import cavities, components

_BINS = 32


@dataclass(frozen=True, eq=False)
class Disagreement:
    """`voxels` lie in a `box` of the comparison's grid. They are `extra` in the drawn mask, or else missing from it."""

    box: Box
    voxels: np.ndarray
    extra: bool
    deepest: np.ndarray  # (3,) the point that is furthest from the other mask
    depth: float  # of that point, in millimetres
    gap: float  # of the nearest point, in tolerances
    evidence: dict[str, float]

    @property
    def probability(self) -> float:
        return float(special.expit(sum(tuned.FAULT_WEIGHTS[name] * each for name, each in self.evidence.items())))


@dataclass(frozen=True, eq=False)
class Comparison:
    """A drawn mask, and the model's with its `probability` and its `confidence`, over the `image`."""

    grid: Grid
    image: np.ndarray
    drawn: np.ndarray
    own: np.ndarray
    probability: Volume
    confidence: float

    @cached_property
    def radius(self) -> float:
        """Of a ball of the model's volume, in millimetres."""
        return float(np.cbrt(self._own_count * self.grid.voxel_volume * 3 / 4 / np.pi))

    @cached_property
    def steps(self) -> np.ndarray:
        """The length (3,) of a voxel's sides in tolerances. One slice is within the tolerance however thick it is."""
        spacing = self.grid.spacing
        return np.minimum(spacing / (tuned.RIM_RADII * self.radius + spacing.min()), 0.9)

    @cached_property
    def cavities(self) -> np.ndarray:
        return cavities(self.drawn)

    def disagreements(self) -> Iterator[Disagreement]:
        for extra, mask, other in ((True, self.drawn, self.own), (False, self.own, self.drawn)):
            different = mask & ~other
            around = _grown(bounding_box(different), np.ceil(2 / self.steps).astype(int))
            if not different.any() or not other[around].any():
                around = _grown(bounding_box(mask | other), np.ones(3, int))
            depths = np.zeros(mask.shape, np.float32)
            depths[around] = ndimage.distance_transform_edt(~other[around], self.steps) * different[around]
            for box, core in components(depths > 1):
                if np.count_nonzero(core) >= 3:
                    yield self._disagreement(extra, depths, box, core)

    def _disagreement(self, extra: bool, depths: np.ndarray, inner: Box, core: np.ndarray) -> Disagreement:
        """The core with the rim round it."""
        box = _grown(inner, np.ceil(2.5 / self.steps).astype(int))
        depth, seeds, grid = depths[box], np.zeros(depths[box].shape, bool), self.grid.cropped(box)
        seeds[
            tuple(slice(own.start - outer.start, own.stop - outer.start) for own, outer in zip(inner, box, strict=True))
        ] = core
        voxels = seeds | ((depth > 0) & (depth <= 1) & ndimage.maximum_filter(seeds, 2 * np.rint(1.4 / self.steps) + 1))
        peak = np.unravel_index(np.argmax(depth * seeds), depth.shape)

        sign, drawn, own, image = 1 if extra else -1, self.drawn[box], self.own[box], self._standardised[box]
        gradients, touching = self._gradients(image), ndimage.binary_dilation(voxels)
        drawn_area, drawn_alignment = self._face(gradients, drawn, touching & ndimage.binary_dilation(drawn != extra))
        own_area, own_alignment = self._face(gradients, own, touching & ndimage.binary_dilation(own == extra))
        probabilities = self.probability.sample(grid.to_world(np.argwhere(voxels)), 0).clip(0.01, 0.99)
        share = np.count_nonzero(voxels) / self._own_count
        weight = np.clip(1 + 0.3 * np.log(share / 0.01), 0.25, 2)  # The mean over a larger region says more.
        deepest = grid.to_world(np.array(peak))
        distance = self._distance(deepest, self.own if extra else self.drawn)
        evidence = {
            "constant": 1.0,
            "voxels": np.log(np.count_nonzero(seeds)),
            "confidence": special.logit(np.clip(self.confidence, 0.3, 0.97)),
            "agreement": special.logit(np.clip(self.agreement + share / 2, 0.3, 0.97)),
            "sureness": (sureness := -sign * special.logit(probabilities).mean()),
            "certainty": max(sureness - tuned.CERTAIN, 0) * np.interp(self.confidence, [0.8, 0.95], [0, 1]),
            "intensity": -sign * weight * self._typicality[(image[seeds] * (_BINS - 1)).astype(int)].mean(),
            "edges": weight * (own_alignment - drawn_alignment),
            "bulge": np.clip(np.log((drawn_area + 1) / (own_area + 1)), *tuned.BULGES),
            "share": np.log(share),
            "depth": np.log(min(distance / self.radius, 1) + 0.02),
            "extra": float(extra),
        }
        return Disagreement(box, voxels, extra, deepest, distance, float(depth[voxels].min()), evidence)

    @cached_property
    def _own_count(self) -> int:
        return max(int(np.count_nonzero(self.own)), 1)

    @cached_property
    def agreement(self) -> float:
        return dice(self.drawn, self.own)

    @cached_property
    def _standardised(self) -> np.ndarray:
        """The image, smoothed a little, from 0 to 1."""
        image = smooth(self.image, 0.6 * self.grid.spacing.min() / self.grid.spacing)
        low, high = np.percentile(image[::2, ::2, ::2], [1, 99])
        return ((image - low) / (high - low + 1e-12)).clip(0, 1).astype(np.float32)

    @cached_property
    def _typicality(self) -> np.ndarray:
        """For each bin of intensity, the log of how much commoner it is inside the model's mask than just outside."""
        bins, near = (
            (self._standardised * (_BINS - 1)).astype(int),
            ndimage.maximum_filter(self.own, 2 * np.rint(2 / self.steps) + 1),
        )
        inside, outside = (
            ndimage.gaussian_filter1d(np.bincount(bins[each], minlength=_BINS) / max(each.sum(), 1), 0.7)
            for each in (self.own, near & ~self.own)
        )
        return np.log((inside + 0.003) / (outside + 0.003))

    def _gradients(self, array: np.ndarray) -> np.ndarray:
        """(3, X, Y, Z) for each of the finest steps. Across thick slices they are weak, and so count for little."""
        padded, scales = np.pad(array, 1, mode="edge"), self.grid.spacing.min() / self.grid.spacing
        return np.array(np.gradient(padded))[:, 1:-1, 1:-1, 1:-1] * scales[:, None, None, None]

    def _face(self, gradients: np.ndarray, mask: np.ndarray, where: np.ndarray) -> tuple[float, float]:
        """A mask's boundary at some voxels: its area, and how well the image's edges run with it."""
        normals = self._gradients(smooth(mask, 1.2 * self.grid.spacing.min() / self.grid.spacing))[:, where]
        lengths, steps = np.linalg.norm(normals, axis=0), gradients[:, where]
        across, total = abs(np.sum(normals * steps, axis=0)), lengths.sum() + 1e-6
        return float(lengths.sum()), float(np.sum(across / (np.linalg.norm(steps, axis=0) + 0.01)) / total)

    def _distance(self, point: np.ndarray, mask: np.ndarray) -> float:
        voxels = Volume(mask, self.grid).around(point[None], 0.6 * self.radius + 2 * self.grid.spacing.max())
        voxels = voxels if voxels.array.any() else Volume(mask, self.grid)
        return float(np.linalg.norm(voxels.grid.to_world(np.argwhere(voxels.array)) - point, axis=1).min(initial=1e3))


def _grown(box: Box, widths: np.ndarray) -> Box:
    return tuple(slice(max(span.start - width, 0), span.stop + width) for span, width in zip(box, widths, strict=True))
