import numpy as np
from scipy.spatial.distance import cdist

from appearance_models import tuned
from appearance_models.aam.general import share_left, smooth_fields
from appearance_models.aam.shape import Instance, ShapeModel
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.volume import Volume
from appearance_models.imaging.warp import Warp

LATTICE = Grid.around(np.array([[-30.0, -20, -20], [30.0, 20, 20]]), 10.0)
POINTS = LATTICE.points().reshape(-1, 3)


def test_the_fields_have_the_covariance_of_the_gaussian_process():
    fields = smooth_fields(POINTS, LATTICE).sample(POINTS)
    squares = cdist(POINTS, POINTS, "sqeuclidean") / np.sum(POINTS.var(axis=0))
    kernel = sum(weight * np.exp(-squares / 2 / width**2) for width, weight in tuned.GENERAL_KERNEL)
    centring = np.eye(len(POINTS)) - 1 / len(POINTS)
    left, values, right = np.linalg.svd(centring @ kernel @ centring)
    best = (left * values)[:, : fields.shape[1]] @ right[: fields.shape[1]]
    np.testing.assert_allclose(fields @ fields.T, best / best.diagonal().mean(), atol=0.03)


def test_a_model_of_one_shape_follows_a_smooth_bend():
    still = Warp(np.eye(4), Volume(np.zeros((*LATTICE.shape, 3), np.float32), LATTICE))
    model, _ = ShapeModel.learn(POINTS, [still], Volume(3 * smooth_fields(POINTS, LATTICE).array, LATTICE))
    targets = POINTS + 4 * np.sin(POINTS[:, ::-1] / 15)
    instance = model.fit(POINTS, targets, np.full(len(POINTS), 0.3))
    assert model.learnt_count == 0 and np.linalg.norm(model.warp(instance)(POINTS) - targets, axis=1).mean() < 0.4
    by_modes = POINTS + np.tensordot(instance.shape, model.modes_at(POINTS), 1)
    np.testing.assert_allclose(model.warp(Instance(np.eye(4), instance.shape))(POINTS), by_modes, atol=1e-3)


def test_the_general_prior_fades_as_cases_arrive(small_model):
    shape = small_model.aam.overall.shape
    spread = np.sqrt(np.mean(np.sum(shape.general.sample(shape.points) ** 2, axis=1)))
    at_first = tuned.GENERAL_SHAPE * np.linalg.norm(shape.points.std(axis=0))
    assert share_left(1) == 1 and share_left(100) < 0.03 and 0.4 < spread / at_first < 0.6
