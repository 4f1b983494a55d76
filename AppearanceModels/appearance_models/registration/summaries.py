"""A first look at the training cases: which can be used, which structures they hold, and their outlines."""

import zlib
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import ndimage

from ..cohort.case import Case
from ..cohort.check import check_cohort
from ..cohort.modality import modality_of
from ..errors import InputError
from ..imaging.affine import transform
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import Label, Segment, Segmentation
from ..runtime.executors import map_steps
from ..runtime.progress import Steps

LEAST_CASES = 3
_OUTLINE_POINTS = 600


@dataclass(frozen=True, eq=False)
class Outline:
    """One segment in brief."""

    points: np.ndarray  # (N, 3) on its boundary, in random order
    volume: float


@dataclass(frozen=True, eq=False)
class Sketch:
    """One case in brief."""

    outlines: tuple[Outline, ...]
    frame: np.ndarray  # see `Pyramid.frame`
    spacing: np.ndarray  # (3,) voxel size along the frame's axes
    extent: np.ndarray  # (3,) field of view along the frame's axes
    modality: str
    digest: int  # changes with the scan, its place or its segments


@dataclass(frozen=True)
class Survey:
    """The usable cases. Every sketch has one outline for each of `labels`, in that order."""

    cases: tuple[Case, ...]
    sketches: tuple[Sketch, ...]
    labels: tuple[Label, ...]
    warnings: tuple[str, ...]

    @property
    def spacing(self) -> np.ndarray:
        return np.median([sketch.spacing for sketch in self.sketches], axis=0)

    @property
    def voxel(self) -> float:
        """The side of a cube with the usual voxel's volume."""
        return float(np.cbrt(self.spacing.prod()))

    @property
    def extent(self) -> np.ndarray:
        return np.median([sketch.extent for sketch in self.sketches], axis=0)


def survey_cases(cases: Sequence[Case], names: Sequence[str], executor: Executor | None) -> Steps[Survey]:
    """Cases are taken in the order of their names, so that the order in which they were given does not matter."""
    cohort = yield from check_cohort(sorted(cases, key=lambda case: case.name), names, executor)
    if len(cohort.cases) < LEAST_CASES:
        count = f"Training needs {LEAST_CASES} labelled cases or more, and has {len(cohort.cases)}. Add cases."
        raise InputError("\n".join([count, *cohort.skipped]))
    labels = _with_distinct_values(cohort.labels)
    sketches = yield from map_steps(partial(sketch_case, labels), cohort.cases, "Reading the cases", executor)
    return Survey(cohort.cases, tuple(sketches), labels, cohort.skipped)


def segments_of(segmentation: Segmentation, labels: Sequence[Label]) -> list[Segment]:
    """The segments of a surveyed case, in the labels' order."""
    return [segmentation.union([label.name]) for label in labels]


def sketch_case(labels: Sequence[Label], case: Case) -> Sketch:
    scan, segmentation = case.load()
    pyramid, segments = Pyramid.of(scan), segments_of(segmentation, labels)
    outlines = tuple(_outline(segment, scan.grid) for segment in segments)
    for label, outline in zip(labels, outlines, strict=True):
        if not len(outline.points):
            raise InputError(f"{case.name}: its segment {label.name!r} lies outside the scan. Check the pairing.")
    spacing = scan.cropped((slice(1),) * 3).reoriented().grid.spacing
    extent = np.ptp(transform(np.linalg.inv(pyramid.frame), pyramid.scan.grid.corners), axis=0)
    digest = 0
    for volume in (scan, *(segment.mask for segment in segments)):
        digest = zlib.crc32(volume.array.data, zlib.crc32(volume.grid.affine.tobytes(), digest))
    return Sketch(outlines, pyramid.frame, spacing, extent, modality_of(scan), digest)


def _with_distinct_values(labels: Sequence[Label]) -> tuple[Label, ...]:
    """Segments on different layers may share a value, which one label map cannot hold."""
    distinct: list[Label] = []
    for label in labels:
        taken = any(label.value == other.value for other in distinct)
        distinct.append(
            replace(label, value=max(other.value for other in (*labels, *distinct)) + 1) if taken else label
        )
    return tuple(distinct)


def _outline(segment: Segment, view: Grid) -> Outline:
    mask = segment.mask.reoriented()
    points = mask.grid.to_world(np.argwhere(mask.array & ~ndimage.binary_erosion(mask.array)))
    points = np.random.default_rng(0).permutation(points[view.contains(points)])
    return Outline(points[:_OUTLINE_POINTS], segment.volume)
