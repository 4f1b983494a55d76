"""A training case's labels as people have them: some structures may be missing, and some drawn only in some slices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..imaging.grid import Grid
from ..imaging.segmentation import IGNORE, Label, Segment, Segmentation
from ..imaging.volume import Volume
from .structures import MIN_VOXELS, reference_in

_WIDEST_GAP = 0.4  # Of the structures' greatest extent.
_CUT = 0.05  # The share of a face of the cube with its volume, from which a structure goes on where nobody has drawn.


@dataclass(frozen=True, eq=False)
class Drawn:
    """One segment for each label, which is empty if it was not drawn, and carried across the gaps between drawn slices.

    `unknown` is what stays of the segment called ``ignore`` without those gaps.
    """

    segments: tuple[Segment, ...]
    unknown: Volume | None

    @classmethod
    def of(cls, segmentation: Segmentation, labels: Sequence[Label]) -> "Drawn":
        nothing = Volume(np.zeros((0, 0, 0), bool), Grid((0, 0, 0), segmentation.grid.affine))
        found = [reference_in(segmentation, label, len(labels) == 1) for label in labels]
        segments = tuple(
            each if each and each.voxel_count >= MIN_VOXELS else Segment(label, nothing)
            for each, label in zip(found, labels, strict=True)
        )
        ignored = segmentation.find(IGNORE)
        if not (ignored and ignored.voxel_count):
            return cls(segments, None)
        return _bridged(segments, ignored, segmentation.grid)

    def knows(self, points: np.ndarray) -> np.ndarray:
        """At which points (..., 3) the drawn structures are known."""
        return self.unknown.sample(points, outside=0) < 0.01 if self.unknown else np.ones(points.shape[:-1], bool)

    def is_whole(self, index: int) -> bool:
        """Whether a structure is drawn, and does not run into the unknown."""
        segment = self.segments[index]
        if not (segment.voxel_count and self.unknown):
            return bool(segment.voxel_count)
        mask = segment.mask.padded(1)
        beside = mask.grid.to_world(np.argwhere(ndimage.binary_dilation(mask.array) & ~mask.array))
        return bool(np.sum(~self.knows(beside)) < _CUT * segment.voxel_count ** (2 / 3))


def _bridged(segments: tuple[Segment, ...], ignored: Segment, whole: Grid) -> Drawn:
    """An ignored voxel that lies between labelled ones takes the label of the nearest."""
    corners = np.concatenate([each.mask.grid.corners for each in segments if each.voxel_count])
    radius = _WIDEST_GAP / 2 * np.ptp(corners, axis=0).max()
    box, unknown = whole.box_around(corners, 1.5 * radius), ignored.on(whole)
    grid, hidden = whole.cropped(box), unknown[box]
    distances, nearest = ndimage.distance_transform_edt(hidden, grid.spacing, return_indices=True)
    gaps = hidden.copy()
    if (far := distances > radius).any():
        gaps &= ndimage.distance_transform_edt(~far, grid.spacing) > radius
    sources, filled = tuple(nearest[:, gaps]), []
    for segment in segments:
        mask = segment.on(grid)
        mask[gaps] |= mask[sources]
        filled.append(replace(segment, mask=Segment.from_mask(segment.label, Volume(mask, grid)).mask))
    unknown[box] &= ~gaps
    return Drawn(tuple(filled), Volume(unknown, whole) if unknown.any() else None)
