"""Gaussian mixtures with missing data and regularised covariances (section 2.2).

The paper's symbols are pi (weights), mu (means), Sigma (covariances) and gamma (posteriors, K x N).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import tuned
from .samples import Samples, upper_triangle

MAX_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class Mixture:
    """Weights (K,), means (K, M) and covariances (K, M, M) before regularisation, in the features' own units."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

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
class MixtureFit:
    """A mixture, its posteriors (K, N) and the log-likelihood of all the samples."""

    mixture: Mixture
    posteriors: np.ndarray
    likelihood: float


def expectation_maximisation(samples: Samples, posteriors: np.ndarray, regulariser: Regulariser) -> MixtureFit:
    """EM from starting posteriors, until the log-likelihood has settled."""
    likelihood = -np.inf
    for _ in range(MAX_ITERATIONS):
        mixture, before = m_step(samples, posteriors), likelihood
        posteriors, likelihood = e_step(log_joint(samples, mixture, regulariser))
        if abs(likelihood - before) < tuned.EM_TOLERANCE * samples.count:
            break
    return MixtureFit(mixture, posteriors, likelihood)


def e_step(logs: np.ndarray) -> tuple[np.ndarray, float]:
    """gamma_ki = exp(logs_ki) / sum_k exp(logs_ki), and the log-likelihood sum_i log sum_k exp(logs_ki)."""
    peaks = logs.max(axis=0)
    joint = np.exp(np.maximum(logs - peaks, np.float32(-30)))  # Subnormal numbers would slow the next product tenfold.
    sums = joint.sum(axis=0)
    return joint * (1 / sums), float((peaks + np.log(sums)).sum(dtype=float))


def m_step(samples: Samples, posteriors: np.ndarray) -> Mixture:
    """With n_k = sum_i gamma_ki: pi_k = n_k / N, mu_k = sum_i gamma_ki x_i / n_k, and Sigma_k likewise about mu_k."""
    size, (rows, columns) = samples.dimension, upper_triangle(samples.dimension)
    moments = (posteriors @ samples.terms.T).astype(float)  # The weighted sums of 1, of x_u and of x_u x_v.
    totals, sums, products = moments[:, 0] + 1e-30, moments[:, 1 : 1 + size], np.empty((len(moments), size, size))
    products[:, rows, columns] = products[:, columns, rows] = moments[:, 1 + size :]
    if samples.members:
        means, covariances = _moments_with_gaps(samples, posteriors, totals, sums, products)
    else:
        means = sums / totals[:, None]
        covariances = products / totals[:, None, None] - means[:, :, None] * means[:, None]

    # The floor must also outweigh the rounding of single precision, which can even leave a variance below zero.
    deficits = np.maximum(-np.einsum("kuu->ku", covariances).min(axis=1), 0)
    floors = np.maximum(tuned.VARIANCE_FLOOR, 3e-7 * np.einsum("kuu->k", products) / totals + 2 * deficits)
    covariances += floors[:, None, None] * np.eye(size)
    return Mixture(totals / samples.count, samples.centre + samples.scale * means, samples.scale**2 * covariances)


def log_joint(samples: Samples, mixture: Mixture, regulariser: Regulariser) -> np.ndarray:
    """``log(pi_k G(x_i | mu_k, Sigma_k))`` (K, N). With gaps, G is over the M_i valid values, to the power M / M_i."""
    means = (mixture.means - samples.centre) / samples.scale
    covariances = regulariser(mixture.covariances / samples.scale**2)
    constants = np.log(mixture.weights) - samples.dimension * (np.log(samples.scale) + 0.5 * np.log(2 * np.pi))
    coefficients = log_density_coefficients(means, covariances)
    coefficients[:, 0] += constants
    logs = coefficients.astype(np.float32) @ samples.terms
    if samples.members:
        valid = samples.patterns[:, None]
        marginals = np.where(valid[..., None] & valid[..., None, :], covariances, np.eye(samples.dimension))
        coefficients = log_density_coefficients(means * valid, marginals) / valid.mean(axis=-1, keepdims=True)
        coefficients[..., 0] += constants
        for pattern, rows in enumerate(samples.members):
            logs[:, rows] = coefficients[pattern].astype(np.float32) @ samples.terms[:, rows]
    return logs


def log_density_coefficients(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """-1/2 (log |Sigma| + (x - mu)' Sigma^-1 (x - mu)), expanded as the coefficients of 1, x_u and x_u x_v."""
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
