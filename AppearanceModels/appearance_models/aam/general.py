"""What any anatomy may do, which stands in for the training cases that a small cohort lacks.

It is a Gaussian process of smooth fields (Lüthi et al., 2018), cut down to its leading eigenfunctions. They move the
shape along each axis, and shade the texture.
"""

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from .. import tuned
from ..imaging.grid import Grid
from ..imaging.volume import Volume

_MOST_POINTS = 400


def share_left(case_count: int) -> float:
    """The share of the general variance that so many cases leave unexplained: 1 for a single case."""
    return tuned.GENERAL_CASES / (tuned.GENERAL_CASES + case_count - 1)


def smooth_fields(points: np.ndarray, lattice: Grid) -> Volume:
    """Fields (X, Y, Z, k) on the lattice, broadest first. At the points (P, 3), their squares add up to about 1."""
    points = points[np.random.default_rng(0).permutation(len(points))[:_MOST_POINTS]]
    radius, count = np.linalg.norm(points.std(axis=0)) + 1e-6, min(tuned.GENERAL_FIELDS, len(points) - 1)

    def kernel(places: np.ndarray) -> np.ndarray:
        squares = cdist(places, points, "sqeuclidean") / radius**2
        return np.sum([weight * np.exp(-0.5 * squares / width**2) for width, weight in tuned.GENERAL_KERNEL], axis=0)

    own, anywhere = kernel(points), kernel(lattice.points().reshape(-1, 3))
    means = own.mean(axis=0)  # The pose takes any constant, so the fields have none.
    centred = own - means - means[:, None] + means.mean()
    values, vectors = eigh(centred, subset_by_index=(len(points) - count, len(points) - 1))
    vectors = vectors * np.sign(vectors[0])
    fields = (anywhere - means) @ (vectors / np.sqrt(values * values.sum() / len(points)))[:, ::-1]
    return Volume(fields.reshape(*lattice.shape, count).astype(np.float32), lattice)
