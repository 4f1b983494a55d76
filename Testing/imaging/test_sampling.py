import numpy as np
import pytest
from scipy import ndimage

from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.sampling import filter_axes, interpolate, smooth
from appearance_models.imaging.volume import Volume

random = np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(7, 9, 5), (1, 4, 6), (5, 1, 1)])
@pytest.mark.parametrize("dtype", [np.float32, np.int16, bool])
def test_interpolation_agrees_with_scipy_inside_and_beyond_the_edge(shape, dtype):
    array = random.integers(0, 2 if dtype is bool else 900, shape).astype(dtype)
    indices = random.uniform(-2, 10, (20000, 3))
    expected = ndimage.map_coordinates(array.astype(float), indices.T, order=1, mode="nearest")
    np.testing.assert_allclose(interpolate(array, indices), expected, atol=2e-3)


def test_channels_are_interpolated_separately():
    array, indices = random.normal(size=(4, 5, 6, 2, 3)), random.uniform(0, 4, (50, 3))
    np.testing.assert_allclose(interpolate(array, indices)[:, 1, 2], interpolate(array[..., 1, 2].copy(), indices))


def test_smoothing_agrees_with_scipy_averaged_over_the_inside():
    array, sigma = random.normal(size=(12, 15, 9)), np.array([1.0, 2.0, 0.5])
    weights = ndimage.gaussian_filter(np.ones_like(array), sigma, mode="constant")
    expected = ndimage.gaussian_filter(array, sigma, mode="constant") / weights
    np.testing.assert_allclose(smooth(array, sigma), expected, atol=1e-5)


def test_axis_filters_agree_with_einsum():
    array = random.normal(size=(3, 4, 5, 2))
    matrices = [random.normal(size=(new, old)) for new, old in ((6, 3), (2, 4), (5, 5))]
    expected = np.einsum("ai,bj,ck,ijkl->abcl", *matrices, array)
    np.testing.assert_allclose(filter_axes(array, matrices), expected, atol=1e-4)


@pytest.mark.parametrize("outside", [None, -7.0])
@pytest.mark.parametrize("shape", [(7, 9, 5), (1, 4, 6), (6, 5, 4, 2)])
def test_a_grid_with_the_same_axes_reads_what_its_points_read(shape, outside):
    frame = compose(rotation(np.array([0.3, -0.2, 0.5])) * [1, 2, 3], np.array([4.0, 5, 6]))
    volume = Volume(random.normal(size=shape), Grid(shape[:3], frame))
    grid = Grid((12, 5, 8), frame @ compose(np.diag([0.7, -1.3, 0.31]), np.array([-1.1, 4.2, 1.05])))
    expected = volume.sample(grid.points(), outside)
    np.testing.assert_allclose(volume.resampled(grid, outside).array, expected, atol=1e-4)
