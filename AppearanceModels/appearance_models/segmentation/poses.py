"""Where the anatomy as a whole may lie, in any orientation: a ball of the mean image, correlated at many turns.

A ball covers the same voxels however it is turned. So the scan is cut into windows once, and one matrix product tries
every turn in every window.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from .. import tuned
from ..imaging.affine import transform
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from .model import AppearanceModel

_CUBE = np.indices((9, 9, 9)).reshape(3, -1).T - 4
_BALL = _CUBE[np.linalg.norm(_CUBE, axis=1) < 4.6]
_TRENDS = np.linalg.qr(np.column_stack([np.ones(len(_BALL)), _BALL]))[0].astype(np.float32)
_TURNS = 700  # Any orientation is then within about 20 degrees of one.
_MOST_TRIALS = 60_000_000  # Of windows times turns. A larger scan gets only the turns nearest to its own axes.
_CHUNK = 2048
_APART = 2.0, np.radians(40)  # Samples and angle, within which two proposals are the same.


@dataclass(frozen=True, eq=False)
class Proposals:
    """The best window for each turn, and the best turn for each of the best windows."""

    poses: np.ndarray  # (N, 4, 4) best first
    centre: np.ndarray  # (3,) of the ball, in the reference frame
    spacing: float  # of its samples

    @classmethod
    def of(cls, model: AppearanceModel, scan: Pyramid) -> "Proposals":
        spacing, centre = model.template.size / tuned.BALL_SAMPLES, model.aam.overall.centre
        frame = model.upright(scan.frame)
        inner = Grid.around(transform(np.linalg.inv(frame), scan.scan.grid.corners), spacing / 2).moved(frame)
        image = scan.scan.reduced(spacing / 2, blur=1).resampled(inner.padded(8)).array
        strides = np.array(image.strides) // image.itemsize
        places = strides @ (np.indices(inner.shape).reshape(3, -1) + 8)
        turns = even_turns(_TURNS)[: max(_MOST_TRIALS // len(places), 1)]
        mean = model.parts.parts.detectors.pyramid[-1].image.smoothed(0.35 * spacing)
        templates = _unit(mean.sample(centre + spacing * _BALL @ turns), 0)
        floor, ball = tuned.FLAT_WINDOW * image.std() * np.sqrt(len(_BALL)), 2 * _BALL @ strides
        found = []
        for start in range(0, len(places), _CHUNK):
            scores = _unit(image.take(places[start : start + _CHUNK, None] + ball), floor) @ templates.T
            rows = np.r_[scores.argmax(axis=0), (best := np.argsort(-scores.max(axis=1))[:50])]
            columns = np.r_[: len(turns), scores[best].argmax(axis=1)]
            found.append([scores[rows, columns], start + rows, columns])
        scores, windows, chosen = np.concatenate(found, axis=1)
        order = np.argsort(-scores, kind="stable")
        points = inner.to_world(np.column_stack(np.unravel_index(windows[order].astype(int), inner.shape)))
        poses = np.tile(np.eye(4), (len(order), 1, 1))
        poses[:, :3, :3] = frame[:3, :3] @ turns[chosen[order].astype(int)]
        poses[:, :3, 3] = points - poses[:, :3, :3] @ centre
        return cls(poses, centre, spacing)

    def best(self, count: int, among: np.ndarray | bool = True) -> list[np.ndarray]:
        """Up to so many distinct poses (4, 4), of those that `among` (N,) allows."""
        free, places = np.ones(len(self.poses), bool) & among, self.poses[:, :3] @ [*self.centre, 1]
        chosen: list[np.ndarray] = []
        while free.any() and len(chosen) < count:
            chosen.append(self.poses[index := free.argmax()])
            far = np.linalg.norm(places - places[index], axis=1) > _APART[0] * self.spacing
            free &= far | ~self.within(_APART[1], chosen[-1])
        return chosen

    def within(self, angle: float, pose: np.ndarray) -> np.ndarray:
        """Which poses (N,) are turned by less than `angle` radians from a rigid one."""
        return np.einsum("nij,ij->n", self.poses[:, :3, :3], pose[:3, :3]) > 1 + 2 * np.cos(angle)


def even_turns(count: int) -> np.ndarray:
    """No turn, and then evenly spread ones (count, 3, 3) from the least: Alexa's super-Fibonacci spiral (2022)."""
    steps = np.arange(count - 1) + 0.5
    angles = 2 * np.pi * steps / [[np.sqrt(2)], [1.533751168755204]]
    radii = np.sqrt([steps / (count - 1), 1 - steps / (count - 1)])
    turns = Rotation.from_quat(np.vstack([radii * np.sin(angles), radii * np.cos(angles)]).T)
    return np.concatenate([np.eye(3)[None], turns.as_matrix()[np.argsort(turns.magnitude())]])


def _unit(windows: np.ndarray, floor: float) -> np.ndarray:
    """Rows without their mean and linear trend, which a coil's bias would rule, and of length 1 unless nearly flat."""
    windows = windows - windows @ _TRENDS @ _TRENDS.T
    return windows / np.sqrt(np.einsum("nb,nb->n", windows, windows) + np.float32(floor**2 + 1e-12))[:, None]
