"""Painting shapes into a scan. A shape maps points (3, ...) to a distance in millimetres, negative inside."""

from collections.abc import Callable, Sequence

import numpy as np

from ..imaging.affine import rotation
from ..imaging.volume import bounding_box

Shape = Callable[[np.ndarray], np.ndarray]

_PREVIEW_STEP = 3


def ellipsoid(
    centre: Sequence[float] | np.ndarray, radii: Sequence[float] | np.ndarray, turn: Sequence[float] = (0, 0, 0)
) -> Shape:
    """`turn` is a rotation vector in radians."""
    matrix = (rotation(np.array(turn, float)) / radii).T.astype(np.float32)
    offset, scale = matrix @ np.asarray(centre, np.float32), float(np.median(radii))

    def distance(points: np.ndarray) -> np.ndarray:
        local = matrix @ points.reshape(3, -1) - offset[:, None]
        return (np.sqrt(np.sum(local**2, axis=0)).reshape(points.shape[1:]) - 1) * scale

    return distance


def rod(start: np.ndarray, end: np.ndarray, radius: float) -> Shape:
    """A spindle between two points."""
    along = end - start
    length = float(np.linalg.norm(along))
    axis = np.cross([0, 0, 1], along)
    turn = axis / np.linalg.norm(axis) * np.arccos(along[2] / length)
    return ellipsoid((start + end) / 2, (radius, radius, length / 2 + radius), turn.tolist())


def blend(first: np.ndarray, second: np.ndarray, width: float) -> np.ndarray:
    """The union of two distance fields, with the crease rounded over `width` millimetres."""
    return np.minimum(first, second) - np.maximum(width - abs(first - second), 0) ** 2 / (4 * width)


def carve(first: np.ndarray, second: np.ndarray, width: float) -> np.ndarray:
    """The first field without the second, with the edge rounded."""
    return -blend(-first, second, width)


class Canvas:
    """Hounsfield values and labels at voxels whose anatomical coordinates are `points` (3, X, Y, Z)."""

    def __init__(self, points: np.ndarray, spacing: float) -> None:
        self.points, self.spacing = points, spacing
        self.values = np.full(points.shape[1:], -1000, np.float32)
        self.labels = np.zeros(points.shape[1:], np.uint8)
        self._preview = np.ascontiguousarray(points[:, ::_PREVIEW_STEP, ::_PREVIEW_STEP, ::_PREVIEW_STEP])

    def paint(self, shape: Shape, value: float, label: int = 0, within: int | None = None) -> None:
        """Cover what is there, with a soft edge. With `within`, change only the values inside that label."""
        near = bounding_box(shape(self._preview) < _PREVIEW_STEP * self.spacing)
        box = tuple(slice(max(span.start - 1, 0) * _PREVIEW_STEP, span.stop * _PREVIEW_STEP) for span in near)
        distance = shape(self.points[:, box[0], box[1], box[2]])
        cover = np.clip(0.5 - distance / (1.3 * self.spacing), 0, 1)
        if within is None:
            self.labels[box][distance < 0] = label
        else:
            cover *= self.labels[box] == within
        self.values[box] += cover * (value - self.values[box])
