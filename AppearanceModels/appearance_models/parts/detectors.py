"""Local detectors: patches of the mean reference image, and the candidates that they find in a scan."""

from dataclasses import dataclass, replace

import numpy as np

from ..imaging.affine import transform
from ..imaging.grid import Grid
from ..imaging.pyramid import Pyramid
from ..imaging.volume import Volume
from .correlation import Windows, strongest_peaks

SIZES = (5, 7, 9)
CANDIDATES = 20
_RESPONSES = 1 << 21  # Values held at a time.


@dataclass(frozen=True, eq=False)
class Level:
    """The mean reference image, blurred for detectors whose samples lie `spacing` millimetres apart."""

    spacing: float
    image: Volume


@dataclass(frozen=True, eq=False)
class Candidates:
    """Where each of N detectors responds, best first, in a scan searched under the pose `frame` (4, 4)."""

    points: np.ndarray  # (N, M, 3) in the scan
    scores: np.ndarray  # (N, M) correlations; -inf where a detector has fewer peaks
    frame: np.ndarray

    def distances(self, places: np.ndarray) -> np.ndarray:
        """Millimetres (N, M) from each detector's true place (N, 3) to its candidates: equation 1."""
        return np.where(np.isfinite(self.scores), np.linalg.norm(self.points - places[:, None], axis=2), np.inf)


@dataclass(frozen=True, eq=False)
class Detectors:
    """N detectors. Each is a cube of `sizes` samples a side from one of the pyramid's levels."""

    pyramid: tuple[Level, ...]
    points: np.ndarray  # (N, 3) centres in the reference frame
    levels: np.ndarray  # (N,) indices into the pyramid
    sizes: np.ndarray  # (N,)

    @classmethod
    def everywhere(cls, pyramid: tuple[Level, ...], points: np.ndarray) -> "Detectors":
        """One for each point (P, 3), level and size, in that order."""
        point, level, size = np.indices((len(points), len(pyramid), len(SIZES))).reshape(3, -1)
        return cls(pyramid, points[point], level, np.array(SIZES)[size])

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: np.ndarray) -> "Detectors":
        return replace(self, points=self.points[chosen], levels=self.levels[chosen], sizes=self.sizes[chosen])

    @property
    def spacings(self) -> np.ndarray:
        """Millimetres between each detector's samples (N,)."""
        return np.array([level.spacing for level in self.pyramid])[self.levels]

    def candidates_near(self, scan: Pyramid, pose: np.ndarray, samples: float) -> Candidates:
        """Search only where `pose` (4, 4) puts the detectors, and so many of the finest samples beyond."""
        return self.candidates(scan.around(transform(pose, self.points), samples * self.pyramid[0].spacing), pose)

    def candidates(self, scan: Pyramid, frame: np.ndarray) -> Candidates:
        """Search the whole scan, expecting the anatomy to be turned and scaled about as `frame` (4, 4) says."""
        points, scores = np.zeros((len(self), CANDIDATES, 3)), np.zeros((len(self), CANDIDATES))
        corners = transform(np.linalg.inv(frame), scan.scan.grid.corners)
        for index in np.unique(self.levels):
            level = self.pyramid[index]
            grid = Grid.around(corners, level.spacing).padded(1).moved(frame)
            image = scan.level(level.spacing).resampled(grid).array
            for size in np.unique(self.sizes[self.levels == index]):
                windows = Windows.of(image, int(size))
                offsets = (np.moveaxis(np.indices((size,) * 3), 0, -1) - size // 2) * level.spacing
                members = np.flatnonzero((self.levels == index) & (self.sizes == size))
                for group in np.array_split(members, min(len(members), len(members) * grid.size // _RESPONSES + 1)):
                    templates = level.image.sample(self.points[group, None, None, None] + offsets)
                    indices, scores[group] = strongest_peaks(windows.correlate(templates), CANDIDATES)
                    points[group] = grid.to_world(indices)
        scores[~scan.scan.grid.contains(points)] = -np.inf
        order = np.argsort(-scores, axis=1, kind="stable")
        return Candidates(np.take_along_axis(points, order[..., None], 1), np.take_along_axis(scores, order, 1), frame)
