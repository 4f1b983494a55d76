"""Affine maps of space, as 4 x 4 matrices."""

import numpy as np
from scipy.spatial.transform import Rotation

LPS_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])  # Takes either frame to the other.
_QUARTER_TURNS = Rotation.create_group("O").as_matrix().round()


def compose(linear: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """The matrix of ``x -> linear @ x + offset``."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, offset
    return matrix


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Map points (..., 3). Single-precision points stay so."""
    return np.stack(list(coordinates(matrix, points.reshape(-1, 3))), axis=1).reshape(points.shape)


def coordinates(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`transform` of points (N, 3) as rows (3, N), on which further arithmetic is several times quicker."""
    matrix = matrix.astype(np.float32 if points.dtype == np.float32 else np.float64)
    rows = matrix[:3, :3] @ points.T
    rows += matrix[:3, 3:]
    return rows


def scale_of(matrix: np.ndarray) -> float:
    """The mean factor by which lengths grow."""
    return float(np.cbrt(abs(np.linalg.det(matrix[:3, :3]))))


def nearest_rotation(linear: np.ndarray) -> np.ndarray:
    """The rotation (3, 3) closest to a linear map (3, 3)."""
    left, _, right = np.linalg.svd(linear)
    return (left * [1, 1, np.sign(np.linalg.det(left @ right))]) @ right


def turn_of(matrix: np.ndarray) -> float:
    """The angle in degrees of the rotation nearest to a map (4, 4)."""
    return float(np.degrees(Rotation.from_matrix(nearest_rotation(matrix[:3, :3])).magnitude()))


def quarter_turned(frame: np.ndarray, like: np.ndarray) -> np.ndarray:
    """A rigid pose (4, 4) with its axes exchanged and reversed so as to be the nearest to those of `like`."""
    turns = frame[:3, :3] @ _QUARTER_TURNS
    return compose(turns[np.einsum("nij,ij->n", turns, like[:3, :3]).argmax()], frame[:3, 3])


def rotation(vector: np.ndarray) -> np.ndarray:
    """The rotation (3, 3) about `vector` by its length in radians."""
    return Rotation.from_rotvec(vector).as_matrix()


def fit_similarity(source: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The rotation, uniform scale and shift that take points `source` (N, 3) closest to `target` (N, 3)."""
    weights = np.full(len(source), 1 / len(source)) if weights is None else weights / weights.sum()
    source_centre, target_centre = weights @ source, weights @ target
    centred = source - source_centre
    covariance = ((target - target_centre).T * weights) @ centred
    turn = nearest_rotation(covariance)
    linear = turn * np.sum(turn * covariance) / (weights @ np.sum(centred**2, axis=1))
    return compose(linear, target_centre - linear @ source_centre)


def fit_rigid(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`fit_similarity` without the scale."""
    turn = nearest_rotation(fit_similarity(source, target)[:3, :3])
    return compose(turn, target.mean(axis=0) - turn @ source.mean(axis=0))


def fit_affine(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The affine map that takes points `source` (N, 3) closest to `target` (N, 3)."""
    source_centre, target_centre = source.mean(axis=0, dtype=float), target.mean(axis=0, dtype=float)
    linear = np.linalg.lstsq(source - source_centre, target - target_centre, rcond=None)[0].T
    return compose(linear, target_centre - linear @ source_centre)
