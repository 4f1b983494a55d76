"""Affine alignment of the training cases from their labels, however they lie in the scanner."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from ..imaging.affine import compose, fit_affine, fit_similarity, nearest_rotation, scale_of, transform
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .summaries import Sketch

_POINTS = 900
_CLEARLY_BETTER = 0.6  # An unusual orientation is believed only if it leaves at most this share of the error.


def align_cases(sketches: Sequence[Sketch], executor: Executor | None) -> Steps[list[np.ndarray]]:
    """Each case's affine pose (4, 4) from a reference frame that has the cases' mean place, orientation and size."""
    sizes = np.log([[outline.volume for outline in sketch.outlines] for sketch in sketches])
    typical = sketches[int(abs(sizes - np.median(sizes, axis=0)).sum(axis=1).argmin())]
    poses = yield from map_steps(partial(align, typical), sketches, "Aligning the cases", executor)

    centre = _cloud(typical)[0].mean(axis=0)
    views = [np.linalg.inv(sketch.frame) @ pose for sketch, pose in zip(sketches, poses, strict=True)]
    turns = [nearest_rotation(view[:3, :3]) for view in views]
    stretch = np.mean([turn.T @ view[:3, :3] for turn, view in zip(turns, views, strict=True)], axis=0)
    linear = nearest_rotation(np.mean(turns, axis=0)) @ stretch
    mean = compose(linear, np.mean([transform(view, centre) for view in views], axis=0) - linear @ centre)
    return [pose @ np.linalg.inv(mean) for pose in poses]


def _cloud(sketch: Sketch) -> tuple[np.ndarray, np.ndarray]:
    """Boundary points (N, 3), and a fourth coordinate (N, 1) that keeps the structures apart in a neighbour search."""
    share = max(_POINTS // len(sketch.outlines), 20)
    clouds = [outline.points[:share] for outline in sketch.outlines]
    return np.concatenate(clouds), 1e6 * np.repeat(np.arange(len(clouds)), [len(cloud) for cloud in clouds])[:, None]


def align(source: Sketch, target: Sketch) -> np.ndarray:
    """The affine map (4, 4) from one case's outlines to another's, by symmetric iterated closest points.

    It starts from the scans' own axes or, if that is clearly worse, from the outlines' principal axes.
    """
    (moving, moving_tags), (fixed, fixed_tags) = _cloud(source), _cloud(target)
    moving_tree, fixed_tree = KDTree(np.hstack([moving, moving_tags])), KDTree(np.hstack([fixed, fixed_tags]))

    def improved(pose: np.ndarray, rounds: int, rigid: bool) -> tuple[float, np.ndarray]:
        for _ in range(rounds):
            there, ahead = fixed_tree.query(np.hstack([transform(pose, moving), moving_tags]))
            back, behind = moving_tree.query(np.hstack([transform(np.linalg.inv(pose), fixed), fixed_tags]))
            pairs = np.vstack([moving, moving[behind]]), np.vstack([fixed[ahead], fixed])
            pose = fit_similarity(*pairs) if rigid else fit_affine(*pairs)
        return float(there.mean() + back.mean() * scale_of(pose)), pose

    moving_axes, fixed_axes = (nearest_rotation(_principal_axes(points)) for points in (moving, fixed))
    turns = [target.frame[:3, :3] @ source.frame[:3, :3].T]
    turns += [fixed_axes * signs @ moving_axes.T for signs in ([1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1])]
    scale = np.linalg.norm(fixed.std(axis=0)) / np.linalg.norm(moving.std(axis=0))
    usual, *others = (
        improved(compose(scale * turn, fixed.mean(axis=0) - scale * turn @ moving.mean(axis=0)), 8, rigid=True)
        for turn in turns
    )
    best = min(others, key=lambda trial: trial[0])
    start = improved((best if best[0] < _CLEARLY_BETTER * usual[0] else usual)[1], 8, rigid=True)[1]
    affine = improved(start, 8, rigid=False)[1]
    stretches = np.linalg.svd(affine[:3, :3], compute_uv=False)
    return affine if stretches[0] < 2 * stretches[2] else start  # Flat or tiny outlines do not fix an affine map.


def _principal_axes(points: np.ndarray) -> np.ndarray:
    axes = np.linalg.eigh(np.cov(points.T))[1]
    return axes * np.sign(np.linalg.det(axes))
