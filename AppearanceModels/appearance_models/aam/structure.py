"""A structure's mean shape in the reference frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..imaging.affine import fit_affine
from ..imaging.segmentation import Label, Segment
from ..imaging.volume import Volume
from ..imaging.warp import Warp


@dataclass(frozen=True, eq=False)
class Structure:
    """A label and its mean shape, as the signed distance in millimetres, negative inside."""

    label: Label
    distance: Volume

    @property
    def mean(self) -> Segment:
        return Segment.from_mask(self.label, Volume(self.distance.array < 0, self.distance.grid))

    @cached_property
    def volume(self) -> float:
        return self.mean.volume

    @cached_property
    def hull(self) -> np.ndarray:
        """Points (N, 3) on the shape's boundary, enough to bound it under any smooth warp."""
        array, spacing = self.distance.array, self.distance.grid.spacing[0]
        boundary = np.argwhere(abs(array) <= max(0.6 * spacing, abs(array).min()))
        return self.distance.grid.to_world(boundary[:: len(boundary) // 500 + 1])

    @cached_property
    def margin(self) -> float:
        """How far beyond the shape the distance is known."""
        array = self.distance.array
        return float(min(array.swapaxes(0, axis)[[0, -1]].min() for axis in range(3)))

    def overlap(self, warp: Warp, segment: Segment) -> float:
        """The Dice of the warped shape with a segment, counted on a thinned lattice in the reference frame."""
        thinned = self.distance.cropped((slice(None, None, 2),) * 3)
        points = thinned.grid.points()[thinned.array < 0]
        if not len(points) or not segment.voxel_count:
            return 0.0
        volume = len(points) * thinned.grid.voxel_volume * abs(np.linalg.det(fit_affine(points, warp(points))))
        return float(
            2 * np.mean(segment.mask.padded(1).sample(warp(points)) >= 0.5) * volume / (volume + segment.volume)
        )

    def within(self, margin: float, points: np.ndarray) -> np.ndarray:
        """Which reference points (..., 3) are inside the shape, or less than `margin` millimetres from it."""
        return self.distance.sample(points, outside=np.inf) < margin
