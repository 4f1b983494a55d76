"""The part of the reference frame that one appearance model covers, and what a training case shows there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.volume import Volume
from ..imaging.warp import Warp
from .general import smooth_fields
from .shape import without_pose
from .texture import observe_texture


@dataclass(frozen=True, eq=False)
class Observation:
    """One case's pose and shape, and its texture at each resolution."""

    warp: Warp
    textures: tuple[np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class ModelRegion:
    points: np.ndarray  # (P, 3) control points
    fields: Volume  # see `general.smooth_fields`; its lattice carries the shape's displacement
    masks: tuple[Volume, ...]  # where texture is sampled, coarse to fine

    @classmethod
    def where(
        cls, inside: Callable[[np.ndarray], np.ndarray], grid: Grid, points: int, samples: Sequence[int], voxel: float
    ) -> "ModelRegion":
        """The part of `grid` that is `inside`, with about so many control points and texture samples per resolution.

        Resolutions are `voxel` millimetres times a power of root two, so that regions share a scan's pyramid levels.
        """
        covered = grid.points()[inside(grid.points())]
        volume = len(covered) * grid.voxel_volume
        powers = {max(round(2 * np.log2(np.cbrt(volume / count) / voxel)), 0) for count in samples}
        grids = [Grid.around(covered, voxel * 2 ** (power / 2)).padded(1) for power in sorted(powers, reverse=True)]
        controls = Grid.around(covered, np.cbrt(volume / points)).points()
        lattice = Grid.around(covered, 0.9 * np.cbrt(volume / points)).padded(1)
        controls, masks = controls[inside(controls)], tuple(Volume(inside(each.points()), each) for each in grids)
        return cls(controls, smooth_fields(controls, lattice), masks)

    @property
    def lattice(self) -> Grid:
        return self.fields.grid

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.points.std(axis=0)))

    def observe(self, scan: Pyramid, warp: Warp) -> Observation:
        textures = tuple(observe_texture(mask, scan, warp) for mask in self.masks)
        return Observation(without_pose(warp, self.points, self.lattice), textures)
