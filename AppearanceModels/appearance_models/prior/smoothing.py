"""Neighbourhood EM (section 2.4). Beta is that of the paper's equation 1, on a mesh with three neighbours."""

import numpy as np
from scipy import sparse

from .. import tuned
from .mixture import MAX_ITERATIONS, MixtureFit, Regulariser, e_step, log_joint, m_step
from .samples import Samples
from .settings import MAX_BETA

BETAS = np.linspace(0, MAX_BETA, 21).round(1)
_TOLERANCE = 5e-4  # Mean change in a sample's posteriors at which an iteration stops.


def correlation_weights(features: np.ndarray, adjacency: sparse.csr_array) -> sparse.csr_array:
    """v_ij (N, N): the correlation of neighbours' features (N, M) over the values that both have.

    Negative and undefined correlations count as zero. The six neighbours of a vertex share the weight of three.
    """
    edges = sparse.triu(adjacency, format="coo")
    pairs = np.stack([features[edges.row], features[edges.col]]).astype(float)
    shared = np.isfinite(pairs).all(axis=0)
    pairs = np.where(shared, pairs, 0)
    pairs = (pairs - pairs.sum(axis=2, keepdims=True) / np.maximum(shared.sum(axis=1, keepdims=True), 1)) * shared
    norms = np.sqrt(np.sum(pairs**2, axis=2))
    varied = norms.min(axis=0) > 1e-4 * np.nanstd(features)
    correlations = np.divide(np.sum(pairs[0] * pairs[1], axis=1), norms.prod(axis=0), np.zeros(edges.nnz), where=varied)
    upper = sparse.coo_array((0.5 * np.clip(correlations, 0, 1), (edges.row, edges.col)), shape=edges.shape)
    weights = sparse.csr_array(upper + upper.T, dtype=np.float32)
    weights.eliminate_zeros()
    return weights


def neighbourhood_em(
    samples: Samples, start: MixtureFit, weights: sparse.csr_array, beta: float, regulariser: Regulariser
) -> MixtureFit:
    """Maximise equation 1 from `start`, with one sweep of the E-step for each M-step, which converges soonest.

    The likelihood in the result is the mixture's, without the spatial term.
    """
    mixture, posteriors = start.mixture, start.posteriors
    logs = log_joint(samples, mixture, regulariser)
    for _ in range(MAX_ITERATIONS):
        before, posteriors = posteriors, _spatial_e_step(logs, posteriors, weights, beta)
        mixture = m_step(samples, posteriors)
        logs = log_joint(samples, mixture, regulariser)
        if _settled(before, posteriors):
            break
    return MixtureFit(mixture, posteriors, e_step(logs)[1])


def fixed_point(logs: np.ndarray, posteriors: np.ndarray, weights: sparse.csr_array, beta: float) -> np.ndarray:
    """The whole E-step for log joint densities and starting posteriors (K, N)."""
    for _ in range(MAX_ITERATIONS):
        before, posteriors = posteriors, _spatial_e_step(logs, posteriors, weights, beta)
        if _settled(before, posteriors):
            break
    return posteriors


def automatic_beta(likelihoods: np.ndarray, sample_count: int) -> float:
    """Dang's heuristic: the last of `BETAS` before the log-likelihood falls clearly below its best so far."""
    fallen = likelihoods < np.maximum.accumulate(likelihoods) - tuned.LIKELIHOOD_DROP * sample_count
    return float(BETAS[fallen.argmax() - 1 if fallen.any() else -1])


def prediction_gains(logs: np.ndarray, shares: np.ndarray, weights: sparse.csr_array) -> np.ndarray:
    """For each of `BETAS`, what the neighbours add to a profile's log-likelihood, on average: a pseudo-likelihood.

    They give it the modes' probabilities ``pi_k exp(2 beta sum_j v_ij gamma_kj)``, normalised, where gamma is not yet
    smoothed and so knows nothing of that profile. `logs` (K, N) are log joint densities, and `shares` (K,) is pi.
    """
    neighbours, priors = (weights @ e_step(logs)[0].T).T, np.log(shares, dtype=np.float32)[:, None]
    pulls = (np.float32(2 * beta) * neighbours for beta in BETAS)
    likelihoods = np.array([e_step(logs + pull)[1] - e_step(priors + pull)[1] for pull in pulls])
    return (likelihoods - likelihoods[0]) / logs.shape[1]


def predictive_beta(gains: np.ndarray) -> float:
    """The least of `BETAS` whose gain is not clearly below the greatest."""
    return float(BETAS[np.argmax(gains >= gains.max() - tuned.LIKELIHOOD_DROP)])


def _spatial_e_step(logs: np.ndarray, posteriors: np.ndarray, weights: sparse.csr_array, beta: float) -> np.ndarray:
    """gamma_ki ~ pi_k G_k(x_i) exp(2 beta sum_j v_ij gamma_kj), where equation 1's derivative by gamma_ki is zero."""
    neighbours = np.array([weights @ row for row in posteriors])
    return e_step(logs + np.float32(2 * beta) * neighbours)[0]


def _settled(before: np.ndarray, after: np.ndarray) -> bool:
    return bool(abs(after - before).sum() < _TOLERANCE * after.shape[1])
