import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from appearance_models.imaging.affine import compose, fit_affine, fit_similarity, rotation, transform
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.pyramid import Pyramid
from appearance_models.imaging.volume import Volume
from appearance_models.imaging.warp import Warp

random = np.random.default_rng(0)
SLOPE = np.array([1.0, -2.0, 0.5])


@pytest.fixture
def ramp():
    """A linear function of place, on an oblique, left-handed grid with permuted axes."""
    axes = rotation(np.array([0.2, -0.1, 0.15]))[:, [2, 0, 1]] * [3.0, -0.5, 0.8]
    grid = Grid((20, 90, 70), compose(axes, np.array([300.0, -40, 12])))
    return Volume(grid.points() @ SLOPE, grid)


def test_rotation_agrees_with_scipy():
    for vector in (np.zeros(3), *random.normal(size=(5, 3))):
        np.testing.assert_allclose(rotation(vector), Rotation.from_rotvec(vector).as_matrix(), atol=1e-12)


def test_planted_maps_are_recovered_from_points():
    points = random.normal(size=(9, 3))
    similarity = compose(1.3 * rotation(np.array([2.0, 1, -1])), np.array([5.0, 6, 7]))
    affine = compose(random.normal(size=(3, 3)), np.ones(3))
    np.testing.assert_allclose(fit_similarity(points, transform(similarity, points)), similarity, atol=1e-9)
    np.testing.assert_allclose(fit_affine(points, transform(affine, points)), affine, atol=1e-9)


def test_a_similarity_never_mirrors():
    points = random.normal(size=(9, 3))
    assert np.linalg.det(fit_similarity(points, points * [-1, 1, 1])) > 0


def test_every_view_of_a_volume_keeps_its_values_in_place(ramp):
    points = ramp.grid.centre + random.uniform(-5, 5, (40, 3))
    upright = Grid.around(points, 1.3, margin=2)
    for view in (
        ramp,
        ramp.reoriented(),
        ramp.reduced(4.0),
        ramp.around(points),
        ramp.padded(2),
        ramp.resampled(upright),
    ):
        np.testing.assert_allclose(view.sample(points), points @ SLOPE, atol=0.02)


def test_reoriented_axes_run_along_left_posterior_and_superior(ramp):
    grid = ramp.reoriented().grid
    assert (np.diag(grid.affine)[:3] / grid.spacing > 0.9).all()


def test_only_points_beyond_the_voxels_are_outside(ramp):
    values = ramp.sample(ramp.grid.to_world(np.array([[-0.4, 3, 3], [-0.6, 3, 3], [3, 3, 69.6]])), outside=np.nan)
    assert np.isnan(values).tolist() == [False, True, True]


def test_a_pyramid_drops_padding_of_any_value(ramp):
    padded = ramp.padded(np.array([3, 0, 5]))
    twice = Volume(np.pad(padded.array, [(0, 4)] * 3, constant_values=-3024), Grid((30, 94, 84), padded.grid.affine))
    assert Pyramid.of(twice).scan.grid.matches(ramp.grid)


def test_a_warp_is_undone_by_its_backward_map():
    lattice = Grid.around(np.array([[-30.0] * 3, [30.0] * 3]), 3.0)
    warp = Warp(
        compose(rotation(np.ones(3)), np.ones(3)), Volume(3 * np.sin(lattice.points()[..., ::-1] / 12), lattice)
    )
    points = random.uniform(-20, 20, (100, 3))
    np.testing.assert_allclose(warp.backward(warp(points)), points, atol=0.1)
