"""Gaussian mixtures with missing data and regularised covariances (section 2.2).

Posteriors are (K, N). Both steps treat each mode on its own, so several mixtures can be stacked and fitted together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .samples import Samples, upper_triangle

TOLERANCE = 1e-3  # Change in the mean log-likelihood at which EM stops.
VARIANCE_FLOOR = 1e-4  # As a share of the samples' mean variance. It keeps constant air from collapsing a mode.
MAX_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class Mixture:
    """Weights (K,), means (K, M) and covariances (K, M, M) before regularisation, in the features' own units."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def __post_init__(self) -> None:
        count, dimension = self.means.shape
        if self.weights.shape != (count,) or self.covariances.shape != (count, dimension, dimension):
            raise ValueError("the mixture's arrays do not fit together")

    @classmethod
    def stack(cls, mixtures: Sequence["Mixture"]) -> "Mixture":
        """The modes of several mixtures, one after another."""
        return cls(
            np.concatenate([each.weights for each in mixtures]),
            np.concatenate([each.means for each in mixtures]),
            np.concatenate([each.covariances for each in mixtures]),
        )

    @property
    def deviations(self) -> np.ndarray:
        """Standard deviations (K, M)."""
        return np.sqrt(np.diagonal(self.covariances, axis1=1, axis2=2))

    def part(self, modes: slice | np.ndarray) -> "Mixture":
        return Mixture(self.weights[modes], self.means[modes], self.covariances[modes])


@dataclass(frozen=True)
class Regulariser:
    """One of the paper's three ways to condition a covariance, and its strength h in [0, 1]."""

    kind: str
    h: float

    def __call__(self, covariances: np.ndarray) -> np.ndarray:
        size = covariances.shape[-1]
        if self.kind == "spectral":
            values, vectors = np.linalg.eigh(covariances)
            values[:, : min(round(self.h * size), size - 1)] = 0.01 * values[:, -1:]
            return (vectors * values[:, None]) @ vectors.mT
        variances = np.diagonal(covariances, axis1=1, axis2=2)
        target = variances if self.kind == "diagonal" else variances.mean(axis=1, keepdims=True)
        return (1 - self.h) * covariances + self.h * target[:, None] * np.eye(size)


@dataclass(frozen=True, eq=False)
class Fit:
    """A mixture, its posteriors (K, N) and the log-likelihood of all the samples."""

    mixture: Mixture
    posteriors: np.ndarray
    likelihood: float


def fit_mixtures(samples: Samples, starts: Sequence[np.ndarray], regulariser: Regulariser) -> list[Fit]:
    """Run EM from each of the starting posteriors, all in step, until each has converged."""
    fits: dict[int, Fit] = {}
    active, posteriors = list(range(len(starts))), np.concatenate(starts)
    previous = np.full(len(starts), -np.inf)
    for iteration in range(1, MAX_ITERATIONS + 1):
        stack = estimate(samples, posteriors)
        posteriors, first, going = log_joint(samples, stack, regulariser), 0, []
        for index in list(active):
            modes = slice(first, first := first + len(starts[index]))
            likelihood = normalise(posteriors[modes])
            if abs(likelihood - previous[index]) < TOLERANCE * samples.count or iteration == MAX_ITERATIONS:
                fits[index] = Fit(stack.part(modes), posteriors[modes].copy(), likelihood)
                active.remove(index)
            else:
                going.append(posteriors[modes])
            previous[index] = likelihood
        if not going:
            break
        if sum(map(len, going)) < len(posteriors):
            posteriors = np.concatenate(going)
    return [fits[index] for index in range(len(starts))]


def normalise(logs: np.ndarray) -> float:
    """Turn log joint densities (K, N) into posteriors in place, and return the log-likelihood."""
    peaks = logs.max(axis=0)
    logs -= peaks
    np.maximum(logs, np.full_like(peaks, -30), out=logs)  # Subnormal numbers would slow the next product tenfold.
    np.exp(logs, out=logs)
    sums = logs.sum(axis=0)
    logs *= 1 / sums
    return float((peaks + np.log(sums)).sum(dtype=float))


