"""Fuzzy c-means with missing data, which starts EM (section 2.2).

The fuzzifier is 1.5. In ten dimensions the usual 2 draws distinct centres together, and EM cannot part them again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .samples import Samples

_SUBSET = 800  # The centres are only a start, so they are found from this many samples.
_SEED_TRIALS = 8
_TOLERANCE = 1e-2
_MAX_ITERATIONS = 30


@dataclass(frozen=True, eq=False)
class FuzzyPartition:
    """Centres (K, M) on the scale of `Samples.values`, and memberships (K, N)."""

    centres: np.ndarray
    memberships: np.ndarray


def fuzzy_partitions(samples: Samples, counts: Sequence[int], rng: np.random.Generator) -> list[FuzzyPartition]:
    """One partition for each number of clusters. They are iterated together, from random centres that lie apart."""
    terms = _distance_terms(samples)
    subset = rng.permutation(samples.count)[:_SUBSET]
    values, valid, few_terms = samples.values.T[subset], samples.valid[subset].astype(np.float32), terms[:, subset]
    seeds = _spread_centres(values, few_terms, max(counts), rng)
    centres = np.concatenate([seeds[:count] for count in counts])
    owners = np.repeat(np.eye(len(counts), dtype=np.float32), counts, axis=0)
    for _ in range(_MAX_ITERATIONS):
        weights = _memberships(centres, few_terms, owners)
        weights *= np.sqrt(weights)
        before, centres = centres, weights @ values / (weights @ valid + 1e-20)
        if abs(centres - before).max() < _TOLERANCE:
            break
    cuts = np.cumsum(counts)[:-1]
    memberships = np.split(_memberships(centres, terms, owners), cuts)
    return [FuzzyPartition(*pair) for pair in zip(np.split(centres, cuts), memberships, strict=True)]


def _distance_terms(samples: Samples) -> np.ndarray:
    """Rows (2M + 1, N) that make squared distances over the valid values, times M / M_i, one matrix product."""
    terms = np.vstack([samples.valid.T, samples.values, np.sum(samples.values**2, axis=0)])
    return terms / samples.valid.mean(axis=1, dtype=np.float32)


def _squared_distances(centres: np.ndarray, terms: np.ndarray) -> np.ndarray:
    return abs(np.hstack([centres**2, -2 * centres, np.ones_like(centres[:, :1])]) @ terms) + 1e-4


def _memberships(centres: np.ndarray, terms: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """`owners` (K, partitions) says which partition each centre belongs to."""
    closeness = 1 / _squared_distances(centres, terms) ** 2
    closeness *= owners @ (1 / (owners.T @ closeness))
    return closeness


def _spread_centres(values: np.ndarray, terms: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: each centre is the best of a few samples drawn far from the earlier ones."""
    chosen, nearest = [], np.full(len(values), 1e12)
    for _ in range(count):
        trials = np.searchsorted(np.cumsum(nearest), rng.random(_SEED_TRIALS) * nearest.sum())
        outcomes = np.minimum(nearest, _squared_distances(values[trials], terms))
        best = outcomes.sum(axis=1).argmin()
        chosen.append(trials[best])
        nearest = outcomes[best]
    return values[chosen]
