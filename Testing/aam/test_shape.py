import numpy as np
import pytest
from sklearn.decomposition import PCA

from appearance_models.aam.shape import Instance, ShapeModel, without_pose
from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.volume import Volume
from appearance_models.imaging.warp import Warp

LATTICE = Grid.around(np.array([[-40.0] * 3, [40.0] * 3]), 10.0)
POINTS = LATTICE.points().reshape(-1, 3)
POSE = compose(1.1 * rotation(np.array([0.3, 0, 0.2])), np.array([100.0, 0, 5]))


@pytest.fixture
def warps():
    """Twelve shapes made of three bends, in one pose."""
    random = np.random.default_rng(0)
    bends = np.array([np.sin(LATTICE.points() @ random.normal(0, 0.05, (3, 3))) for _ in range(3)])
    amounts = random.normal(size=(12, 3)) * [3, 2, 1]
    fields = np.tensordot(amounts - amounts.mean(axis=0), bends, 1)
    warps = [without_pose(Warp(POSE, Volume(field, LATTICE)), POINTS, LATTICE) for field in fields]
    mean = np.mean([each.displacement.array for each in warps], axis=0)
    return [Warp(each.pose, Volume(each.displacement.array - mean, LATTICE)) for each in warps]


def test_the_modes_agree_with_scikit_learn(warps):
    model, _ = ShapeModel.learn(POINTS, warps)
    oracle = PCA(3).fit([warp.displacement.array.ravel() for warp in warps])
    np.testing.assert_allclose(model.variances[:3] * len(POINTS), oracle.explained_variance_ * 11 / 12, rtol=0.02)
    modes = model.modes_at(POINTS)[:3].reshape(3, -1)
    cosines = np.sum(modes * oracle.components_, axis=1) / np.linalg.norm(modes, axis=1)
    np.testing.assert_allclose(abs(cosines), 1, atol=1e-3)


def test_a_training_shape_is_rebuilt_from_its_parameters(warps):
    model, scores = ShapeModel.learn(POINTS, warps)
    np.testing.assert_allclose(model.warp(Instance(warps[3].pose, scores[3]))(POINTS), warps[3](POINTS), atol=0.05)
    assert model.reconstruction_errors(warps[3])[3] < 0.1 < model.reconstruction_errors(warps[3])[0]


def test_a_dozen_points_fix_pose_and_shape_although_two_are_wrong(warps):
    model, _ = ShapeModel.learn(POINTS, warps)
    points = POINTS[np.random.default_rng(1).choice(len(POINTS), 12)]
    targets = warps[0](points)
    targets[:2] += 45
    errors = np.full(12, 0.5)
    robust, plain = (model.warp(model.fit(points, targets, errors, pose))(POINTS) for pose in (POSE, None))
    assert np.linalg.norm(robust - warps[0](POINTS), axis=1).mean() < 0.7
    assert np.linalg.norm(plain - warps[0](POINTS), axis=1).mean() > 5
