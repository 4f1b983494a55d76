"""Affine alignment of the training cases from their labels, however they lie in the scanner."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from .. import tuned
from ..imaging.affine import compose, fit_affine, nearest_rotation, transform
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .closest_points import ClosestPoints, starting_poses
from .summaries import CaseSummary

_POINTS = 900


def align_cases(summaries: Sequence[CaseSummary], executor: Executor | None) -> Steps[list[np.ndarray]]:
    """Each case's affine pose (4, 4) from a reference frame that has the cases' mean place, orientation and size."""
    sizes = np.log([[boundary.volume for boundary in summary.boundaries] for summary in summaries])
    typical = summaries[int(abs(sizes - np.median(sizes, axis=0)).sum(axis=1).argmin())]
    poses = yield from map_steps(partial(align, typical), summaries, "Aligning the cases", executor)

    centre = _cloud(typical)[:, :3].mean(axis=0)
    views = [np.linalg.inv(summary.frame) @ pose for summary, pose in zip(summaries, poses, strict=True)]
    turns = [nearest_rotation(view[:3, :3]) for view in views]
    stretch = np.mean([turn.T @ view[:3, :3] for turn, view in zip(turns, views, strict=True)], axis=0)
    linear = nearest_rotation(np.mean(turns, axis=0)) @ stretch
    mean = compose(linear, np.mean([transform(view, centre) for view in views], axis=0) - linear @ centre)
    return [pose @ np.linalg.inv(mean) for pose in poses]


def _cloud(summary: CaseSummary) -> np.ndarray:
    """Boundary points (N, 4), whose fourth coordinate keeps the structures apart in a neighbour search."""
    share = max(_POINTS // len(summary.boundaries), 20)
    return np.concatenate([np.insert(each.points[:share], 3, 1e6 * n, 1) for n, each in enumerate(summary.boundaries)])


def misfit(source: CaseSummary, target: CaseSummary, pose: np.ndarray) -> float:
    """The mean distance in millimetres that a pose leaves between two cases' boundaries."""
    return ClosestPoints(_cloud(source), _cloud(target)).pairs(pose)[2]


def align(source: CaseSummary, target: CaseSummary) -> np.ndarray:
    """The affine map (4, 4) from one case's boundaries to another's.

    It starts from the scans' own axes or, if that is clearly worse, from the boundaries' principal axes.
    """
    clouds = ClosestPoints(_cloud(source), _cloud(target))
    starts = starting_poses(clouds.moving[:, :3], clouds.fixed[:, :3], target.frame[:3, :3] @ source.frame[:3, :3].T)
    poses = [clouds.align(start, 8) for start in starts if np.linalg.det(start) > 0]
    errors = [clouds.pairs(pose)[2] for pose in poses]
    errors[0] *= tuned.UNUSUAL_POSE_ERROR
    similarity = clouds.align(poses[int(np.argmin(errors))], 8)
    affine = clouds.align(similarity, 8, fit_affine)
    stretches = np.linalg.svd(affine[:3, :3], compute_uv=False)
    return affine if stretches[0] < 2 * stretches[2] else similarity  # Flat or tiny shapes do not fix an affine map.
