"""Affine alignment of the training cases from their labels, however they lie in the scanner."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np

from .. import tuned
from ..errors import InputError
from ..imaging.affine import compose, fit_affine, fit_rigid, nearest_rotation, quarter_turned, transform
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .closest_points import ClosestPoints, starting_poses
from .summaries import CaseSummary, TrainingSet

_POINTS = 900


def align_cases(training_set: TrainingSet, executor: Executor | None) -> Steps[list[np.ndarray]]:
    """Each case's affine pose (4, 4) from a reference frame that has the cases' mean place, orientation and size."""
    summaries, typical = training_set.summaries, _by_typicality(training_set)[0]
    poses = yield from align_further(training_set, {typical: np.eye(4)}, executor)
    centre = np.concatenate([each.points for each in summaries[typical].boundaries]).mean(axis=0)
    views = [
        np.linalg.inv(quarter_turned(summary.frame, pose @ summaries[typical].frame)) @ pose
        for summary, pose in zip(summaries, poses, strict=True)
    ]
    turns = [nearest_rotation(view[:3, :3]) for view in views]
    stretch = np.mean([turn.T @ view[:3, :3] for turn, view in zip(turns, views, strict=True)], axis=0)
    linear = nearest_rotation(np.mean(turns, axis=0)) @ stretch
    mean = compose(linear, np.mean([transform(view, centre) for view in views], axis=0) - linear @ centre)
    return [pose @ np.linalg.inv(mean) for pose in poses]


def align_further(
    training_set: TrainingSet, known: Mapping[int, np.ndarray], executor: Executor | None
) -> Steps[list[np.ndarray]]:
    """Every case's pose, from the frame in which some are `known`. Each structure comes from a typical aligned case."""
    summaries, order, poses = training_set.summaries, _by_typicality(training_set), dict(known)
    while pending := [index for index in order if index not in poses]:
        aligned = [index for index in order if index in poses]
        sources = [
            max(aligned, key=lambda n: summaries[n].boundaries[s].grade) for s in range(len(training_set.labels))
        ]
        base = poses[aligned[0]]
        moved = (summaries[n].boundaries[s].moved(base @ np.linalg.inv(poses[n])) for s, n in enumerate(sources))
        typical = replace(summaries[aligned[0]], boundaries=tuple(moved))
        if not (ready := [index for index in pending if _common(typical, summaries[index])]):
            raise InputError(
                f"{training_set.cases[pending[0]].name}: has no structure in common with "
                f"{training_set.cases[aligned[0]].name}, and no case links them. Draw them all in one case, or train "
                "a model for each."
            )
        aligning = map_steps(partial(align, typical), [summaries[n] for n in ready], "Aligning the cases", executor)
        poses |= dict(zip(ready, (yield from aligning) @ base, strict=True))
    return [poses[index] for index in range(len(summaries))]


def _by_typicality(training_set: TrainingSet) -> list[int]:
    """The cases with the most whole structures first, and of those the ones with the most usual volumes."""
    boundaries = [summary.boundaries for summary in training_set.summaries]
    sizes = np.ma.log([[each.volume for each in own] for own in boundaries])
    oddness = abs(sizes - np.ma.median(sizes, axis=0)).sum(axis=1).data
    return np.lexsort((oddness, [-sum(each.grade for each in own) for own in boundaries])).tolist()


def _common(source: CaseSummary, target: CaseSummary) -> list[int]:
    """The structures that are whole in both cases or, failing those, drawn in both."""
    grades = [min(one.grade, other.grade) for one, other in zip(source.boundaries, target.boundaries, strict=True)]
    return [index for index, grade in enumerate(grades) if grade == max(*grades, 1)]


def _clouds(source: CaseSummary, target: CaseSummary, count: int = _POINTS) -> ClosestPoints:
    """Boundary points (N, 4), whose fourth coordinate keeps the structures apart in a neighbour search."""
    common = _common(source, target)
    share = max(count // len(common), 20)

    def cloud(summary: CaseSummary) -> np.ndarray:
        return np.concatenate([np.insert(summary.boundaries[n].points[:share], 3, 1e6 * n, 1) for n in common])

    return ClosestPoints(cloud(source), cloud(target))


def misfit(source: CaseSummary, target: CaseSummary, pose: np.ndarray) -> float:
    """The mean distance in millimetres that a pose leaves between two cases' boundaries."""
    return _clouds(source, target).pairs(pose)[2]


def align(source: CaseSummary, target: CaseSummary) -> np.ndarray:
    """The affine map (4, 4) from one case's boundaries to another's.

    It starts from the scans' own axes or, if that is clearly worse, from the boundaries' principal axes.
    """
    clouds, first = _clouds(source, target), _common(source, target)[0]
    upright = quarter_turned(target.frame, source.frame)[:3, :3] @ source.frame[:3, :3].T
    if not (source.boundaries[first].whole and target.boundaries[first].whole):
        return _align_piece(clouds, upright)
    starts = starting_poses(clouds.moving[:, :3], clouds.fixed[:, :3], upright)
    few = _clouds(source, target, _POINTS // 5)
    poses = [few.align(start, 8) for start in starts if np.linalg.det(start) > 0]
    errors = [clouds.pairs(pose)[2] for pose in poses]
    errors[0] *= tuned.UNUSUAL_POSE_ERROR
    similarity = clouds.align(poses[int(np.argmin(errors))], 4)
    affine = clouds.align(similarity, 6, fit_affine)
    stretches = np.linalg.svd(affine[:3, :3], compute_uv=False)
    return affine if stretches[0] < 2 * stretches[2] else similarity  # Flat or tiny shapes do not fix an affine map.


def _align_piece(clouds: ClosestPoints, turn: np.ndarray) -> np.ndarray:
    """A piece of a boundary fixes no size, and may belong at either end of the other along any axis."""
    moving, fixed = clouds.moving[:, :3] @ turn.T, clouds.fixed[:, :3]
    middle, slack = fixed.mean(axis=0) - moving.mean(axis=0), (np.ptp(moving, axis=0) - np.ptp(fixed, axis=0)) / 2
    shifts: Sequence[np.ndarray] = [middle, *(middle + np.diag(slack)), *(middle - np.diag(slack))]
    trials = [clouds.align_piece(compose(turn, shift), 15, fit_rigid) for shift in shifts]
    return min(trials, key=lambda trial: trial[1])[0]
