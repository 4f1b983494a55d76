"""How much more likely a profile is on the boundary than near it, under a prior's modes or under plain Gaussians.

A scorer takes the candidates' profiles (S, D, V) and the vertices' places on the reference (V,), and gives log ratios
(S, V). Every model is learnt twice, from the profiles on the boundary and from all candidates: that is the axis of 2.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from .. import tuned
from .lines import SIZE, blurred, subject_terms
from .mixture import Regulariser, log_density_coefficients
from .model import MultimodalPrior
from .samples import quadratic_terms, upper_triangle
from .subject import Subject

Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]

_TINY = 1e-6


def mode_scorer(prior: MultimodalPrior) -> Scorer:
    """``log sum_m gamma_m(place) G(x - local(place) | mu_m, Sigma_m)`` on the boundary, less the same near it."""
    local, weighted = local_means(prior), ModeDensities(prior)
    return lambda profiles, places: weighted.scores(local_terms(profiles, local, places), places)


class ModeDensities:
    """The part of `mode_scorer` that depends on J: the merged modes' two-sided Gaussians, and where they lie."""

    def __init__(self, prior: MultimodalPrior) -> None:
        own = np.concatenate([_mode_sums(each, prior)[0] for each in prior.subjects], axis=1)
        self.coefficients = _coefficients(*_moments(np.eye(len(prior.modes))[prior.groups].T @ own))
        shares = np.array([mode.share for mode in prior.modes], np.float32)
        spread = blurred(prior.reference, prior.probabilities(), tuned.PLACE_ROUNDS) + tuned.PLACE_FLOOR * shares
        self.log_probabilities = np.log(np.maximum(spread.T, 1e-30))

    def scores(self, terms: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Log ratios (S, V) from `local_terms`."""
        priors, sums = (
            self.log_probabilities.take(places, axis=1),
            np.empty((*terms.shape[:2], len(places)), np.float32),
        )
        for side, candidate in np.ndindex(*terms.shape[:2]):  # One at a time, so that it stays in the cache.
            logs = self.coefficients[side] @ terms[side, candidate]
            logs += priors
            peaks = logs.max(axis=0)
            logs -= peaks
            np.exp(np.maximum(logs, np.float32(-30), out=logs), out=logs)
            sums[side, candidate] = peaks + np.log(logs.sum(axis=0))
        return sums[0] - sums[1]


def local_means(prior: MultimodalPrior) -> np.ndarray:
    """What the subjects' own modes leave unexplained round each reference vertex (2, D, R). J plays no part."""
    residuals = np.asarray(sum(_mode_sums(each, prior)[1] for each in prior.subjects))
    sums = blurred(prior.reference, residuals, tuned.LOCAL_ROUNDS).T.reshape(2, 1 + SIZE, -1)
    return sums[:, 1:] / (sums[:, :1] + np.float32(_TINY))


def local_terms(profiles: np.ndarray, local: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The terms (2, S, Q, V) of the profiles less the `local_means`."""
    return quadratic_terms(profiles - local.take(places, axis=2)[:, None])


def pooled_scorer(prior: MultimodalPrior) -> Scorer:
    """One Gaussian for all profiles of all subjects."""
    sums = sum(
        subject_terms(each, prior.protocol.ct).sum(axis=2, dtype=float) / each.seen.sum() for each in prior.subjects
    )
    on, near = _coefficients(*_moments(np.asarray(sums)))
    return lambda profiles, places: (on - near) @ quadratic_terms(profiles)


def vertex_scorer(
    prior: MultimodalPrior, rounds: float = tuned.BASELINE_ROUNDS, pooling: float = tuned.BASELINE_POOLING
) -> Scorer:
    """One Gaussian at each vertex. So that few subjects are enough, it is learnt from the surroundings too, and its
    covariance is drawn towards that of all vertices.
    """
    terms = (subject_terms(each, prior.protocol.ct) for each in prior.subjects)
    flat = sum(
        each.to_reference(own.reshape(-1, own.shape[2]).T) for each, own in zip(prior.subjects, terms, strict=True)
    )
    sums = blurred(prior.reference, np.asarray(flat), rounds).reshape(len(prior.reference.vertices), 2, -1)
    means, covariances = _moments(sums + _TINY * sums.mean(axis=0, dtype=float))
    both = _coefficients(means, (1 - pooling) * covariances + pooling * covariances.mean(axis=0))
    return partial(_vertex_scores, (both[:, 0] - both[:, 1]).T)


def _vertex_scores(coefficients: np.ndarray, profiles: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.einsum("qv,sqv->sv", coefficients.take(places, axis=1), quadratic_terms(profiles))


def _mode_sums(subject: Subject, prior: MultimodalPrior) -> tuple[np.ndarray, np.ndarray]:
    """Each own mode's terms (2, K, Q), summed with a total weight of one. And on the reference, whether each vertex
    was seen and its profile less the one that its modes expect (R, 2 (1 + D)).
    """

    def compute() -> tuple[np.ndarray, np.ndarray]:
        terms, posteriors = subject_terms(subject, prior.protocol.ct), subject.posteriors(prior.settings.beta)
        sums = (terms @ posteriors).mT.astype(float) / subject.seen.sum()
        residuals = terms[:, : 1 + SIZE].copy()
        residuals[:, 1:] -= _moments(sums)[0].mT.astype(np.float32) @ posteriors.T
        return sums, subject.to_reference(residuals.reshape(-1, len(posteriors)).T)

    return subject.kept("mode sums", prior.settings.beta, compute)


def _moments(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means (..., D) and covariances (..., D, D) from sums of terms (..., Q)."""
    averages, (rows, columns) = sums / np.maximum(sums[..., :1], 1e-30), upper_triangle(SIZE)
    means, products = averages[..., 1 : 1 + SIZE], np.empty((*sums.shape[:-1], SIZE, SIZE))
    products[..., rows, columns] = products[..., columns, rows] = averages[..., 1 + SIZE :]
    return means, products - means[..., :, None] * means[..., None, :]


def _coefficients(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    regular = Regulariser("diagonal", tuned.SEARCH_H)(covariances.reshape(-1, SIZE, SIZE)).reshape(covariances.shape)
    return log_density_coefficients(means, regular + tuned.VARIANCE_FLOOR * np.eye(SIZE)).astype(np.float32)
