"""How reliably each detector finds its own place in the training scans (section 3.2 of the paper)."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..cohort.case import Case
from ..imaging.affine import compose, fit_similarity, rotation
from ..imaging.pyramid import Pyramid
from ..imaging.warp import Warp
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .detectors import CANDIDATES, SIZES, Detectors, Level

_HEAT = 4  # Scans that decide which size and level each point keeps.
_SCANS = 20  # Scans that rank what is kept.
_MISS = 2.5  # A peak this many samples from the true place belongs to something else.
_TILT, _ZOOM = np.radians(6), 0.04  # The standard deviation of the pose error that detectors are tried under.


@dataclass(frozen=True, eq=False)
class Ranking:
    """Detectors, best first, with their means over the training scans (N,)."""

    detectors: Detectors
    ranks: np.ndarray  # of the peak nearest to the true place; 1 is best
    errors: np.ndarray  # that peak's distance in millimetres, equation 1
    scores: np.ndarray  # that peak's correlation
    successes: np.ndarray  # share of the scans in which the best peak was the right one

    def __getitem__(self, chosen: np.ndarray) -> "Ranking":
        return Ranking(
            self.detectors[chosen], self.ranks[chosen], self.errors[chosen], self.scores[chosen], self.successes[chosen]
        )


def rank_detectors(
    pyramid: tuple[Level, ...],
    points: np.ndarray,
    examples: Sequence[tuple[Case, Warp]],
    seed: int,
    executor: Executor | None,
) -> Steps[Ranking]:
    """The best detector at each of the points (P, 3), ordered by mean rank and then by mean error."""
    random = np.random.default_rng(seed)
    trials = [
        (*examples[index], compose(rotation(random.normal(0, _TILT, 3)) * np.exp(random.normal(0, _ZOOM)), np.zeros(3)))
        for index in random.permutation(len(examples))[:_SCANS]
    ]
    detectors = Detectors.everywhere(pyramid, points)
    heat = yield from map_steps(partial(_measure, detectors), trials[:_HEAT], "Trying detectors", executor)
    order = _order(np.mean(heat, axis=0))
    kept = order[np.unique(order // (len(pyramid) * len(SIZES)), return_index=True)[1]]
    final = yield from map_steps(partial(_measure, detectors[kept]), trials[_HEAT:], "Ranking detectors", executor)
    measures = np.array([each[:, kept] for each in heat] + final)
    ranks, errors, scores = measures.mean(axis=0)
    scores = scores / np.maximum((measures[:, 2] > 0).mean(axis=0), 1e-9)
    return Ranking(detectors[kept], ranks, errors, scores, (measures[:, 0] == 1).mean(axis=0))[_order([ranks, errors])]


def _order(measures: np.ndarray | Sequence[np.ndarray]) -> np.ndarray:
    return np.lexsort((measures[1], measures[0]))


def _measure(detectors: Detectors, trial: tuple[Case, Warp, np.ndarray]) -> np.ndarray:
    """Rank, error and score (3, N) of each detector in one scan."""
    case, warp, disturbance = trial
    truth = warp(detectors.points)
    pose = fit_similarity(detectors.points, truth)
    candidates = detectors.candidates_near(Pyramid.of(case.load()[0]), pose, disturbance)
    distances = candidates.distances(truth)
    nearest, errors = distances.argmin(axis=1), distances.min(axis=1)
    limits = _MISS * detectors.spacings
    scores = candidates.scores[np.arange(len(detectors)), nearest]
    return np.where(
        errors < limits, [nearest + 1, errors, scores], [np.full_like(limits, CANDIDATES + 1), limits, 0 * limits]
    )
