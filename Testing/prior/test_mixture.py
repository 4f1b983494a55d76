import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, stats
from sklearn.mixture import GaussianMixture

from appearance_models.prior.fuzzy import fuzzy_partitions
from appearance_models.prior.mixture import Mixture, Regulariser, expectation_maximisation, log_joint, m_step
from appearance_models.prior.order import best_index, criteria, overlap_separation, sweep
from appearance_models.prior.samples import Samples
from appearance_models.tuned import VARIANCE_FLOOR

PLAIN, DEFAULT = Regulariser("diagonal", 0), Regulariser("diagonal", 0.9)


def planted(count, seed, spread=2.0, size=1500, blur=0.0):
    """Features, their true modes, and those modes' means. `blur` correlates the noise along the profile."""
    rng = np.random.default_rng(seed)
    means, modes = spread * rng.normal(size=(count, 10)), rng.choice(count, size, p=rng.dirichlet([10] * count))
    noise = ndimage.gaussian_filter(rng.normal(size=(size, 10)), (0, blur))
    return means[modes] + noise / noise.std(), modes, means


def with_gaps(features, seed=0):
    """A third of the profiles leave the image part of the way along."""
    rng = np.random.default_rng(seed)
    lengths = np.where(rng.random(len(features)) < 1 / 3, rng.integers(3, 10, len(features)), 10)
    return np.where(np.arange(10) < lengths[:, None], features, np.nan)


def test_the_mixture_is_that_of_scikit_learn_at_h_0(monkeypatch):
    monkeypatch.setattr("appearance_models.tuned.EM_TOLERANCE", 1e-6)
    features = 1e4 + 50 * planted(3, 0, spread=0.8, blur=0.7)[0]
    samples = Samples.of(features)
    (fit,), partitions = sweep(samples, [3], PLAIN, 0)
    oracle = GaussianMixture(3, reg_covar=VARIANCE_FLOOR * samples.scale**2, tol=1e-6, random_state=0).fit(features)
    order = [np.linalg.norm(oracle.means_ - mean, axis=1).argmin() for mean in fit.mixture.means]
    assert fit.likelihood / samples.count == pytest.approx(oracle.score(features), abs=1e-3)
    assert np.allclose(fit.mixture.weights, oracle.weights_[order], atol=0.005)
    assert np.allclose(fit.mixture.means, oracle.means_[order], atol=1)
    assert np.allclose(fit.mixture.covariances, oracle.covariances_[order], atol=60)
    assert abs(fit.posteriors.T - oracle.predict_proba(features)[:, order]).mean() < 0.002
    curves = criteria(samples, [fit], partitions)
    assert (curves["aic"][0], curves["bic"][0]) == pytest.approx((oracle.aic(features), oracle.bic(features)), abs=3)


def test_a_partial_profile_gets_the_marginal_density_scaled_by_its_length():
    features, _, means = planted(2, 1, size=40)
    features = with_gaps(features)
    covariances = np.stack([np.eye(10) + 0.5, 2 * np.eye(10) + 0.2])
    logs = log_joint(Samples.of(features), Mixture(np.array([0.3, 0.7]), means, covariances), PLAIN)
    for row, found in zip(features, logs.T, strict=True):
        valid = np.isfinite(row)
        for mode, weight in enumerate([0.3, 0.7]):
            density = stats.multivariate_normal(means[mode][valid], covariances[mode][np.ix_(valid, valid)])
            assert found[mode] == pytest.approx(np.log(weight) + density.logpdf(row[valid]) / valid.mean(), abs=1e-3)


def test_each_index_is_normalised_by_its_own_valid_values():
    features = with_gaps(planted(2, 2, size=200)[0])
    posteriors = np.random.default_rng(0).dirichlet([1, 1], 200).T.astype(np.float32)
    mixture = m_step(Samples.of(features), posteriors)
    for mode, weights in enumerate(posteriors):
        counts = weights @ np.isfinite(features)
        mean = weights @ np.nan_to_num(features) / counts
        apart = np.nan_to_num(features - mean)
        assert np.allclose(mixture.means[mode], mean, atol=1e-4)
        assert np.allclose(
            mixture.covariances[mode], (apart.T * weights) @ apart / np.sqrt(np.outer(counts, counts)), atol=2e-3
        )


def test_fuzzy_centres_and_em_recover_modes_through_gaps():
    features, modes, means = planted(3, 3)
    samples = Samples.of(with_gaps(features))
    (partition,) = fuzzy_partitions(samples, [3], np.random.default_rng(0))
    fit = expectation_maximisation(samples, partition.memberships, DEFAULT)
    order = np.array([np.linalg.norm(means - mean, axis=1).argmin() for mean in fit.mixture.means])
    assert abs(samples.centre + samples.scale * partition.centres - means[order]).max() < 0.4
    assert abs(fit.mixture.means - means[order]).max() < 0.25
    assert np.mean(order[fit.posteriors.argmax(axis=0)] == modes) > 0.98


def test_regularisers_follow_the_paper():
    covariance = np.array([[[4.0, 2], [2, 6]]])
    assert np.allclose(Regulariser("diagonal", 0.75)(covariance), [[4, 0.5], [0.5, 6]])
    assert np.allclose(Regulariser("constant", 0.5)(covariance), [[4.5, 1], [1, 5.5]])
    spectrum = np.linalg.eigvalsh(Regulariser("spectral", 0.5)(np.diag([100.0, 3, 20, 0.1])[None]))
    assert np.allclose(spectrum, [1, 1, 20, 100])
    for kind in ("diagonal", "constant", "spectral"):
        assert np.allclose(Regulariser(kind, 0)(covariance), covariance)


@pytest.mark.parametrize("count", range(2, 7))
@pytest.mark.parametrize(("spread", "blur"), [(1.5, 0), (3, 0), (4, 0.7)])
def test_the_default_criterion_recovers_planted_modes(count, spread, blur):
    samples = Samples.of(planted(count, count, spread, blur=blur)[0])
    curves = criteria(samples, *sweep(samples, range(2, 11), DEFAULT, 0))
    assert 2 + best_index("osi", curves["osi"]) == count


def test_the_other_criteria_recover_clear_modes():
    samples = Samples.of(planted(4, 5, spread=3)[0])
    curves = criteria(samples, *sweep(samples, range(2, 11), DEFAULT, 0))
    assert {name: 2 + best_index(name, curve) for name, curve in curves.items()} == dict.fromkeys(curves, 4)
    assert (curves["aicc"] > curves["aic"]).all()


def test_osi_by_hand():
    posteriors = np.array([[0.9, 0.1, 0], [0.2, 0.8, 0], [0, 0, 1]], np.float32).T
    assert overlap_separation(posteriors) == pytest.approx((0.2 + 0.4) / 3 / (1 - 0.3))


@settings(max_examples=25)
@given(
    st.sampled_from(["diagonal", "constant", "spectral"]),
    st.sampled_from([0, 0.5, 1]),
    st.integers(0, 99),
    st.floats(0, 1),
)
def test_constant_air_metal_and_gaps_give_finite_probabilities(kind, h, seed, air):
    features = 30 * planted(2, seed, size=300, blur=2)[0]
    features[: int(300 * air)], features[-2:] = -1000, 30_000
    fits, _ = sweep(Samples.of(with_gaps(features, seed)), [2, 5], Regulariser(kind, h), seed)
    for fit in fits:
        assert np.isfinite(fit.likelihood)
        assert np.allclose(fit.posteriors.sum(axis=0), 1, atol=1e-5)
        assert (fit.mixture.deviations > 0).all()
