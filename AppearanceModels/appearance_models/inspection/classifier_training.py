"""Learning, from simulated errors and the prior's modes, where the boundary really is."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
from scipy.special import expit

from ..learning.network import Network, calibrated, train_network
from ..runtime.executors import map_steps
from ..runtime.progress import Steps, finish
from .features import BoundaryFeatures
from .likelihood import ProfileLikelihood
from .simulated_errors import ErrorExamples

MOST_EXAMPLES = 60_000
_HIDDEN = (96, 64)
_EPOCHS = 12
_FEWEST_STEPS, _LARGEST_BATCH = 300, 1536
_MOST_SUBJECTS = 12  # That give the likelihood their modes.
_HELD_OUT = 5  # Each network is calibrated on one in this many subjects, which it does not learn from.


def train_classifier(
    examples: Sequence[ErrorExamples],
    described: BoundaryFeatures,
    likelihood_of: Callable[[Sequence[int]], ProfileLikelihood],
    seed: int,
    executor: Executor | None,
) -> Steps[tuple[ProfileLikelihood, tuple[Network, ...]]]:
    """A subject's examples are seen through the other subjects' modes only, as a new scan will be."""
    givers = range(0, len(examples), -(-len(examples) // _MOST_SUBJECTS))
    likelihood, tables = likelihood_of(givers), []
    for index, each in enumerate(examples):
        others, own = [giver for giver in givers if giver != index], each.first(MOST_EXAMPLES // len(examples))
        seen_through = likelihood_of(others) if 0 < len(others) < len(givers) else likelihood
        evidence = np.rint(seen_through.evidence(described, own.features, own.places).clip(-127, 127)).astype(np.int8)
        tables.append((np.hstack([own.features, evidence]), own.offsets))
    learning = partial(_network, tables, np.array(described.levels, np.float32), seed)
    return likelihood, tuple((yield from map_steps(learning, range(2), "Learning the errors", executor)))


def _network(tables: Sequence[tuple[np.ndarray, np.ndarray]], levels: np.ndarray, seed: int, fold: int) -> Network:
    def stacked(subjects: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        inputs, offsets = (np.concatenate([tables[each][column] for each in subjects]) for column in (0, 1))
        return inputs, expit(3 * (offsets.astype(np.float32)[:, None] - levels))

    held = range(fold, len(tables), _HELD_OUT) or range(len(tables))
    inputs, targets = stacked([each for each in range(len(tables)) if each not in held] or held)
    batch = min(_EPOCHS * len(inputs) // _FEWEST_STEPS + 1, _LARGEST_BATCH)
    network = finish(train_network(inputs, targets, _HIDDEN, _EPOCHS * len(inputs), seed + fold, "", batch))
    return calibrated(network, *stacked(held))
