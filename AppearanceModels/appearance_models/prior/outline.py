"""A segment's surface in its scan: what building a prior and inspecting with one both start from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..imaging.content import field_of_view
from ..imaging.segmentation import Segment
from ..imaging.surface import Surface
from ..imaging.surface_meshing import surface_of
from ..imaging.volume import Volume
from ..registration.surfaces import ShadedSurface
from .profiles import intensity_profiles, profile_points

_SPECK_SHARE = 0.01
_NEAR = np.arange(-10.0, 11, 2.5)  # In steps: the band whose intensities set the normalisation.


@dataclass(frozen=True, eq=False)
class Outline:
    """A segment, its surface, the part of the scan around it, and the prior's natural step in millimetres."""

    segment: Segment
    surface: Surface
    scan: Volume
    step: float

    @classmethod
    def of(cls, scan: Volume, segment: Segment, step: float, vertex_count: int, margin: float) -> "Outline":
        """Only the scan within `margin` millimetres of the segment's box is kept."""
        surface = surface_of(segment, vertex_count)
        near = scan.cropped(
            tuple(
                slice(max(around.start, view.start), min(around.stop, view.stop))
                for around, view in zip(
                    scan.grid.box_around(surface.vertices, margin), field_of_view(scan), strict=True
                )
            )
        )
        if not near.array.size or not (outline := cls(segment, surface, near, step)).seen.any():
            raise InputError(
                f"the segment {segment.label.name!r} has no boundary inside its scan. Choose its own scan."
            )
        return outline

    @cached_property
    def seen(self) -> np.ndarray:
        """Which vertices (V,) are real boundary, and not the face where the scan cuts the structure."""
        indices = self.scan.grid.to_index(self.surface.vertices)
        return np.asarray(((indices > -0.2) & (indices < np.array(self.scan.grid.shape) - 0.8)).all(axis=1))

    @cached_property
    def intensity_range(self) -> tuple[float, float]:
        """The level that normalisation takes to 0, and the span that it takes to 1 (section 2.5)."""
        values = intensity_profiles(self.scan, self.surface, _NEAR * self.step)[self.seen]
        low, high = np.percentile(values[np.isfinite(values)], [2, 98])
        return float(low), float(high - low or np.nanmax(values) - np.nanmin(values) or 1)

    def normalised(self, values: np.ndarray) -> np.ndarray:
        """Intensities on the scale where those near the boundary run from 0 to 1."""
        low, span = self.intensity_range
        return (values.astype(np.float32) - low) / span

    @property
    def shape(self) -> ShadedSurface:
        """What registration needs. The brightness is a rank, so it is the same for any intensity scale."""
        outside = self.scan.sample(profile_points(self.surface, self.step * np.array([3.0, 6.0]))).mean(axis=1)
        ranks = self.surface.diffused(outside, 8).argsort().argsort() / len(outside)
        return ShadedSurface(self.surface, (np.sqrt(12) * (ranks - 0.5)).astype(np.float32))

    def profiles(self, offsets: np.ndarray, normalise: bool) -> np.ndarray:
        """Values (V, M) at `offsets` (M,) millimetres. They are NaN beyond the scan and on a cut face."""
        values = intensity_profiles(self.scan, self.surface, offsets)
        values[~self.seen] = np.nan
        return self.normalised(values) if normalise else values


def without_specks(segment: Segment) -> Segment:
    """The segment without pieces under a hundredth of the largest."""
    pieces, count = ndimage.label(segment.mask.array, np.ones((3, 3, 3)))
    if count < 2:
        return segment
    sizes = np.bincount(pieces[segment.mask.array])
    return Segment.from_mask(segment.label, Volume((sizes >= _SPECK_SHARE * sizes.max())[pieces], segment.mask.grid))
