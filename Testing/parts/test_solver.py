import itertools

import numpy as np
import pytest

from appearance_models.parts.graph import arcs_of, spread_choice, two_parent_graph
from appearance_models.parts.solver import best_assignment


@pytest.mark.parametrize("seed", range(25))
def test_the_solver_agrees_with_brute_force(seed):
    random = np.random.default_rng(seed)
    parts, candidates = random.integers(3, 8), 3
    links = two_parent_graph(random.normal(size=(parts, 3)))
    unary = np.where(random.uniform(size=(parts, candidates)) < [0, 0.2, 0.2], -np.inf, random.normal(size=(parts, 3)))
    pairwise = {arc: random.normal(size=(candidates, candidates)) for arc in arcs_of(links)}

    def total(choice):
        return unary[range(parts), choice].sum() + sum(
            table[choice[a], choice[b]] for (a, b), table in pairwise.items()
        )

    best = max(itertools.product(range(candidates), repeat=parts), key=total)
    assert tuple(best_assignment(links, unary, pairwise)) == best


def test_the_graph_starts_at_the_closest_pair_and_hangs_each_part_on_an_arc():
    points = np.random.default_rng(1).normal(size=(12, 3))
    links = two_parent_graph(points).tolist()
    closest = min(
        itertools.combinations(range(12), 2), key=lambda pair: np.linalg.norm(points[pair[0]] - points[pair[1]])
    )
    arcs = {frozenset(closest)}
    for part, *parents in links:
        assert frozenset(parents) in arcs
        arcs |= {frozenset((part, parent)) for parent in parents}
    assert len(arcs) == 2 * 12 - 3
    assert set().union(*arcs) == set(range(12))


def test_parts_are_chosen_in_order_and_apart():
    points = np.array([[0.0, 0, 0], [1, 0, 0], [5, 0, 0], [5, 2, 0], [0, 9, 0], [30, 0, 0]])
    assert spread_choice(points, 3, 3.0).tolist() == [0, 2, 4]
    assert spread_choice(points, 9, 20.0).tolist() == [0, 5]
