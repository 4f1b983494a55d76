import numpy as np

from appearance_models.segmentation.classifier import _pooled


def test_each_voxel_gets_the_mean_of_the_answers_about_it():
    random, shape = np.random.default_rng(0), (5, 4, 6)
    offsets = np.array([[0, 0, 0], [-2, 0, 0], [2, 0, 0], [0, 1, 0], [0, 0, -1]])
    chosen = np.flatnonzero(random.uniform(size=shape) < 0.6)
    logits, places = random.normal(size=(len(chosen), 5)), np.column_stack(np.unravel_index(chosen, shape))
    expected = [logits[(places[:, None] + offsets == place).all(axis=2)].mean() for place in places]
    np.testing.assert_allclose(_pooled(logits, chosen, offsets, shape), expected, atol=1e-5)
