"""Which parts are chosen and how they are joined (sections 3.2 and 3.4 of the paper)."""

import numpy as np


def spread_choice(points: np.ndarray, count: int, spacing: float) -> np.ndarray:
    """Indices of up to `count` of the points (N, 3), taken in order, none within `spacing` of an earlier one."""
    chosen: list[int] = []
    free = np.ones(len(points), bool)
    while free.any() and len(chosen) < count:
        chosen.append(int(free.argmax()))
        free &= np.linalg.norm(points - points[chosen[-1]], axis=1) > spacing
    return np.array(chosen)


def two_parent_graph(points: np.ndarray) -> np.ndarray:
    """Rows (N - 2, 3) of a part and its two parents, in the order of linking. The first row's parents are the root arc.

    The paper links each part to its two nearest linked parts. Here the parents must be the two ends of an arc, since
    only then can the parts be eliminated one by one in O(M^3) each.
    """
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    arcs = [divmod(int(np.where(np.eye(len(points)), np.inf, distances).argmin()), len(points))]
    unlinked = [part for part in range(len(points)) if part not in arcs[0]]
    links = []
    while unlinked:
        sums = distances[unlinked][:, np.array(arcs)].sum(axis=2)
        row, column = divmod(int(sums.argmin()), len(arcs))
        part, (first, second) = unlinked.pop(row), arcs[column]
        links.append((part, first, second))
        arcs += [(first, part), (second, part)]
    return np.array(links)


def arcs_of(links: np.ndarray) -> list[tuple[int, int]]:
    """The 2N - 3 arcs of a two-parent graph, each from a parent to its child."""
    rows = links.tolist()
    return [(rows[0][1], rows[0][2])] + [(parent, part) for part, *parents in rows for parent in parents]
