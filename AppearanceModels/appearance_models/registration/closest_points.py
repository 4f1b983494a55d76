"""Symmetric iterated closest points."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from ..imaging.affine import compose, fit_similarity, scale_of, transform


class ClosestPoints:
    """Two clouds of points (N, 3 + T). Columns after the third count in distances, but do not move."""

    def __init__(self, moving: np.ndarray, fixed: np.ndarray) -> None:
        self.moving, self.fixed = moving, fixed
        self._trees = KDTree(moving), KDTree(fixed)

    def pairs(self, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Indices into the two clouds of each point of either with its closest in the other, and their distance."""
        there, ahead = self._trees[1].query(_moved(pose, self.moving))
        back, behind = self._trees[0].query(_moved(np.linalg.inv(pose), self.fixed))
        distance = float(there.mean() + back.mean() * scale_of(pose)) / 2
        return np.r_[: len(ahead), behind], np.r_[ahead, : len(behind)], distance

    def align(self, pose: np.ndarray, rounds: int, fit: Callable[..., np.ndarray] = fit_similarity) -> np.ndarray:
        """A better pose (4, 4) from the moving cloud to the fixed one. One that mirrors goes on doing so."""
        for _ in range(rounds):
            sources, targets, _distance = self.pairs(pose)
            pose = fit(transform(pose, self.moving[sources, :3]), self.fixed[targets, :3]) @ pose
        return pose

    def align_piece(self, pose: np.ndarray, rounds: int, fit: Callable[..., np.ndarray]) -> tuple[np.ndarray, float]:
        """`align` for a fixed cloud that is only a piece of the moving one, and the mean distance that it has left."""
        for _ in range(rounds):
            distances, sources = self._trees[0].query(_moved(np.linalg.inv(pose), self.fixed))
            pose = fit(transform(pose, self.moving[sources, :3]), self.fixed[:, :3]) @ pose
        return pose, float(distances.mean())


def starting_poses(
    moving: np.ndarray, fixed: np.ndarray, usual: np.ndarray, weights: tuple[np.ndarray | None, ...] = (None, None)
) -> list[np.ndarray]:
    """Poses (4, 4) that match the centres and sizes of two clouds (N, 3), whose points may have `weights` (N,).

    The first has the turn `usual` (3, 3). The others match the principal axes in all eight ways, four of them mirrored.
    """
    clouds = list(zip((moving, fixed), weights, strict=True))
    source, target = (np.average(points, 0, each) for points, each in clouds)
    own, other = (np.linalg.eigh(np.cov(points.T, aweights=each, bias=True)) for points, each in clouds)
    turns = [usual, *(other[1] * signs @ own[1].T for signs in itertools.product((1, -1), repeat=3))]
    scale = np.sqrt(other[0].sum() / own[0].sum())
    return [compose(scale * turn, target - scale * turn @ source) for turn in turns]


def _moved(pose: np.ndarray, cloud: np.ndarray) -> np.ndarray:
    return np.hstack([transform(pose, cloud[:, :3]), cloud[:, 3:]])
