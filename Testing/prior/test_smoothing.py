import networkx
import numpy as np
import pytest
from pynem import NEM
from scipy import sparse

from appearance_models.imaging.surface_meshing import surface_of
from appearance_models.prior.clustering import Sampling, cluster
from appearance_models.prior.mixture import Regulariser
from appearance_models.prior.order import sweep
from appearance_models.prior.settings import PriorSettings
from appearance_models.prior.smoothing import (
    BETAS,
    automatic_beta,
    correlation_weights,
    neighbourhood_em,
    prediction_gains,
)
from prior.phantoms import SHAPES, organ_of, phantom

DIAGONAL = Regulariser("diagonal", 1)


@pytest.fixture(scope="module")
def hemispheres():
    """Two overlapping modes on the halves of a ball, and which half each vertex is on."""
    surface = surface_of(organ_of(phantom(0, SHAPES["ball"])), 800)
    upper = surface.vertices[:, 2] > 0
    noise = np.random.default_rng(0).normal(size=(len(upper), 10))
    return Sampling(surface, np.arange(10.0) + upper[:, None] + noise), upper


@pytest.mark.parametrize("beta", [0.2, 0.6])
def test_smoothing_agrees_with_pynem(hemispheres, beta):
    sampling, _ = hemispheres
    (start,), _ = sweep(sampling.samples, [2], DIAGONAL, 0)
    fit = neighbourhood_em(sampling.samples, start, sampling.weights, beta, DIAGONAL)
    first = (start.mixture.means, start.mixture.deviations**2, start.mixture.weights)
    oracle = NEM(2, 2 * beta, dispersion="skd", init="param", init_params=first, tol=1e-5, max_iter=300)
    oracle.fit(sampling.features, networkx.from_scipy_sparse_array(sampling.weights))
    assert abs(fit.posteriors - start.posteriors).mean() > 0.02
    assert abs(fit.posteriors.T - oracle.membership_).mean() < 0.002
    assert np.allclose(fit.mixture.means, oracle.centers_, atol=0.01)


def test_automatic_smoothing_mends_a_noisy_map(hemispheres):
    sampling, upper = hemispheres
    clustering = cluster(sampling, PriorSettings(modes=2))
    bright = clustering.mixture(None).means.sum(axis=1).argmax()
    raw, smoothed = (np.mean((clustering.posteriors(sampling, beta)[:, bright] > 0.5) != upper) for beta in (0, None))
    assert smoothed < 0.02 < 0.04 < raw


def test_weights_are_clamped_correlations_over_shared_samples():
    features = np.array([[1, 2, 3, 5], [2, 3, 7, np.nan], [4, 3, 2, 1], [6, 6, 6, 6]])
    weights = correlation_weights(features, sparse.csr_array(1 - np.eye(4))).toarray()
    expected = np.zeros((4, 4))
    expected[0, 1] = expected[1, 0] = np.corrcoef([1, 2, 3], [2, 3, 7])[0, 1] / 2
    assert np.allclose(weights, expected)


def test_beta_is_the_last_before_the_likelihood_falls():
    assert automatic_beta(np.array([0, 5, 10, 0, -9, -11, *[-50] * 15]), 1000) == 0.4
    assert automatic_beta(np.zeros(21), 1000) == 2


def test_the_gain_is_the_pseudo_likelihood_of_each_profile_given_its_neighbours():
    rng = np.random.default_rng(0)
    densities, shares, weights = (
        rng.random((3, 30)),
        np.array([0.5, 0.3, 0.2]),
        sparse.csr_array(rng.random((30, 30)) * (rng.random((30, 30)) < 0.1)),
    )
    joint = shares[:, None] * densities
    pulls = [shares[:, None] * np.exp(2 * beta * (joint / joint.sum(axis=0)) @ weights.toarray().T) for beta in BETAS]
    expected = np.array([np.log(np.sum(pull / pull.sum(axis=0) * densities, axis=0)).mean() for pull in pulls])
    assert prediction_gains(np.log(joint), shares, weights) == pytest.approx(expected - expected[0], abs=1e-5)


def test_modes_that_lie_at_random_get_no_smoothing(hemispheres):
    sampling, _ = hemispheres
    shuffled = Sampling(sampling.surface, np.random.default_rng(0).permutation(sampling.features))
    assert (
        cluster(shuffled, PriorSettings(modes=2)).auto_beta
        == 0
        < cluster(sampling, PriorSettings(modes=2)).auto_beta
        < 2
    )
    assert cluster(sampling, PriorSettings(modes=2, beta_rule="paper")).gains is None
