"""The mean of the training cases in the reference frame: each structure's shape, and the image pyramid."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..cohort.case import Case
from ..cohort.drawn import Drawn
from ..imaging.distance import signed_distance
from ..imaging.grid import Grid
from ..imaging.precision import rounded
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import Label
from ..imaging.volume import Volume
from ..imaging.warp import Warp
from ..parts.detectors import SIZES, Level
from ..registration.groupwise import Correspondence
from ..registration.summaries import TrainingSet
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .structure import Structure

_SEARCH_VOXELS = 60_000  # What a usual scan should come to at the detectors' finer level.
_STRUCTURE_VOXELS = 100_000


@dataclass(frozen=True, eq=False)
class MeanAnatomy:
    structures: tuple[Structure, ...]
    overlaps: np.ndarray  # (cases,) mean Dice of each case's warped labels with the mean shapes
    spacings: tuple[float, ...]
    grid: Grid
    images: tuple[np.ndarray, ...]  # each case's weighted levels on the grid, followed by their weight

    @cached_property
    def _total(self) -> np.ndarray:
        return np.asarray(sum(each.astype(np.float32) for each in self.images))

    def pyramid(self, without: int | None = None) -> tuple[Level, ...]:
        """The mean image's levels, perhaps without one case unless it is the only one."""
        total = self._total if without is None or len(self.images) == 1 else self._total - self.images[without]
        levels = rounded(total[:-1] / total[-1], 1 / 128)
        return tuple(Level(spacing, Volume(levels[n], self.grid)) for n, spacing in enumerate(self.spacings))


def average_cases(
    training_set: TrainingSet, correspondence: Correspondence, executor: Executor | None
) -> Steps[MeanAnatomy]:
    voxel, size = training_set.voxel, correspondence.template.size
    finer = max(float(np.clip(np.cbrt(training_set.extent.prod() / _SEARCH_VOXELS), size / 16, size / 10)), voxel)
    spacings = (finer, 1.5 * finer)
    image_grid = Grid.around(correspondence.template.image.grid.corners, 0.75 * finer, max(SIZES) // 2 * spacings[1])
    grids = [
        _structure_grid(training_set, correspondence.warps, index, voxel) for index in range(len(training_set.labels))
    ]
    warping = partial(_warped, training_set.labels, grids, image_grid, spacings)
    pairs = list(zip(training_set.cases, correspondence.warps, strict=True))
    warped = yield from map_steps(warping, pairs, "Averaging the cases", executor)

    structures, overlaps = [], []
    for index, (label, grid) in enumerate(zip(training_set.labels, grids, strict=True)):
        unpacked = (np.unpackbits(each[index], axis=1, count=grid.size).reshape(2, *grid.shape) for each, _ in warped)
        masks, known = zip(*unpacked, strict=True)
        share = np.sum(masks, axis=0, dtype=np.float32) / np.maximum(np.sum(known, axis=0, dtype=np.float32), 1)
        share = Volume(share, grid).smoothed(0.4 * grid.spacing[0]).array
        mean = share >= max(np.sort(share, axis=None)[-max(int(share.sum()), 1)], 1e-6)  # Keeps the mean volume.
        distances = signed_distance(Volume(mean, grid)).smoothed(0.5 * grid.spacing[0]).array
        structures.append(Structure(label, Volume(rounded(distances, grid.spacing[0] / 16), grid)))
        sizes = [np.count_nonzero(mask) + np.count_nonzero(own & mean) for mask, own in zip(masks, known, strict=True)]
        overlaps.append([2 * np.count_nonzero(mask & mean) for mask in masks] / np.maximum(sizes, 1))
    overlap = np.average(np.transpose(overlaps), axis=1, weights=training_set.drawn)
    return MeanAnatomy(tuple(structures), overlap, spacings, image_grid, tuple(b for _, b in warped))


def _structure_grid(training_set: TrainingSet, warps: Sequence[Warp], index: int, voxel: float) -> Grid:
    holders = training_set.holders[index][:20]
    boundaries = [training_set.summaries[case].boundaries[index] for case in holders]
    clouds = [warps[case].backward(boundary.points) for case, boundary in zip(holders, boundaries, strict=True)]
    bounds = np.median([(cloud.min(axis=0), cloud.max(axis=0)) for cloud in clouds], axis=0)
    width = float(np.cbrt(np.median([boundary.volume for boundary in boundaries])))
    margin = max(0.45 * width, 7 * voxel)
    spacing = max(np.cbrt((bounds[1] - bounds[0] + 2 * margin).prod() / _STRUCTURE_VOXELS), 0.7 * voxel)
    return Grid.around(bounds, spacing, margin)


def _warped(
    labels: Sequence[Label], grids: Sequence[Grid], image_grid: Grid, spacings: Sequence[float], pair: tuple[Case, Warp]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each mask and where it is known, as packed bits, and the weighted pyramid levels followed by their weight."""
    case, warp = pair
    scan, segmentation = case.load()
    drawn, masks = Drawn.of(segmentation, labels), []
    for segment, grid in zip(drawn.segments, grids, strict=True):
        points = warp.of_grid(grid).reshape(-1, 3)
        known = drawn.knows(points) & bool(segment.voxel_count)
        masks.append(np.packbits([known & (segment.mask.padded(1).sample(points) >= 0.5), known], axis=1))
    points = warp.of_grid(image_grid)
    pyramid = Pyramid.of(scan).around(points.reshape(-1, 3))
    levels = np.array([pyramid.level(spacing).sample(points) for spacing in spacings])
    seen = pyramid.scan.grid.contains(points)
    levels = (levels - levels[0][seen].mean()) / (levels[0][seen].std() + 1e-12)
    return masks, (np.concatenate([levels, np.ones_like(levels[:1])]) * (seen + 0.1)).astype(np.float16)
