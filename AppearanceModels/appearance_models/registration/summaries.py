"""The training cases in brief: their boundaries, axes and voxels."""

import itertools
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from statistics import mode

import numpy as np
from scipy import ndimage

from ..cohort.case import Case
from ..cohort.check import CheckedCohort
from ..cohort.structures import structure_in
from ..errors import InputError, listing
from ..imaging.affine import transform
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import IGNORE, Label, Segment, Segmentation
from ..imaging.volume import channels_of
from ..imaging.window import Window, usual_window, window_of
from ..runtime.digests import digest
from ..runtime.executors import map_steps
from ..runtime.progress import Steps

_OUTLINE_POINTS = 600
_OVERLAP = 0.02  # Of the smaller segment. Outlines that were drawn one by one share less than this by accident.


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
    channels: int = 1
    window: Window = (None, None)
    overlapping: tuple[tuple[int, int], ...] = ()  # pairs of segments, by index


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

    @property
    def channels(self) -> int:
        return mode(summary.channels for summary in self.summaries)

    @property
    def window(self) -> Window | None:
        return usual_window([summary.window for summary in self.summaries])

    @property
    def overlapping(self) -> tuple[tuple[int, int], ...]:
        """The pairs of structures that overlap in half of the cases."""
        pairs = [pair for summary in self.summaries for pair in summary.overlapping]
        return tuple(sorted(pair for pair in set(pairs) if 2 * pairs.count(pair) >= len(self.summaries)))


def summarise_cases(cohort: CheckedCohort, executor: Executor | None) -> Steps[TrainingSet]:
    summarising = partial(summarise_case, cohort.labels)
    summaries = yield from map_steps(summarising, cohort.cases, "Reading the cases", executor)
    training_set = TrainingSet(cohort.cases, tuple(summaries), cohort.labels)
    if problems := [
        f"{case.name}: has {each.channels} channel{'s' * (each.channels > 1)}, where most cases have "
        f"{training_set.channels}. Give every case the same channels."
        for case, each in zip(cohort.cases, summaries, strict=True)
        if each.channels != training_set.channels
    ]:
        raise InputError(listing("the cohort", problems))
    return training_set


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
    pairs = itertools.combinations(range(len(segments)), 2)
    return CaseSummary(
        boundaries,
        pyramid.frame,
        spacing,
        extent,
        digest(scan, segmentation.find(IGNORE), segments),
        len(channels_of(scan)),
        window_of(pyramid.scan.array),
        tuple((first, second) for first, second in pairs if _overlap(segments[first], segments[second])),
    )


def _overlap(*pair: Segment) -> bool:
    smaller, larger = sorted(pair, key=lambda segment: segment.volume)
    return int(np.count_nonzero(larger.on(smaller.mask.grid) & smaller.mask.array)) > _OVERLAP * smaller.voxel_count


def boundary_points(segment: Segment, view: Grid) -> BoundaryPoints:
    mask = segment.mask.reoriented()
    points = mask.grid.to_world(np.argwhere(mask.array & ~ndimage.binary_erosion(mask.array)))
    points = np.random.default_rng(0).permutation(points[view.contains(points)])
    return BoundaryPoints(points[:_OUTLINE_POINTS], segment.volume)
