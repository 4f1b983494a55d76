"""The training cases in brief: their boundaries, axes and voxels."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import ndimage

from ..cohort.case import Case
from ..cohort.check import CheckedCohort
from ..cohort.structures import structure_in
from ..errors import InputError
from ..imaging.affine import transform
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import Label, Segment, Segmentation
from ..runtime.digests import digest
from ..runtime.executors import map_steps
from ..runtime.progress import Steps

_OUTLINE_POINTS = 600


@dataclass(frozen=True, eq=False)
class BoundaryPoints:
    """One segment in brief."""

    points: np.ndarray  # (N, 3) on its boundary, in random order
    volume: float


@dataclass(frozen=True, eq=False)
class CaseSummary:
    """One case in brief."""

    boundaries: tuple[BoundaryPoints, ...]
    frame: np.ndarray  # see `Pyramid.frame`
    spacing: np.ndarray  # (3,) voxel size along the frame's axes
    extent: np.ndarray  # (3,) field of view along the frame's axes
    digest: str  # changes with the scan, its place or its segments


@dataclass(frozen=True)
class TrainingSet:
    """The usable cases. Every summary has one boundary for each of `labels`, in that order."""

    cases: tuple[Case, ...]
    summaries: tuple[CaseSummary, ...]
    labels: tuple[Label, ...]

    @property
    def spacing(self) -> np.ndarray:
        return np.median([summary.spacing for summary in self.summaries], axis=0)

    @property
    def voxel(self) -> float:
        """The side of a cube with the usual voxel's volume."""
        return float(np.cbrt(self.spacing.prod()))

    @property
    def extent(self) -> np.ndarray:
        return np.median([summary.extent for summary in self.summaries], axis=0)


def summarise_cases(cohort: CheckedCohort, executor: Executor | None) -> Steps[TrainingSet]:
    summarising = partial(summarise_case, cohort.labels)
    summaries = yield from map_steps(summarising, cohort.cases, "Reading the cases", executor)
    return TrainingSet(cohort.cases, tuple(summaries), cohort.labels)


def segments_of(segmentation: Segmentation, labels: Sequence[Label]) -> list[Segment]:
    """The segments of a checked case, in the labels' order."""
    return [structure_in(segmentation, [label]) for label in labels]


def summarise_case(labels: Sequence[Label], case: Case) -> CaseSummary:
    scan, segmentation = case.load()
    pyramid, segments = Pyramid.of(scan), segments_of(segmentation, labels)
    boundaries = tuple(boundary_points(segment, scan.grid) for segment in segments)
    for label, boundary in zip(labels, boundaries, strict=True):
        if not len(boundary.points):
            raise InputError(f"{case.name}: its segment {label.name!r} lies outside the scan. Check the pairing.")
    spacing = scan.cropped((slice(1),) * 3).reoriented().grid.spacing
    extent = np.ptp(transform(np.linalg.inv(pyramid.frame), pyramid.scan.grid.corners), axis=0)
    return CaseSummary(boundaries, pyramid.frame, spacing, extent, digest(scan, segments))


def boundary_points(segment: Segment, view: Grid) -> BoundaryPoints:
    mask = segment.mask.reoriented()
    points = mask.grid.to_world(np.argwhere(mask.array & ~ndimage.binary_erosion(mask.array)))
    points = np.random.default_rng(0).permutation(points[view.contains(points)])
    return BoundaryPoints(points[:_OUTLINE_POINTS], segment.volume)
