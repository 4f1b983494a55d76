"""How reliably each detector finds its own place in the training scans (section 3.2 of the paper)."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from .. import tuned
from ..cohort.case import Case
from ..imaging.affine import compose, fit_similarity, rotation
from ..imaging.pyramid import Pyramid
from ..imaging.warp import Warp
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .detectors import CANDIDATES, Detectors, Level

_HEAT, _HEAT_POINTS = 4, 150  # Scans and points that decide which size and level each neighbourhood keeps.
_SCANS = 8  # Scans that rank what is kept.
_HEAT_MARGIN, _MARGIN = 2, 5  # Samples round the structures in which look-alikes count.
_UNSEEN_ERROR = 0.7  # Samples of error that a single case does not show.
_MISS = 2.5  # A peak this many samples from the true place belongs to something else.
_TILT, _ZOOM = np.radians(6), 0.04  # The standard deviation of the pose error that detectors are tried under.

Pyramids = Callable[[int | None], tuple[Level, ...]]
"""The mean image without the example of an index, so that no scan is searched with its own patches."""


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

    def ordered(self) -> "Ranking":
        return self[np.lexsort((self.errors, self.ranks))]


@dataclass(frozen=True, eq=False)
class _Exercise:
    case: Case
    warp: Warp
    pyramid: tuple[Level, ...]
    disturbance: np.ndarray  # (3, 3) of the pose
    share: float  # of the right peak's correlation that another person's scan would keep


def rank_detectors(
    pyramid: Pyramids, points: np.ndarray, examples: Sequence[tuple[Case, Warp]], seed: int, executor: Executor | None
) -> Steps[Ranking]:
    """The best detector at each of the points (P, 3), ordered by mean rank and then by mean error."""
    random, everywhere = np.random.default_rng(seed), Detectors.everywhere(pyramid(None), points)
    chosen = np.resize(random.permutation(len(examples)), np.clip(len(examples), 2, _SCANS))
    trials = _trials(pyramid, examples, chosen.tolist(), random)
    kinds = np.arange(len(everywhere)).reshape(len(points), -1)
    tried = np.sort(random.permutation(len(points))[:_HEAT_POINTS])
    heating = partial(_measure, everywhere[kinds[tried].ravel()], _HEAT_MARGIN)
    heat = yield from map_steps(heating, trials[:_HEAT], "Trying detectors", executor)
    ranks, errors, _ = np.mean(heat, axis=0).reshape(3, len(tried), -1)
    best = np.lexsort((errors, ranks))[:, 0][KDTree(points[tried]).query(points)[1]]
    ranking = yield from _measured(everywhere[kinds[np.arange(len(points)), best]], trials, executor)
    errors = np.hypot(ranking.errors, _UNSEEN_ERROR * ranking.detectors.spacings / len(examples))
    return replace(ranking, errors=errors).ordered()


def rerank_detectors(
    earlier: Ranking,
    pyramid: Pyramids,
    examples: Sequence[tuple[Case, Warp]],
    new: Sequence[int],
    executor: Executor | None,
) -> Steps[Ranking]:
    """The same detectors cut from another mean image, with the `new` examples in their means."""
    trials = _trials(pyramid, examples, new[:_SCANS], np.random.default_rng(len(examples)))
    latest = yield from _measured(replace(earlier.detectors, pyramid=pyramid(None)), trials, executor)
    share = len(trials) / (len(trials) + min(len(examples) - len(new), _SCANS))
    latest = replace(latest, scores=np.where(latest.scores > 0, latest.scores, earlier.scores))
    means = (
        (1 - share) * getattr(earlier, each.name) + share * getattr(latest, each.name) for each in fields(Ranking)[1:]
    )
    return Ranking(latest.detectors, *means).ordered()


def _trials(
    pyramid: Pyramids, examples: Sequence[tuple[Case, Warp]], chosen: Sequence[int], random: np.random.Generator
) -> list[_Exercise]:
    share = tuned.OWN_SCAN if len(examples) == 1 else 1
    turns = (rotation(random.normal(0, _TILT, 3)) * np.exp(random.normal(0, _ZOOM)) for _ in chosen)
    return [_Exercise(*examples[index], pyramid(index), turn, share) for index, turn in zip(chosen, turns, strict=True)]


def _measured(detectors: Detectors, trials: Sequence[_Exercise], executor: Executor | None) -> Steps[Ranking]:
    measuring = map_steps(partial(_measure, detectors, _MARGIN), trials, "Ranking detectors", executor)
    measures = np.array((yield from measuring))
    ranks, errors, scores = measures.mean(axis=0)
    scores = scores / np.maximum((measures[:, 2] > 0).mean(axis=0), 1e-9)
    return Ranking(detectors, ranks, errors, scores, (measures[:, 0] == 1).mean(axis=0))


def _measure(detectors: Detectors, margin: float, trial: _Exercise) -> np.ndarray:
    """Rank, error and score (3, N) of each detector in one scan."""
    truth, centre = trial.warp(detectors.points), detectors.points.mean(axis=0)
    pose = fit_similarity(detectors.points, truth) @ compose(trial.disturbance, centre - trial.disturbance @ centre)
    scan = Pyramid.of(trial.case.load()[0])
    candidates = replace(detectors, pyramid=trial.pyramid).candidates_near(scan, pose, margin)
    distances = candidates.distances(truth)
    nearest, errors = distances.argmin(axis=1), distances.min(axis=1)
    limits = _MISS * detectors.spacings
    scores = trial.share * candidates.scores[np.arange(len(detectors)), nearest]
    ranks = np.maximum(np.sum(candidates.scores >= scores[:, None], axis=1), 1)
    return np.where(
        errors < limits, [ranks, errors, scores], [np.full_like(limits, CANDIDATES + 1), limits, 0 * limits]
    )
