"""Groupwise correspondence: a warp from one mean reference frame into every training case.

The cases are registered to their own evolving mean, by their labels and their intensities together.
"""

import itertools
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..aam.structure import Structure, Template
from ..cohort.case import Case
from ..imaging.affine import transform
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import Label
from ..imaging.volume import Volume
from ..imaging.warp import Warp, inverted
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .alignment import align, align_cases
from .images import register
from .summaries import Outline, Survey, segments_of, sketch_case

_VOXELS = 200_000
_MARGIN = 0.2  # Of the structures' size.
_INTENSITY_WEIGHT = 0.25  # Of a standard deviation of intensity, against a label's edge.
_ROUNDS = (((4, 10),), ((4, 6), (2, 8)), ((2, 10), (1, 4)), ((2, 4), (1, 8)))

# The corners of the 24-cell: as far from each other as from the background at 0. Four channels so carry any labels.
_CODES = np.vstack([np.eye(4), list(itertools.product((0.5, -0.5), repeat=4)), -np.eye(4)]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Correspondence:
    template: Template
    warps: tuple[Warp, ...]


def find_correspondence(survey: Survey, whole_image: bool, executor: Executor | None) -> Steps[Correspondence]:
    poses = yield from align_cases(survey.sketches, executor)
    outlines = [
        [transform(np.linalg.inv(pose), outline.points) for outline in sketch.outlines]
        for sketch, pose in zip(survey.sketches, poses, strict=True)
    ]
    clouds = [np.concatenate(each) for each in outlines]
    bounds = np.median([(cloud.min(axis=0), cloud.max(axis=0)) for cloud in clouds], axis=0)
    voxel = survey.voxel
    size = float(np.cbrt(np.maximum(bounds[1] - bounds[0], 6 * voxel).prod()))
    bounds += np.array([[-1], [1]]) * max(_MARGIN * size, 5 * voxel)
    if whole_image:
        bounds = np.array([np.minimum(bounds[0], -survey.extent / 2), np.maximum(bounds[1], survey.extent / 2)])
    grid = Grid.around(bounds, max(np.cbrt((bounds[1] - bounds[0]).prod() / _VOXELS), voxel))

    reading = partial(_channels, survey.labels, grid.padded(4), size)
    images = yield from map_steps(reading, list(zip(survey.cases, poses, strict=True)), "Preparing the cases", executor)
    centres = np.array([[points.mean(axis=0) for points in each] for each in outlines])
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


def register_case(template: Template, structures: Sequence[Structure], case: Case) -> Warp:
    """The warp into a labelled case that was not among the training cases."""
    labels, grid = tuple(structure.label for structure in structures), template.image.grid
    sketch, random = sketch_case(labels, case), np.random.default_rng(0)
    outlines = tuple(Outline(random.permutation(each.hull), each.mean.volume) for each in structures)
    pose = align(replace(sketch, outlines=outlines, frame=np.eye(4)), sketch)
    centres = transform(np.linalg.inv(pose), np.array([each.points.mean(axis=0) for each in sketch.outlines]))
    start = _centre_shifts(np.array([each.points.mean(axis=0) for each in outlines]), centres, grid, template.size)
    image = _channels(labels, grid.padded(4), template.size, (case, pose))
    return Warp(pose, _register(_widened(template.image), sum(_ROUNDS[1:], ()), (image, start)))


def _channels(labels: tuple[Label, ...], grid: Grid, size: float, posed: tuple[Case, np.ndarray]) -> Volume:
    """A case on the reference grid, in half precision: label codes, local contrast, and whether it is in view."""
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
    contrast = _INTENSITY_WEIGHT * np.clip(contrast / (contrast[seen].std() + 1e-12), -2.5, 2.5)
    return Volume(np.concatenate([codes, contrast[..., None], seen[..., None]], axis=3).astype(np.float16), grid)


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
