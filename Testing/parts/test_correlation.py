import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from appearance_models.parts.correlation import Windows, strongest_peaks

random = np.random.default_rng(0)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_responses_are_the_correlation_coefficient_of_each_window(offset):
    image, templates = random.normal(size=(8, 9, 7)), random.normal(size=(2, 5, 5, 5))
    responses = Windows.of(image + offset, 5, flat=0).correlate(templates)
    windows = sliding_window_view(np.pad(image, 2, mode="edge"), (5, 5, 5)).reshape(-1, 125)
    expected = np.corrcoef(templates.reshape(2, -1), windows)[:2, 2:]
    np.testing.assert_allclose(responses.reshape(2, -1), expected, atol=1e-4)


def test_air_never_wins():
    image = np.full((30, 20, 20), -1000.0)
    image[:12] = random.normal(0, 200, (12, 20, 20))
    template = image[3:8, 3:8, 3:8].copy()
    image[20:25, 5:10, 5:10] += 1e-3 * template
    responses = Windows.of(image + random.normal(0, 1e-3, image.shape), 5).correlate(template[None])[0]
    assert np.unravel_index(responses.argmax(), image.shape) == (5, 5, 5)
    assert responses.max() <= 1
    assert abs(responses[16:]).max() < 0.05


def test_a_blank_image_has_no_peak():
    responses = Windows.of(np.zeros((9, 9, 9)), 5).correlate(random.normal(size=(1, 5, 5, 5)))
    assert np.isneginf(strongest_peaks(responses, 3)[1]).all()


def test_peaks_are_the_highest_local_maxima():
    responses = random.uniform(0, 1, (3, 12, 11, 10)).astype(np.float32)
    indices, scores = strongest_peaks(responses, 6)
    for response, found, found_scores in zip(responses, indices, scores, strict=True):
        inner = (slice(1, -1),) * 3
        maxima = response[inner][(response == ndimage.maximum_filter(response, 3))[inner]]
        np.testing.assert_allclose(found_scores, np.sort(maxima)[::-1][:6])
        np.testing.assert_allclose(response[tuple(np.rint(found).astype(int).T)], found_scores)


def test_a_peak_is_placed_between_voxels():
    centre = np.array([5.3, 4.6, 6.1])
    response = np.exp(-np.sum((np.moveaxis(np.indices((12, 12, 12)), 0, -1) - centre) ** 2, axis=-1) / 18)
    np.testing.assert_allclose(strongest_peaks(response[None].astype(np.float32), 1)[0][0, 0], centre, atol=0.02)
