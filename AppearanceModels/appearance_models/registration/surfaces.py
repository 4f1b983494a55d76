"""Coarse-to-fine, non-rigid registration of a surface to the reference shape (section 2.5).

Closest points pull both ways. The map is first a similarity, then affine, then ever more local.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ..imaging.affine import compose, fit_affine, fit_similarity, transform
from ..imaging.surface import Surface

_LEVELS = ((0, 6), (16, 5), (64, 5))  # Control points and iterations. With none, the map is affine.
_POSE_POINTS, _SHAPE_POINTS = 250, 1000
_NORMAL_WEIGHT = 0.15  # In radii. It keeps the two faces of a thin structure apart.
_STIFFNESS = 2e-3
_HEADER_TRUST = 0.8  # Another pose must cost less than this share of the header's own.


@dataclass(frozen=True, eq=False)
class Shape:
    """A surface and the brightness (V,) just outside it, which tells the poses of a symmetric shape apart."""

    surface: Surface
    tone: np.ndarray


@dataclass(frozen=True, eq=False)
class Correspondence:
    """The closest reference vertex to each vertex (V,), and the closest vertex to each reference vertex (R,)."""

    to_reference: np.ndarray
    from_reference: np.ndarray


def correspondence(shape: Shape, reference: Shape) -> Correspondence:
    """Closest points after `registered`."""
    own, target = _oriented(registered(shape, reference), reference), _oriented(reference.surface, reference)
    return Correspondence(*(each.astype(np.int32) for each in (_closest(own, target), _closest(target, own))))


def registered(shape: Shape, reference: Shape) -> Surface:
    """The surface of `shape`, deformed onto the reference from any pose, mirrored ones included."""
    posed = shape.surface.moved(_pose(shape, reference))
    target = _oriented(reference.surface, reference)[_subset(reference.surface, _SHAPE_POINTS)]
    chosen, tree, radius = _subset(posed, _SHAPE_POINTS), KDTree(target), _radius(reference.surface)
    points, moved = (posed.vertices - reference.surface.centre) / radius, posed
    for count, iterations in _LEVELS:
        basis = _basis(points, count)
        penalty = np.diag([1e-4] * 4 + [_STIFFNESS] * (basis.shape[1] - 4))
        own = _oriented(moved, reference)[chosen]
        for _ in range(iterations):
            sources, targets = _pairs(own, target, tree)
            rows, wanted = basis[chosen[sources]], target[targets, :3] - points[chosen[sources]]
            coefficients = np.linalg.solve(rows.T @ rows / len(rows) + penalty, rows.T @ wanted / len(rows))
            own[:, :3] = points[chosen] + basis[chosen] @ coefficients
        points = points + basis @ coefficients
        moved = posed.with_vertices(points * radius + reference.surface.centre)
    return moved


def _pose(shape: Shape, reference: Shape) -> np.ndarray:
    """The best similarity from the header's own pose and from each way of matching the principal axes."""
    scale = _radius(reference.surface) / _radius(shape.surface)
    own_axes, axes = _principal_axes(shape.surface), _principal_axes(reference.surface)
    turns = [np.eye(3)] + [(axes * signs) @ own_axes.T for signs in itertools.product((1, -1), repeat=3)]
    chosen, theirs = _subset(shape.surface, _POSE_POINTS), _subset(reference.surface, 2 * _POSE_POINTS)
    points, target = shape.surface.vertices[chosen], reference.surface.vertices[theirs]
    tree, matrices, costs = KDTree(target), [], []
    for turn in turns:
        matrix = compose(scale * turn, reference.surface.centre - scale * turn @ shape.surface.centre)
        for _ in range(5):
            moved = transform(matrix, points)
            sources, targets = _pairs(moved, target, tree)
            matrix = fit_similarity(moved[sources], target[targets]) @ matrix
        stretched = transform(fit_affine(moved[sources], target[targets]), moved[sources])
        misfit = np.linalg.norm(stretched - target[targets], axis=1).mean()
        tones = np.mean(shape.tone[chosen[sources]] * reference.tone[theirs[targets]])
        matrices.append(matrix)
        costs.append(misfit * (3 - tones))
    costs[0] *= _HEADER_TRUST
    return matrices[int(np.argmin(costs))]


def _pairs(own: np.ndarray, target: np.ndarray, tree: KDTree) -> tuple[np.ndarray, np.ndarray]:
    """Indices into `own` and `target` of each point of either with its closest in the other."""
    return (
        np.concatenate([np.arange(len(own)), _closest(target, own)]),
        np.concatenate([tree.query(own)[1], np.arange(len(target))]),
    )


def _closest(points: np.ndarray, among: np.ndarray) -> np.ndarray:
    return KDTree(among, balanced_tree=False).query(points)[1]


def _basis(points: np.ndarray, count: int) -> np.ndarray:
    """Affine terms, and `count` Gaussians on points that lie far apart, as columns (V, 4 + count)."""
    nearest, squares = np.sum(points**2, axis=1), np.empty((count, len(points)))
    for index in range(count):
        squares[index] = cdist(points[nearest.argmax(), None], points, "sqeuclidean")[0]
        nearest = np.minimum(nearest, squares[index]) if index else squares[0]
    return np.column_stack([np.ones(len(points)), points, np.exp(-0.5 * squares.T / max(nearest.max(), 1e-6))])


def _oriented(surface: Surface, reference: Shape) -> np.ndarray:
    """Positions in radii from the reference's centre, and weighted normals (V, 6)."""
    positions = (surface.vertices - reference.surface.centre) / _radius(reference.surface)
    return np.hstack([positions, _NORMAL_WEIGHT * surface.normals])


def _subset(surface: Surface, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(surface.vertices))[:count]


def _moments(surface: Surface) -> np.ndarray:
    return np.cov(surface.vertices.T, aweights=surface.areas, bias=True)


def _radius(surface: Surface) -> float:
    return float(np.sqrt(np.trace(_moments(surface))))


def _principal_axes(surface: Surface) -> np.ndarray:
    return np.linalg.eigh(_moments(surface))[1]