def estimate(samples: Samples, posteriors: np.ndarray) -> Mixture:
    """The M-step. Each index u is normalised by its own weight of valid values."""
    size = samples.dimension
    moments = (posteriors @ samples.terms.T).astype(float)
    totals, sums = moments[:, 0] + 1e-30, moments[:, 1 : 1 + size]
    rows, columns = upper_triangle(size)
    products = np.empty((len(moments), size, size))
    products[:, rows, columns] = products[:, columns, rows] = moments[:, 1 + size :]
    if samples.members:
        means, covariances = _moments_with_gaps(samples, posteriors, totals, sums, products)
    else:
        means = sums / totals[:, None]
        covariances = products / totals[:, None, None] - means[:, :, None] * means[:, None]
    rounding = 3e-7 * np.trace(products, axis1=1, axis2=2) / totals - 2 * np.einsum("kuu->ku", covariances).min(
        axis=1
    ).clip(max=0)
    covariances += np.maximum(VARIANCE_FLOOR, rounding)[:, None, None] * np.eye(size)
    return Mixture(totals / samples.count, samples.centre + samples.scale * means, samples.scale**2 * covariances)


def log_joint(samples: Samples, mixture: Mixture, regulariser: Regulariser) -> np.ndarray:
    """``log(pi_k G(x_i | mu_k, Sigma_k))`` (K, N). With gaps, G is over the M_i valid values, to the power M / M_i."""
    means = (mixture.means - samples.centre) / samples.scale
    covariances = regulariser(mixture.covariances / samples.scale**2)
    constants = np.log(mixture.weights) - samples.dimension * (np.log(samples.scale) + 0.5 * np.log(2 * np.pi))
    coefficients = _coefficients(means, covariances)
    coefficients[:, 0] += constants
    logs = coefficients.astype(np.float32) @ samples.terms
    if samples.members:
        valid = samples.patterns[:, None]
        marginals = np.where(valid[..., None] & valid[..., None, :], covariances, np.eye(samples.dimension))
        coefficients = _coefficients(means * valid, marginals) / valid.mean(axis=-1, keepdims=True)
        coefficients[..., 0] += constants
        for pattern, rows in enumerate(samples.members):
            logs[:, rows] = coefficients[pattern].astype(np.float32) @ samples.terms[:, rows]
    return logs


def _coefficients(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """What to multiply the terms of `Samples` by to get the log of a Gaussian, less its power of 2 pi."""
    precisions = np.linalg.inv(covariances)
    linear = (precisions @ means[..., None])[..., 0]
    constant = -0.5 * (np.linalg.slogdet(covariances)[1] + np.sum(linear * means, axis=-1))
    rows, columns = upper_triangle(means.shape[-1])
    quadratic = precisions[..., rows, columns] * np.where(rows == columns, -0.5, -1.0)
    return np.concatenate([constant[..., None], linear, quadratic], axis=-1)


def _moments_with_gaps(
    samples: Samples, posteriors: np.ndarray, totals: np.ndarray, sums: np.ndarray, products: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Means and covariances. Element (u, v) is divided by ``sqrt(n_u n_v)``, which keeps the matrix positive."""
    lost = np.stack(
        [posteriors[:, rows] @ samples.terms[: 1 + samples.dimension, rows].T for rows in samples.members], axis=1
    ).astype(float)
    valid = samples.patterns.astype(float)
    pairs = totals[:, None, None] - np.tensordot(lost[..., 0], 1 - valid[:, :, None] * valid[:, None], 1)
    paired_sums = sums[:, None] - (1 - valid).T @ lost[..., 1:]
    counts = np.maximum(np.diagonal(pairs, axis1=1, axis2=2), 1e-3 * totals[:, None])
    means = sums / counts
    crossed = means[:, :, None] * paired_sums
    scatter = products - crossed - crossed.mT + pairs * means[:, :, None] * means[:, None]
    unseen = counts <= 1e-3 * totals[:, None]  # A mode knows nothing of an index that none of its samples has.
    covariances = scatter / np.sqrt(counts[:, :, None] * counts[:, None])
    return means, np.where(unseen[:, :, None] | unseen[:, None], np.eye(samples.dimension), covariances)
