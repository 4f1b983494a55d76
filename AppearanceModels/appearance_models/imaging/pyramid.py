"""A scan at whatever resolutions are asked for."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .affine import compose, nearest_rotation
from .content import content_box, without_extremes
from .volume import Volume


@dataclass(frozen=True, eq=False)
class Pyramid:
    """Levels are defined in millimetres, and each is made once."""

    scan: Volume
    _levels: dict[float, Volume] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, scan: Volume) -> "Pyramid":
        """The pyramid of a scan without its padding, so that a padded scan and its clean twin give the same."""
        return cls(scan.cropped(content_box(scan.array)))

    @cached_property
    def frame(self) -> np.ndarray:
        """The rigid pose (4, 4) of the field of view: its centre, and its own axes nearest to L, P and S."""
        voxel = self.scan.cropped((slice(1),) * 3).reoriented().grid
        return compose(nearest_rotation(voxel.affine[:3, :3] / voxel.spacing), self.scan.grid.centre)

    def level(self, spacing: float) -> Volume:
        if spacing not in self._levels:
            self._levels[spacing] = self.scan.reduced(spacing)
        return self._levels[spacing]

    def tamed(self) -> "Pyramid":
        """Without values far outside the scan's usual range, which every level would smear over their surroundings."""
        return Pyramid(Volume(without_extremes(self.scan.array), self.scan.grid))

    def around(self, points: np.ndarray, margin: float = 0.0) -> "Pyramid":
        """The pyramid of just the part that covers points (N, 3) and a margin; all of it if they lie outside."""
        part = self.scan.around(points, margin)
        return Pyramid(part) if part.array.size else self
