"""Where the voxels of an array lie in space."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .affine import compose, coordinates, transform

Box = tuple[slice, ...]


@dataclass(frozen=True, eq=False)
class Grid:
    """A lattice of voxel centres.

    `affine` (4, 4) takes an array index, in the array's own axis order, to LPS millimetres. It may be oblique, sheared
    or left-handed. SimpleITK and VTK order the same axes the other way round.
    """

    shape: tuple[int, ...]
    affine: np.ndarray

    @classmethod
    def around(cls, points: np.ndarray, spacing: float | np.ndarray, margin: float = 0.0) -> "Grid":
        """The smallest grid along the L, P and S axes that covers points (N, 3) and a margin in millimetres."""
        low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
        steps = np.maximum(np.ceil((high - low) / spacing - 1e-4), 1)
        origin = (low + high - steps * spacing) / 2
        return cls(tuple(int(step) + 1 for step in steps), compose(np.eye(3) * spacing, origin))

    @cached_property
    def inverse(self) -> np.ndarray:
        return np.linalg.inv(self.affine)

    @property
    def spacing(self) -> np.ndarray:
        """Millimetres per step along each array axis (3,)."""
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def voxel_volume(self) -> float:
        return float(abs(np.linalg.det(self.affine[:3, :3])))

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2]

    @property
    def corners(self) -> np.ndarray:
        """The centres of the eight corner voxels (8, 3)."""
        return self.to_world(np.array(list(itertools.product(*((0, count - 1) for count in self.shape)))))

    @property
    def centre(self) -> np.ndarray:
        return self.to_world((np.array(self.shape) - 1) / 2)

    def to_world(self, indices: np.ndarray) -> np.ndarray:
        return transform(self.affine, indices)

    def to_index(self, points: np.ndarray) -> np.ndarray:
        return transform(self.inverse, points)

    def points(self) -> np.ndarray:
        """Every voxel centre (*shape, 3), in single precision."""
        first, second, third = (
            (np.arange(count)[:, None] * self.affine[:3, axis]).astype(np.float32)
            for axis, count in enumerate(self.shape)
        )
        plane = (second[:, None] + third + self.affine[:3, 3].astype(np.float32)).ravel()
        return (np.tile(first, len(plane) // 3) + plane).reshape(*self.shape, 3)

    def places_in(self, other: "Grid") -> list[np.ndarray]:
        """Along each axis, where these voxels lie among those of a grid with the same axes."""
        change = other.inverse @ self.affine
        return [change[axis, 3] + change[axis, axis] * np.arange(count) for axis, count in enumerate(self.shape)]

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Whether each of the points (..., 3) lies within a voxel."""
        shape = np.array(self.shape)
        to_unit_cube = compose(np.diag(2 / shape), 1 / shape - 1) @ self.inverse
        return (abs(coordinates(to_unit_cube, points.reshape(-1, 3))).max(axis=0) <= 1).reshape(points.shape[:-1])

    def matches(self, other: "Grid") -> bool:
        """Whether the voxels coincide, to a hundredth of their size."""
        return self.shape == other.shape and bool(abs(self.corners - other.corners).max() < 0.01 * self.spacing.min())

    def box_around(self, points: np.ndarray, margin: float = 0.0) -> Box:
        """The part of this grid, possibly empty, that covers points (N, 3) and a margin in millimetres."""
        indices, reach = self.to_index(points), margin * np.linalg.norm(self.inverse[:3, :3], axis=1)
        low = np.clip(np.floor(indices.min(axis=0) - reach + 1e-3), 0, self.shape)
        high = np.clip(np.ceil(indices.max(axis=0) + reach - 1e-3) + 1, low, self.shape)
        return tuple(slice(int(start), int(stop)) for start, stop in zip(low, high, strict=True))

    def cropped(self, box: Box) -> "Grid":
        """The grid of ``array[box]``. The slices may have steps."""
        kept = [range(count)[part] for count, part in zip(self.shape, box, strict=True)]
        change = compose(np.diag([along.step for along in kept]), np.array([along.start for along in kept]))
        return Grid(tuple(len(along) for along in kept), self.affine @ change)

    def padded(self, width: int | np.ndarray) -> "Grid":
        """This grid with `width` more voxels on both sides of each axis."""
        width = np.broadcast_to(width, 3)
        return Grid(tuple((self.shape + 2 * width).tolist()), self.affine @ compose(np.eye(3), -width))

    def moved(self, matrix: np.ndarray) -> "Grid":
        return Grid(self.shape, matrix @ self.affine)
