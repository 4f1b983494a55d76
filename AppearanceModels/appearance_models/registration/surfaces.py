"""Coarse-to-fine, non-rigid registration of a surface to a reference shape.

Closest points pull both ways. The map is first a similarity, then affine, then ever more local.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from .. import tuned
from ..imaging.affine import fit_affine, fit_similarity, transform
from ..imaging.surface import Surface
from .closest_points import ClosestPoints, starting_poses

_LEVELS = ((0, 6), (16, 5), (64, 5))  # Control points and iterations. With none, the map is affine.
_POSE_POINTS, _SHAPE_POINTS = 250, 1000
_NORMAL_WEIGHT = 0.15  # In radii. It keeps the two faces of a thin structure apart.


@dataclass(frozen=True, eq=False)
class ShadedSurface:
    """A surface and the brightness (V,) just outside it, which tells the poses of a symmetric shape apart."""

    surface: Surface
    brightness: np.ndarray


@dataclass(frozen=True, eq=False)
class ClosestVertices:
    """The closest reference vertex to each vertex (V,), and the closest vertex to each reference vertex (R,)."""

    to_reference: np.ndarray
    from_reference: np.ndarray


def correspondence(shape: ShadedSurface, reference: ShadedSurface) -> ClosestVertices:
    """Closest points after `registered`."""
    own, target = _oriented(registered(shape, reference), reference), _oriented(reference.surface, reference)
    return ClosestVertices(*(each.astype(np.int32) for each in (_closest(own, target), _closest(target, own))))


def registered(shape: ShadedSurface, reference: ShadedSurface) -> Surface:
    """The surface of `shape`, deformed onto the reference from any pose, mirrored ones included."""
    posed = shape.surface.moved(_pose(shape, reference))
    target = _oriented(reference.surface, reference)[_subset(reference.surface, _SHAPE_POINTS)]
    chosen, radius = _subset(posed, _SHAPE_POINTS), _radius(reference.surface)
    points, moved = (posed.vertices - reference.surface.centre) / radius, posed
    for count, iterations in _LEVELS:
        basis = _basis(points, count)
        penalty = np.diag([1e-4] * 4 + [tuned.SURFACE_STIFFNESS] * (basis.shape[1] - 4))
        own = _oriented(moved, reference)[chosen]
        for _ in range(iterations):
            sources, targets, _ = ClosestPoints(own, target).pairs(np.eye(4))
            rows, wanted = basis[chosen[sources]], target[targets, :3] - points[chosen[sources]]
            coefficients = np.linalg.solve(rows.T @ rows / len(rows) + penalty, rows.T @ wanted / len(rows))
            own[:, :3] = points[chosen] + basis[chosen] @ coefficients
        points = points + basis @ coefficients
        moved = posed.with_vertices(points * radius + reference.surface.centre)
    return moved


def _pose(shape: ShadedSurface, reference: ShadedSurface) -> np.ndarray:
    """The best similarity from the header's own pose and from each way of matching the principal axes."""
    own, other = shape.surface, reference.surface
    chosen, theirs = _subset(own, _POSE_POINTS), _subset(other, 2 * _POSE_POINTS)
    clouds, matrices, costs = ClosestPoints(own.vertices[chosen], other.vertices[theirs]), [], []
    for start in starting_poses(own.vertices, other.vertices, np.eye(3), (own.areas, other.areas)):
        sources, targets, _ = clouds.pairs(pose := clouds.align(start, 4))
        moving, fixed = transform(pose, clouds.moving[sources]), clouds.fixed[targets]
        misfit = np.linalg.norm(transform(fit_affine(moving, fixed), moving) - fixed, axis=1).mean()
        likeness = np.mean(shape.brightness[chosen[sources]] * reference.brightness[theirs[targets]])
        matrices.append(fit_similarity(moving, fixed) @ pose)
        costs.append(misfit * (3 - likeness))
    costs[0] *= tuned.UNUSUAL_POSE_COST
    return matrices[int(np.argmin(costs))]


def _closest(points: np.ndarray, among: np.ndarray) -> np.ndarray:
    return KDTree(among, balanced_tree=False).query(points)[1]


def _basis(points: np.ndarray, count: int) -> np.ndarray:
    """Affine terms, and `count` Gaussians on points that lie far apart, as columns (V, 4 + count)."""
    nearest, squares = np.sum(points**2, axis=1), np.empty((count, len(points)))
    for index in range(count):
        squares[index] = cdist(points[nearest.argmax(), None], points, "sqeuclidean")[0]
        nearest = np.minimum(nearest, squares[index]) if index else squares[0]
    return np.column_stack([np.ones(len(points)), points, np.exp(-0.5 * squares.T / max(nearest.max(), 1e-6))])


def _oriented(surface: Surface, reference: ShadedSurface) -> np.ndarray:
    """Positions in radii from the reference's centre, and weighted normals (V, 6)."""
    positions = (surface.vertices - reference.surface.centre) / _radius(reference.surface)
    return np.hstack([positions, _NORMAL_WEIGHT * surface.normals])


def _subset(surface: Surface, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(surface.vertices))[:count]


def _radius(surface: Surface) -> float:
    return float(np.sqrt(np.trace(np.cov(surface.vertices.T, aweights=surface.areas, bias=True))))
