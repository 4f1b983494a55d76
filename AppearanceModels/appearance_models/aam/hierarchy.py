"""The global appearance model together with one for each structure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..cohort.case import Case
from ..imaging.affine import nearest_rotation, scale_of, transform
from ..imaging.pyramid import Pyramid
from ..imaging.warp import Warp
from ..segmentation.features import Placement
from ..segmentation.settings import TrainingSettings
from .appearance import ActiveModel
from .region import Observation, Region
from .search import Fit, fit
from .shape import Instance
from .structure import Structure, Template

GLANCE = 2  # The resolutions searched to tell whether a start is right.

_GLOBAL_SAMPLES, _LOCAL_SAMPLES = (1000, 3500, 12000), (700, 6000)
_LOCAL_POINTS = 350


@dataclass(frozen=True, eq=False)
class Deformable:
    overall: ActiveModel
    local: tuple[ActiveModel, ...]

    @classmethod
    def learn(cls, regions: Sequence[Region], observations: Sequence[Sequence[Observation]]) -> "Deformable":
        """From each case's observations of the regions that `regions_of` gave."""
        overall, *local = zip(*observations, strict=True)
        radius = np.linalg.norm(regions[0].points.std(axis=0))
        return cls(
            ActiveModel.learn(regions[0], overall, np.array([radius / 3] * 3 + [0.25] * 3 + [0.1])),
            tuple(
                ActiveModel.learn(region, seen, _pose_deviations(region, seen, overall))
                for region, seen in zip(regions[1:], local, strict=True)
            ),
        )

    def surroundings(self, scan: Pyramid, instance: Instance) -> Pyramid:
        """The part of a scan that a search from `instance` may read."""
        lattice = self.overall.shape.modes.grid
        return scan.around(transform(instance.pose, lattice.corners), 2 * lattice.spacing[0])

    def fit_structures(self, scan: Pyramid, overall: Instance) -> list[Fit]:
        """Search with each structure's model, from where the global model puts it."""
        warp, fits = self.overall.shape.warp(overall), []
        for model in self.local:
            points = model.shape.points
            errors = np.full(len(points), model.shape.modes.grid.spacing[0] / 2)
            fits.append(fit(model, scan, model.shape.fit(points, warp(points), errors)))
        return fits

    def placement(self, overall: Instance, local: Sequence[Instance]) -> Placement:
        warps = tuple(model.shape.warp(each) for model, each in zip(self.local, local, strict=True))
        anchors = self.overall.shape.warp(overall)(self.overall.resolutions[-1].texture.points)
        return Placement(overall.pose, warps, anchors)


def regions_of(
    structures: Sequence[Structure], template: Template, voxel: float, settings: TrainingSettings
) -> list[Region]:
    """The global region, and then each structure's."""

    def near_any(points: np.ndarray) -> np.ndarray:
        margin = max(0.17 * template.size, 5 * voxel)
        return np.any([each.within(min(margin, each.margin), points) for each in structures], axis=0)

    grid = template.image.grid
    inside = grid.contains if settings.region == "image" else near_any
    regions = [Region.where(inside, grid, settings.control_points, _GLOBAL_SAMPLES, voxel)]
    for structure in structures:
        near = partial(structure.within, 0.5 * structure.margin)
        regions.append(Region.where(near, structure.distance.grid, _LOCAL_POINTS, _LOCAL_SAMPLES, voxel))
    return regions


def observe_case(regions: Sequence[Region], pair: tuple[Case, Warp]) -> list[Observation]:
    case, warp = pair
    scan = Pyramid.of(case.load()[0]).around(warp(regions[0].lattice.padded(2).corners))
    return [region.observe(scan, warp) for region in regions]


def _pose_deviations(region: Region, local: Sequence[Observation], overall: Sequence[Observation]) -> np.ndarray:
    """How much a structure's own pose differs from the global one among the training cases."""
    centre = region.points.mean(axis=0)
    changes = [np.linalg.inv(whole.warp.pose) @ own.warp.pose for own, whole in zip(local, overall, strict=True)]
    shift = np.mean([np.sum((transform(change, centre) - centre) ** 2) for change in changes]) / 3
    turn = np.mean([3 - np.trace(nearest_rotation(change[:3, :3])) for change in changes]) / 3
    zoom = np.mean([np.log(scale_of(change)) ** 2 for change in changes])
    return np.sqrt(np.array([shift] * 3 + [turn] * 3 + [zoom]) + 1e-6)
