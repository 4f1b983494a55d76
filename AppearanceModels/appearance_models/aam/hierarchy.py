"""The global appearance model together with one for each structure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from .. import tuned
from ..cohort.case import Case
from ..imaging.affine import nearest_rotation, scale_of, transform
from ..imaging.pyramid import Pyramid
from ..imaging.warp import Warp
from ..registration.groupwise import Template
from .appearance import AAM
from .general import share_left
from .region import ModelRegion, Observation
from .search import Fit, fit
from .shape import Instance
from .structure import Structure

COARSE_RESOLUTIONS = 2  # The resolutions searched to tell whether a start is right.

_GLOBAL_SAMPLES, _LOCAL_SAMPLES = (1000, 3500, 12000), (700, 6000)
_LOCAL_POINTS = 350


@dataclass(frozen=True, eq=False)
class Placement:
    """Where the appearance models put things in a scan."""

    pose: np.ndarray  # of the global model
    warps: tuple[Warp, ...]  # one per structure
    anchors: np.ndarray  # (N, 3) points whose intensities are standardised


@dataclass(frozen=True, eq=False)
class HierarchicalAAM:
    overall: AAM
    local: tuple[AAM, ...]

    @classmethod
    def learn(
        cls, regions: Sequence[ModelRegion], observations: Sequence[Sequence[Observation]], drawn: np.ndarray
    ) -> "HierarchicalAAM":
        """From each case's observations of the regions that `regions_of` gave.

        `drawn` (cases, S) says which case has which structure. One that no case has is learnt from where it should be.
        """
        overall, radius, local = [each[0] for each in observations], regions[0].radius, []
        for index, (region, has) in enumerate(zip(regions[1:], drawn.T, strict=True), 1):
            whole, seen = zip(
                *((each[0], each[index]) for each in compress(observations, has | ~has.any())), strict=True
            )
            local.append(AAM.learn(region, seen, _pose_deviations(region, seen, whole)))
        return cls(AAM.learn(regions[0], overall, np.array([radius / 3] * 3 + [0.25] * 3 + [0.1])), tuple(local))

    def surroundings(self, scan: Pyramid, instance: Instance) -> Pyramid:
        """The part of a scan that a search from `instance` may read."""
        lattice = self.overall.shape.modes.grid
        return scan.around(transform(instance.pose, lattice.corners), 2 * lattice.spacing[0]).tamed()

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
    structures: Sequence[Structure], template: Template, voxel: float, control_points: int, whole_image: bool
) -> list[ModelRegion]:
    """The global region, and then each structure's."""

    def near_any(points: np.ndarray) -> np.ndarray:
        margin = max(0.17 * template.size, 5 * voxel)
        return np.any([each.within(min(margin, each.margin), points) for each in structures], axis=0)

    grid = template.image.grid
    inside = grid.contains if whole_image else near_any
    regions = [ModelRegion.where(inside, grid, control_points, _GLOBAL_SAMPLES, voxel)]
    for structure in structures:
        near = partial(structure.within, 0.5 * structure.margin)
        regions.append(ModelRegion.where(near, structure.distance.grid, _LOCAL_POINTS, _LOCAL_SAMPLES, voxel))
    return regions


def observe_case(regions: Sequence[ModelRegion], pair: tuple[Case, Warp]) -> list[Observation]:
    case, warp = pair
    scan = Pyramid.of(case.load()[0]).around(warp(regions[0].lattice.padded(2).corners)).tamed()
    return [region.observe(scan, warp) for region in regions]


def _pose_deviations(region: ModelRegion, local: Sequence[Observation], overall: Sequence[Observation]) -> np.ndarray:
    """How much a structure's own pose differs from the global one among the training cases."""
    centre = region.points.mean(axis=0)
    changes = [np.linalg.inv(whole.warp.pose) @ own.warp.pose for own, whole in zip(local, overall, strict=True)]
    shift = np.mean([np.sum((transform(change, centre) - centre) ** 2) for change in changes]) / 3
    turn = np.mean([3 - np.trace(nearest_rotation(change[:3, :3])) for change in changes]) / 3
    zoom = np.mean([np.log(scale_of(change)) ** 2 for change in changes])
    general = np.square(tuned.GENERAL_POSE) * [region.radius**2, 1, 1] * share_left(len(local))
    return np.sqrt(np.repeat(general + np.array([shift, turn, zoom]), [3, 3, 1]))
