from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from appearance_models.learning.network import Network, train_network
from appearance_models.runtime.progress import finish

random = np.random.default_rng(0)


def test_the_gradient_agrees_with_finite_differences():
    weights = tuple(random.normal(size=shape).astype(np.float32) for shape in ((4, 6), (6, 5), (5, 1)))
    network = Network(weights, tuple(random.normal(size=len(each.T)).astype(np.float32) for each in weights))
    features, targets = random.normal(size=(30, 4)), random.uniform(size=30).astype(np.float32)
    gradient = network.gradient(features, targets)

    def loss():
        logits = network.logits(features).astype(float)
        return np.mean(np.logaddexp(0, logits) - targets * logits)

    for values, slopes in zip(network.weights + network.biases, gradient.weights + gradient.biases, strict=True):
        values.ravel()[-1] += 1e-3
        above = loss()
        values.ravel()[-1] -= 2e-3
        assert slopes.ravel()[-1] == pytest.approx((above - loss()) / 2e-3, abs=3e-3)
        values.ravel()[-1] += 1e-3


def test_a_boundary_that_no_line_draws_is_learnt_from_bytes():
    features = random.integers(-100, 100, (6000, 3), dtype=np.int8)
    inside = np.hypot(features[:, 0].astype(float), features[:, 1]) < 70
    network = finish(train_network(features[:5000], inside[:5000], (32, 16), 400_000, 0, "learning"))
    assert np.mean((network.logits(features[5000:]) > 0) == inside[5000:]) > 0.97


def test_a_second_thread_changes_nothing():
    features = random.normal(size=(500, 4))
    with ThreadPoolExecutor(1) as thread:
        networks = [
            finish(train_network(features, features[:, :2] > 0, (8,), 5000, 0, "", 64, thread=each))
            for each in (None, thread)
        ]
    np.testing.assert_array_equal(*(each.logits(features) for each in networks))
