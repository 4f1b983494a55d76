import numpy as np
from scipy.special import expit

from appearance_models.segmentation.classifier import _answer


def test_each_voxel_gets_the_mean_of_the_answers_about_it():
    random, probability = np.random.default_rng(0), np.full((5, 4, 6), 0.25, np.float32)
    offsets, expected = np.array([[0, 0, 0], [-2, 0, 0], [2, 0, 0], [0, 1, 0], [0, 0, -1]]), probability.copy()
    voxels = np.flatnonzero(random.uniform(size=probability.shape) < 0.6)
    logits, sources = random.normal(size=(len(voxels[::2]), 5)), np.argwhere(probability)[voxels[::2]]
    for place in np.argwhere(probability)[voxels]:
        if (about := (sources[:, None] + offsets == place).all(axis=2)).any():
            expected[tuple(place)] = expit(logits[about].mean())
    _answer(probability, voxels, voxels[::2], offsets, logits)
    np.testing.assert_allclose(probability, expected, atol=1e-5)
