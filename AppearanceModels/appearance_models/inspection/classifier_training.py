"""Small networks that learn, from rehearsed errors and the prior's modes, where the boundary really is."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..learning.network import Network, sigmoid, train_network
from ..prior.subject import Subject
from ..runtime.executors import map_steps
from ..runtime.progress import Steps, finish
from .likelihood import Atlas

LEVELS = np.array([-14, -10, -7, -5, -3, -1.5, -0.5, 0.5, 1.5, 3, 5, 7, 10, 14])  # In natural steps.
TOLERANCE = 3  # A boundary that is more natural steps than this from the true one is wrong.
_HIDDEN = (96, 64)
MOST_EXAMPLES = 160_000
_EPOCHS = 8
_FEWEST_STEPS, _LARGEST_BATCH = 300, 1536
_ATLAS_SUBJECTS = 12
_HELD_OUT = 5  # Each network is calibrated on one in this many subjects, which it does not learn from.


@dataclass(frozen=True, eq=False)
class Inspector:
    """Each network gives the log odds that the true boundary lies beyond each of `LEVELS`."""

    atlas: Atlas
    networks: tuple[Network, ...]

    def beyond(self, cues: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Probabilities (V, levels) for cues (V, F) at reference vertices (V,). They fall from level to level."""
        inputs = np.hstack([cues, self.atlas.evidence(cues, places)])
        return np.sort(sigmoid(np.mean([network.logits(inputs) for network in self.networks], axis=0)))[:, ::-1]


@dataclass(frozen=True, eq=False)
class _Lesson:
    """One subject's examples: inputs (N, F) as signed bytes, and true offsets (N,) in natural steps."""

    inputs: np.ndarray
    offsets: np.ndarray


def train_inspector(
    subjects: Sequence[Subject], atlas_of: Callable[[Sequence[Subject]], Atlas], seed: int, executor: Executor | None
) -> Steps[Inspector]:
    """A subject's examples are seen through the other subjects' modes only, as a new scan will be."""
    mapped = list(subjects[:: -(-len(subjects) // _ATLAS_SUBJECTS)])
    atlas, lessons = atlas_of(mapped), []
    for subject in subjects:
        others = [other for other in mapped if other is not subject]
        lessons.append(_lesson(subject, atlas_of(others) if 0 < len(others) < len(mapped) else atlas, len(subjects)))
    folds = [(lessons, fold) for fold in range(2)]
    networks = yield from map_steps(partial(_calibrated_network, seed=seed), folds, "Training the inspector", executor)
    return Inspector(atlas, tuple(networks))


def _lesson(subject: Subject, atlas: Atlas, subject_count: int) -> _Lesson:
    rehearsal = subject.rehearsal.first(MOST_EXAMPLES // subject_count)
    evidence = np.rint(atlas.evidence(rehearsal.cues, rehearsal.places).clip(-127, 127)).astype(np.int8)
    return _Lesson(np.hstack([rehearsal.cues, evidence]), rehearsal.offsets)


def _calibrated_network(task: tuple[Sequence[_Lesson], int], seed: int) -> Network:
    lessons, fold = task
    held = list(lessons[fold::_HELD_OUT]) or list(lessons)
    inputs, targets = _examples([lesson for lesson in lessons if lesson not in held] or held)
    shown = _EPOCHS * len(inputs)
    batch = min(shown // _FEWEST_STEPS + 1, _LARGEST_BATCH)
    network = finish(train_network(inputs, targets, _HIDDEN, shown, seed + fold, "", batch))
    inputs, targets = _examples(held)
    logits, slopes = network.logits(inputs), np.linspace(0.4, 1.2, 9, dtype=np.float32)
    slope = min(slopes, key=lambda slope: np.mean((sigmoid(slope * logits) - targets) ** 2))
    return Network(
        (*network.weights[:-1], slope * network.weights[-1]), (*network.biases[:-1], slope * network.biases[-1])
    )


def _examples(lessons: Sequence[_Lesson]) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.concatenate([lesson.offsets for lesson in lessons]).astype(np.float32)
    return np.vstack([lesson.inputs for lesson in lessons]), sigmoid(3 * (offsets[:, None] - LEVELS.astype(np.float32)))
