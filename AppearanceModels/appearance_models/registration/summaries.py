"""The training cases in brief: their boundaries, axes and voxels."""

import itertools
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import mode

import numpy as np
from scipy import ndimage

from ..cohort.case import Case, LoadedCase
from ..cohort.check import CheckedCohort
from ..cohort.drawn import Drawn
from ..errors import InputError, listing
from ..imaging.affine import transform
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.segmentation import IGNORE, Label, Segment
from ..imaging.volume import Volume, channels_of
from ..imaging.window import Window, usual_window, window_of
from ..runtime.digests import fingerprint
from ..runtime.executors import map_steps
from ..runtime.progress import Steps

_OUTLINE_POINTS = 600
_HELD_BYTES, _SMALL_SCAN = 60_000_000, 5_000_000
_OVERLAP = 0.02  # Of the smaller segment. Outlines that were drawn one by one share less than this by accident.


@dataclass(frozen=True, eq=False)
class BoundaryPoints:
    """One segment in brief."""

    points: np.ndarray  # (N, 3) on its boundary, in random order
    volume: float
    whole: bool = True  # see `Drawn.is_whole`

    @property
    def grade(self) -> int:
        """0 if it is not drawn, 1 if in part, and 2 if whole."""
        return bool(len(self.points)) * (1 + self.whole)

    @property
    def centre(self) -> np.ndarray:
        return self.points.mean(axis=0) if self.grade == 2 else np.full(3, np.nan)

    def moved(self, matrix: np.ndarray) -> "BoundaryPoints":
        return replace(self, points=transform(matrix, self.points))


@dataclass(frozen=True, eq=False)
class CaseSummary:
    """One case in brief."""

    boundaries: tuple[BoundaryPoints, ...]
    frame: np.ndarray  # see `Pyramid.frame`
    spacing: np.ndarray  # (3,) voxel size along the frame's axes
    extent: np.ndarray  # (3,) field of view along the frame's axes
    fingerprints: tuple[str, str]  # of the scan with its place, and of its segments
    channels: int = 1
    window: Window = (None, None)
    overlapping: tuple[tuple[int, int], ...] = ()  # pairs of segments, by index


@dataclass(frozen=True)
class TrainingSet:
    """The usable cases. Every summary has one boundary for each of `labels`, in that order."""

    cases: tuple[Case, ...]
    summaries: tuple[CaseSummary, ...]
    labels: tuple[Label, ...]

    @cached_property
    def drawn(self) -> np.ndarray:
        """Which case has which structure (cases, S)."""
        return np.array([[each.grade > 0 for each in summary.boundaries] for summary in self.summaries])

    @property
    def holders(self) -> list[list[int]]:
        """For each structure, the cases that have it whole or, failing those, in part."""
        grades = np.array([[each.grade for each in summary.boundaries] for summary in self.summaries])
        return [np.flatnonzero(own == own.max()).tolist() for own in grades.T]

    def covering(self, order: Sequence[int], count: int) -> list[int]:
        """The first so many cases of `order`, and the first of the others with each structure that those lack."""
        chosen = list(order[:count])
        for own in self.drawn.T:
            chosen += [] if own[chosen].any() else [index for index in order if own[index]][:1]
        return chosen

    def only(self, indices: Sequence[int]) -> "TrainingSet":
        return TrainingSet(
            tuple(self.cases[n] for n in indices), tuple(self.summaries[n] for n in indices), self.labels
        )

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
        """The pairs of structures that overlap in half of the cases that have both."""
        pairs = [pair for summary in self.summaries for pair in summary.overlapping]
        return tuple(pair for pair in sorted(set(pairs)) if 2 * pairs.count(pair) >= self.drawn[:, pair].all(1).sum())


def summarise_cases(cohort: CheckedCohort, executor: Executor | None) -> Steps[TrainingSet]:
    reading = partial(_read, cohort.labels, min(_HELD_BYTES // len(cohort.cases), _SMALL_SCAN))
    cases, summaries = zip(*(yield from map_steps(reading, cohort.cases, "Reading the cases", executor)), strict=True)
    training_set = TrainingSet(cases, summaries, cohort.labels)
    if problems := [
        f"{case.name}: has {each.channels} channel{'s' * (each.channels > 1)}, where most cases have "
        f"{training_set.channels}. Give every case the same channels."
        for case, each in zip(cohort.cases, summaries, strict=True)
        if each.channels != training_set.channels
    ]:
        raise InputError(listing("the cohort", problems))
    return training_set


def _read(labels: Sequence[Label], room: int, case: Case) -> tuple[Case, CaseSummary]:
    """A case of up to `room` bytes stays in memory: every later stage needs it, and small files are slow to open."""
    loaded = LoadedCase(case.name, *case.load())
    is_small = sum(each.array.nbytes for each in channels_of(loaded.scan)) <= room
    return loaded if is_small else case, summarise_case(labels, loaded)


def summarise_case(labels: Sequence[Label], case: Case) -> CaseSummary:
    scan, segmentation = case.load()
    pyramid, drawn = Pyramid.of(scan), Drawn.of(segmentation, labels)
    segments, ignored, boundaries = drawn.segments, segmentation.find(IGNORE), []
    for index, (label, segment) in enumerate(zip(labels, segments, strict=True)):
        points = boundary_points(segment, scan.grid).points
        if segment.voxel_count and not len(points):
            raise InputError(f"{case.name}: its segment {label.name!r} lies outside the scan. Check the pairing.")
        if not (whole := drawn.is_whole(index)):
            beside = points[:, None] + np.vstack([np.eye(3), -np.eye(3)]) @ segment.mask.grid.affine[:3, :3].T
            points = points[real] if (real := drawn.knows(beside).all(axis=1)).sum() > 20 else points
        boundaries.append(BoundaryPoints(points, segment.volume, whole))
    masks = [each.mask for each in (*segments, *filter(None, [ignored]))]
    spacing = scan.cropped((slice(1),) * 3).reoriented().grid.spacing
    extent = np.ptp(transform(np.linalg.inv(pyramid.frame), pyramid.scan.grid.corners), axis=0)
    pairs = itertools.combinations(range(len(segments)), 2)
    return CaseSummary(
        tuple(boundaries),
        pyramid.frame,
        spacing,
        extent,
        (_fingerprint(channels_of(scan)), _fingerprint(masks)),
        len(channels_of(scan)),
        window_of(pyramid.scan.array),
        tuple((first, second) for first, second in pairs if _overlap(segments[first], segments[second])),
    )


def _fingerprint(volumes: Sequence[Volume]) -> str:
    """The same whatever type and order the voxels were stored in."""
    upright = [each.reoriented() for each in volumes if each.array.size]
    return fingerprint([(each.array.astype(np.float32), each.grid.affine.round(2) + 0.0) for each in upright])


def _overlap(*pair: Segment) -> bool:
    smaller, larger = sorted(pair, key=lambda segment: segment.volume)
    return int(np.count_nonzero(larger.on(smaller.mask.grid) & smaller.mask.array)) > _OVERLAP * smaller.voxel_count


def boundary_points(segment: Segment, view: Grid) -> BoundaryPoints:
    mask = segment.mask.reoriented()
    points = mask.grid.to_world(np.argwhere(mask.array & ~ndimage.binary_erosion(mask.array)))
    points = np.random.default_rng(0).permutation(points[view.contains(points)])
    return BoundaryPoints(points[:_OUTLINE_POINTS], segment.volume)
