"""Choosing J and beta: leave a subject out, displace its boundary, and measure how well the others find it again.

No scan is needed. A displaced boundary is a place on the two-sided profiles that the prior keeps of each subject.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TypeVar

import numpy as np

from .. import tuned
from ..errors import InputError
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .lines import blurred, candidate_profiles, filled
from .model import MultimodalPrior
from .scoring import ModeDensities, Scorer, local_means, local_terms, mode_scorer, pooled_scorer, vertex_scorer
from .search import smooth_shifts
from .subject import Subject
from .tuning_result import TuningResult, best_cell

P = TypeVar("P", bound=MultimodalPrior)

JS = np.linspace(0, 1, 11).round(1)
TUNING_BETAS = np.linspace(0, 2, 5)

_MOST_HELD_OUT = 12
_COUNTS = (1, 2, 3, 5, 10, 20, 50, 100)
_DISPLACEMENT_ROUNDS = 80  # Bumps of about a tenth of the structure's girth.


@dataclass(frozen=True, eq=False)
class DisplacedSubject:
    """A subject's boundary moved outwards by `offsets` (V,) samples, and the candidates' profiles (S, D, V) there."""

    subject: Subject
    offsets: np.ndarray
    profiles: np.ndarray

    @classmethod
    def of(cls, prior: MultimodalPrior, index: int) -> "DisplacedSubject":
        """By a smooth random field, as far as the kept profiles leave room to search."""
        subject, rng = prior.subjects[index], np.random.default_rng([prior.settings.seed, index])
        lines, middle = filled(subject.lines), subject.lines.shape[1] // 2
        farthest = min((middle - tuned.SEARCH_PROFILE) // 2, tuned.SEARCH_RANGE - 1)
        field = blurred(subject.surface, rng.standard_normal(len(lines)), _DISPLACEMENT_ROUNDS)
        offsets, half = farthest * np.tanh(field / np.sqrt(np.mean(field**2))), farthest + 1 + tuned.SEARCH_PROFILE
        places = np.clip(middle + offsets[:, None] + np.arange(-half, half + 1), 0, 2 * middle - 1e-6)
        before, after = (np.take_along_axis(lines, places.astype(int) + step, 1) for step in (0, 1))
        return cls(subject, offsets, candidate_profiles(before + (after - before) * (places % 1), prior.protocol.ct))

    @property
    def places(self) -> np.ndarray:
        return self.subject.correspondence.to_reference

    def error(self, scores: np.ndarray | None = None) -> float:
        """The mean distance in samples to the true boundary, after a search with these scores (S, V) or before any."""
        surface, seen = self.subject.surface, self.subject.seen
        shifts = 0 if scores is None else smooth_shifts(surface, scores, seen)
        return float(np.average(abs(self.offsets + shifts), weights=surface.areas * seen))


def tune(prior: P, executor: Executor | None = None) -> Steps[P]:
    """The same prior with its `tuning`, from which an automatic J is read. The settings do not change."""
    others = len(prior.subjects) - 1
    if not others:
        raise InputError("tuning leaves one subject out, so it needs two or more. Add a subject to the prior.")
    plain = MultimodalPrior(**{each.name: getattr(prior, each.name) for each in fields(MultimodalPrior)})
    step, betas = prior.protocol.window_step, [*TUNING_BETAS.tolist(), None]
    rows = step * np.array((yield from map_steps(partial(_row, plain), betas, "Trying J and beta", executor)))
    best = plain.tuned(*best_cell(JS, TUNING_BETAS, rows[:-1]))
    counts = [count for count in _COUNTS if count < 0.8 * others] + [others]
    curves = yield from map_steps(partial(_comparison, best), counts, "Comparing with Gaussians", executor)
    starts = [DisplacedSubject.of(plain, index).error() for index in _held_out(plain)]
    modes, pooled, per_vertex = step * np.transpose(curves)
    start, held_out = step * float(np.mean(starts)), len(starts)
    result = TuningResult(
        JS, TUNING_BETAS, rows[:-1], rows[-1], start, held_out, np.array(counts), modes, pooled, per_vertex
    )
    return replace(prior, tuning=result)


def _held_out(prior: MultimodalPrior) -> list[int]:
    count = min(len(prior.subjects), _MOST_HELD_OUT)
    return [index * len(prior.subjects) // count for index in range(count)]


def _without(prior: MultimodalPrior, index: int, count: int) -> MultimodalPrior:
    """The prior of the `count` subjects that follow the one at `index`, going round."""
    return prior.with_subjects((2 * prior.subjects)[index + 1 : index + 1 + count])


def _row(prior: MultimodalPrior, beta: float | None) -> np.ndarray:
    """The mean error at each of `JS`. Values of J that group the modes alike share one search."""
    errors = []
    for index in _held_out(prior):
        others, case = (
            _without(prior, index, len(prior.subjects) - 1).tuned(None, beta),
            DisplacedSubject.of(prior, index),
        )
        terms = local_terms(case.profiles, local_means(others), case.places)
        _, firsts, alike = np.unique(others.mode_counts(JS), return_index=True, return_inverse=True)
        found = [case.error(ModeDensities(others.tuned(j, beta)).scores(terms, case.places)) for j in JS[firsts]]
        errors.append(np.array(found)[alike])
    return np.mean(errors, axis=0)


def _comparison(prior: MultimodalPrior, count: int) -> np.ndarray:
    """The mean errors of the modes and of the two baselines, learnt from `count` subjects."""
    kinds: list[Callable[[MultimodalPrior], Scorer]] = [mode_scorer, pooled_scorer, vertex_scorer]
    errors = []
    for index in _held_out(prior):
        others, case = _without(prior, index, count), DisplacedSubject.of(prior, index)
        errors.append([case.error(kind(others)(case.profiles, case.places)) for kind in kinds])
    return np.mean(errors, axis=0)
