"""The exact maximum of equation 2 on a two-parent graph, in O(N M^3)."""

from collections.abc import Mapping

import numpy as np


def best_assignment(links: np.ndarray, unary: np.ndarray, pairwise: Mapping[tuple[int, int], np.ndarray]) -> np.ndarray:
    """The candidate (N,) of each part that maximises the sum of `unary` (N, M) and `pairwise` (M, M) log probabilities.

    `links` and the keys of `pairwise` are as `graph.two_parent_graph` and `graph.arcs_of` give them.
    """
    tables = dict(pairwise)
    best = {}
    for part, first, second in links[::-1].tolist():
        totals = tables[first, part][:, None] + tables[second, part] + unary[part]
        best[part] = totals.argmax(axis=2)
        tables[first, second] = tables[first, second] + totals.max(axis=2)

    choice = np.zeros(len(unary), int)
    _, first, second = links[0].tolist()
    root = tables[first, second] + unary[first][:, None] + unary[second]
    choice[first], choice[second] = np.unravel_index(root.argmax(), root.shape)
    for part, first, second in links.tolist():
        choice[part] = best[part][choice[first], choice[second]]
    return choice
