"""Merging the modes of different subjects (section 2.5).

`modes` is always all subjects' mixtures stacked, and `owners` (T,) the subject that each of those modes came from.
"""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse import csgraph

from .. import tuned
from .mixture import Mixture


def jaccard_indices(modes: Mixture) -> np.ndarray:
    """Intersection over union (T, T) of the bands mean ± standard deviation along the profile."""
    lows, highs = (modes.means - modes.deviations).T, (modes.means + modes.deviations).T
    shared = sum(
        np.maximum(np.minimum.outer(high, high) - np.maximum.outer(low, low), 0)
        for low, high in zip(lows, highs, strict=True)
    )
    areas = (highs - lows).sum(axis=0)
    return shared / (np.add.outer(areas, areas) - shared)


def strongest_arcs(modes: Mixture, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ends (A, 2) and Jaccard indices (A,) of a maximum spanning forest, strongest first.

    At any threshold its arcs connect the same modes as all arcs between different subjects do.
    """
    lengths = np.where(owners[:, None] < owners, 2 - jaccard_indices(modes), 0)
    forest = sparse.coo_array(csgraph.minimum_spanning_tree(lengths))
    order = np.argsort(forest.data, kind="stable")
    return np.column_stack([forest.row, forest.col])[order], 2 - forest.data[order]


def average_arcs(modes: Mixture, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `strongest_arcs`, but an arc joins two groups, and its strength is the mean index between their modes.

    So one mode that lies between two groups cannot chain them together. Modes of one subject count as not overlapping.
    """
    if owners[0] == owners[-1]:
        return np.empty((0, 2), int), np.empty(0)
    distances = np.where(owners[:, None] == owners, 1, 1 - jaccard_indices(modes)).clip(0, 1)
    tree = hierarchy.linkage(distances[np.triu_indices(len(owners), 1)], "average")
    members = list(range(len(owners)))  # One mode of each of the tree's nodes.
    for first in tree[:, 0].astype(int):
        members.append(members[first])
    return np.array(members)[tree[:, :2].astype(int)], (1 - tree[:, 2]).clip(0, 1)


def leaders(ends: np.ndarray, identities: np.ndarray) -> np.ndarray:
    """For each mode (T,), the lowest identity among the modes that the arcs `ends` (A, 2) connect it to."""
    graph = sparse.coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(identities),) * 2)
    count, groups = csgraph.connected_components(graph, directed=False)
    lowest = np.full(count, len(identities))
    np.minimum.at(lowest, groups, identities)
    return lowest[groups]


def lasting_identities(modes: Mixture, owners: np.ndarray) -> np.ndarray:
    """Numbers (T,) for the modes such that, as J falls, the highest always goes first, into a heavier mode."""
    heads, absorbed = np.arange(len(owners)), []
    for ends in strongest_arcs(modes, owners)[0]:
        lighter, heavier = sorted(heads[ends], key=lambda head: modes.weights[head])
        heads[heads == lighter] = heavier
        absorbed.append(lighter)
    survivors = sorted(np.unique(heads), key=lambda head: -modes.weights[head])
    return np.argsort(survivors + absorbed[::-1])


def identities_by_share(modes: Mixture, owners: np.ndarray) -> np.ndarray:
    """Numbers (T,) for the modes: the heads of an untuned prior's groups by weight, then those they absorb."""
    heads, weights, (ends, strengths) = np.arange(len(owners)), modes.weights.copy(), average_arcs(modes, owners)
    for pair in ends[strengths >= tuned.UNTUNED_J]:
        lighter, heavier = sorted(heads[pair], key=lambda head: weights[head])
        heads[heads == lighter] = heavier
        weights[heavier] += weights[lighter]
    return np.argsort(np.lexsort([-weights, heads != np.arange(len(owners))]))


def merged(modes: Mixture, groups: np.ndarray) -> Mixture:
    """The mean and covariance of each group's pooled profiles, every subject weighing the same however finely meshed.

    `groups` (T,) is the equivalence table: the index of the merged mode that each mode goes into.
    """
    shares = (groups == np.arange(groups.max() + 1)[:, None]) * modes.weights
    weights = shares.sum(axis=1)
    shares /= weights[:, None]
    means = shares @ modes.means
    apart = modes.means - means[groups]
    covariances = np.tensordot(shares, modes.covariances + apart[:, :, None] * apart[:, None], 1)
    return Mixture(weights / weights.sum(), means, covariances)
