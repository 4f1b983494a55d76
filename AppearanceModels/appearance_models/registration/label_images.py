"""What groupwise registration compares: a case's labels and local contrast, as channels on the reference grid."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import tuned
from ..cohort.case import Case
from ..cohort.drawn import Drawn
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import Label
from ..imaging.volume import Volume

# The corners of the 24-cell: as far from each other as from the background at 0. Four channels so carry any labels.
_CODES = np.vstack([np.eye(4), list(itertools.product((0.5, -0.5), repeat=4)), -np.eye(4)]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class LabelImage:
    """In half precision: the labels' channels, the contrast, and whether they are known."""

    image: Volume
    used: np.ndarray  # (C,) which channels but the last the case has

    def compared(self) -> Volume:
        return Volume(self.image.array[..., np.append(self.used, True)].astype(np.float32), self.image.grid)


@dataclass(frozen=True, eq=False)
class Coding:
    """The labels share four channels. One that some cases lack has a channel of its own, which those cases skip."""

    labels: tuple[Label, ...]
    optional: Sequence[int] = ()

    @property
    def shared(self) -> np.ndarray:
        """Each label's values (S, 4 at most) if none were optional."""
        return np.resize(_CODES, (len(self.labels), 4))[:, : len(self.labels)]

    def image(self, grid: Grid, size: float, posed: tuple[Case, np.ndarray]) -> LabelImage:
        case, pose = posed
        scan, segmentation = case.load()
        there, spacing, drawn = grid.moved(pose), float(grid.spacing[0]), Drawn.of(segmentation, self.labels)
        own = np.eye(len(self.labels), dtype=np.float32)[:, list(self.optional)]
        codes = np.hstack([self.shared * ~own.any(axis=1, keepdims=True), own])
        channels = np.zeros((*grid.shape, codes.shape[1]), np.float32)
        for segment, code in zip(drawn.segments, codes, strict=True):
            if segment.voxel_count:
                mask = segment.mask.padded(np.ceil(2 * spacing / segment.mask.grid.spacing).astype(int))
                box = there.box_around(mask.grid.corners)
                channels[box] += mask.reduced(spacing).resampled(there.cropped(box), outside=0).array[..., None] * code
        pyramid = Pyramid.of(scan)
        intensity = Volume(pyramid.around(there.corners).level(spacing).resampled(there).array, grid)
        seen = pyramid.scan.grid.contains(there.points())
        contrast = intensity.array - intensity.smoothed(size / 5).array
        contrast = tuned.INTENSITY_WEIGHT * np.clip(contrast / (contrast[seen].std() + 1e-12), -2.5, 2.5)
        stack = np.concatenate([channels, contrast[..., None], (seen & drawn.knows(there.points()))[..., None]], axis=3)
        used = [True] * self.shared.shape[1] + [drawn.segments[n].voxel_count > 0 for n in self.optional] + [True]
        return LabelImage(Volume(stack.astype(np.float16), grid), np.array(used))

    def merged(self, mean: Volume) -> Volume:
        """A mean of images, as if no label were optional."""
        shared, own, contrast = np.split(mean.array, [self.shared.shape[1], -1], axis=3)
        return Volume(np.concatenate([shared + own @ self.shared[list(self.optional)], contrast], axis=3), mean.grid)
