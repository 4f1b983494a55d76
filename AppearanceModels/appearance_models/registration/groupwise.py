"""Groupwise correspondence: a warp from one mean reference frame into every training case.

The cases are registered to their own evolving mean, by their labels and their intensities together.
"""

import itertools
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import tuned
from ..cohort.case import Case
from ..imaging.affine import transform
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import Label, Segment
from ..imaging.volume import Volume
from ..imaging.warp import Warp, inverted
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .alignment import align, align_cases
from .images import register
from .summaries import BoundaryPoints, TrainingSet, segments_of, summarise_case

_VOXELS = 200_000
_MARGIN = 0.2  # Of the structures' size.
_ROUNDS = (((4, 10),), ((4, 6), (2, 8)), ((2, 10), (1, 4)), ((2, 4), (1, 8)))

# The corners of the 24-cell: as far from each other as from the background at 0. Four channels so carry any labels.
_CODES = np.vstack([np.eye(4), list(itertools.product((0.5, -0.5), repeat=4)), -np.eye(4)]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Template:
    """The cases' mean label codes and local contrast (X, Y, Z, C), and the structures' mean extent in millimetres."""

    image: Volume
    size: float


@dataclass(frozen=True, eq=False)
class Correspondence:
    template: Template
    warps: tuple[Warp, ...]


def find_correspondence(
    training_set: TrainingSet, whole_image: bool, executor: Executor | None
) -> Steps[Correspondence]:
    poses = yield from align_cases(training_set.summaries, executor)
    boundaries = [
        [transform(np.linalg.inv(pose), boundary.points) for boundary in summary.boundaries]
        for summary, pose in zip(training_set.summaries, poses, strict=True)
    ]
    clouds = [np.concatenate(each) for each in boundaries]
    bounds = np.median([(cloud.min(axis=0), cloud.max(axis=0)) for cloud in clouds], axis=0)
    voxel = training_set.voxel
    size = float(np.cbrt(np.maximum(bounds[1] - bounds[0], 6 * voxel).prod()))
    bounds += np.array([[-1], [1]]) * max(_MARGIN * size, 5 * voxel)
    if whole_image:
        bounds = np.array(
            [np.minimum(bounds[0], -training_set.extent / 2), np.maximum(bounds[1], training_set.extent / 2)]
        )
    grid = Grid.around(bounds, max(np.cbrt((bounds[1] - bounds[0]).prod() / _VOXELS), voxel))

    reading = partial(_channels, training_set.labels, grid.padded(4), size)
    images = yield from map_steps(
        reading, list(zip(training_set.cases, poses, strict=True)), "Preparing the cases", executor
    )
    centres = np.array([[points.mean(axis=0) for points in each] for each in boundaries])
    displacements = [_centre_shifts(centres.mean(axis=0), each, grid, size) for each in centres]
    for number, schedule in enumerate(_ROUNDS, 1):
        pairs = list(zip(images, displacements, strict=True))
        registering = partial(_register, _mean_image(pairs, grid), schedule)
        displacements = yield from map_steps(
            registering, pairs, f"Registering, round {number} of {len(_ROUNDS)}", executor
        )
        displacements = _recentred(displacements)
    mean = _mean_image(list(zip(images, displacements, strict=True)), grid).array
    return Correspondence(Template(Volume(mean.astype(np.float16), grid), size), tuple(map(Warp, poses, displacements)))


def register_case(template: Template, shapes: Sequence[tuple[Segment, np.ndarray]], case: Case) -> Warp:
    """The warp into a case that was no training case. `shapes` are the mean segments, each with points on it."""
    labels, grid = tuple(mean.label for mean, _ in shapes), template.image.grid
    summary, random = summarise_case(labels, case), np.random.default_rng(0)
    boundaries = tuple(BoundaryPoints(random.permutation(hull), mean.volume) for mean, hull in shapes)
    pose = align(replace(summary, boundaries=boundaries, frame=np.eye(4)), summary)
    centres = transform(np.linalg.inv(pose), np.array([each.points.mean(axis=0) for each in summary.boundaries]))
    start = _centre_shifts(np.array([each.points.mean(axis=0) for each in boundaries]), centres, grid, template.size)
    image = _channels(labels, grid.padded(4), template.size, (case, pose))
    return Warp(pose, _register(_widened(template.image), sum(_ROUNDS[1:], ()), (image, start)))


def _channels(labels: tuple[Label, ...], grid: Grid, size: float, posed: tuple[Case, np.ndarray]) -> Volume:
    """A case on the reference grid, in half precision: label codes, local contrast, and whether it is known."""
    case, pose = posed
    scan, segmentation = case.load()
    there, spacing = grid.moved(pose), float(grid.spacing[0])
    codes = np.zeros((*grid.shape, min(len(labels), 4)), np.float32)
    for segment, code in zip(segments_of(segmentation, labels), itertools.cycle(_CODES)):
        mask = segment.mask.padded(np.ceil(2 * spacing / segment.mask.grid.spacing).astype(int)).reduced(spacing)
        box = there.box_around(mask.grid.corners)
        codes[box] += mask.resampled(there.cropped(box), outside=0).array[..., None] * code[: codes.shape[3]]
    pyramid = Pyramid.of(scan)
    intensity = Volume(pyramid.around(there.corners).level(spacing).resampled(there).array, grid)
    seen = pyramid.scan.grid.contains(there.points())
    contrast = intensity.array - intensity.smoothed(size / 5).array
    contrast = tuned.INTENSITY_WEIGHT * np.clip(contrast / (contrast[seen].std() + 1e-12), -2.5, 2.5)
    known = seen & ~segmentation.ignored(there.points())
    return Volume(np.concatenate([codes, contrast[..., None], known[..., None]], axis=3).astype(np.float16), grid)


def _centre_shifts(mean: np.ndarray, centres: np.ndarray, grid: Grid, size: float) -> Volume:
    """A smooth displacement that takes the structures' mean centres (S, 3) near to a case's own."""

    def kernel(points: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * np.sum((points[..., None, :] - mean) ** 2, axis=-1) / (size / 4) ** 2)

    lattice = Grid.around(grid.corners, 2 * grid.spacing)
    weights = np.linalg.solve(kernel(mean) + 0.2 * np.eye(len(mean)), centres - mean)
    return Volume((kernel(lattice.points()) @ weights).astype(np.float32), lattice)


def _mean_image(pairs: list[tuple[Volume, Volume]], grid: Grid) -> Volume:
    points = grid.points()
    total, weight = np.float32(0), np.float32(1e-3)
    for image, displacement in pairs:
        warped = _widened(image).sample(points + displacement.sample(points))
        share = warped[..., -1:] + 0.01
        total, weight = total + share * warped[..., :-1], weight + share
    return Volume(np.asarray(total / weight), grid)


def _register(template: Volume, schedule: tuple[tuple[int, int], ...], pair: tuple[Volume, Volume]) -> Volume:
    return register(_widened(pair[0]), template, pair[1], schedule)


def _widened(image: Volume) -> Volume:
    return Volume(image.array.astype(np.float32), image.grid)


def _recentred(displacements: list[Volume]) -> list[Volume]:
    """The same correspondence from a reference that has the mean shape."""
    lattice = displacements[0].grid
    back = inverted(Volume(np.mean([each.array for each in displacements], axis=0), lattice)).array
    return [Volume(back + each.sample(lattice.points() + back), lattice) for each in displacements]
