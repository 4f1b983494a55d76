import io

import numpy as np
import pytest
from scipy import ndimage

from appearance_models.formats.archive import Format
from appearance_models.formats.schema import Array
from appearance_models.imaging.precision import rounded, to_levels

FORMAT = Format("array", Array("* * *"))
random = np.random.default_rng(0)
SMOOTH = 100 * ndimage.gaussian_filter(random.normal(size=(30, 20, 25)), 3)


def stored(array):
    FORMAT.write(array, file := io.BytesIO())
    return FORMAT.read(file, "array"), len(file.getvalue())


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    "array",
    [
        SMOOTH,
        rounded(SMOOTH, 0.02),
        rounded(1000 * SMOOTH, 70),
        np.where(SMOOTH > 1, np.nan, rounded(SMOOTH, 0.1)),
        np.where(SMOOTH > 1, np.inf, rounded(SMOOTH, 0.1)),
        random.integers(-32767, 32767, SMOOTH.shape),
        0 * SMOOTH,
        np.nan * SMOOTH,
    ],
)
def test_every_array_comes_back_exactly(array, dtype):
    back = stored(array.astype(dtype))[0]
    np.testing.assert_array_equal(back, array.astype(dtype), strict=True)


def test_a_rounded_field_takes_a_few_bits_a_value():
    field = rounded(SMOOTH, 0.02)
    assert abs(field - SMOOTH).max() <= 0.01
    assert stored(field)[1] < field.nbytes / 6


def test_levels_follow_the_range_whatever_the_unit():
    for values in (1e-6 * SMOOTH, np.where(SMOOTH > 1, np.nan, 1e6 * SMOOTH)):
        assert np.nanmax(abs(to_levels(values, 500) - values)) <= (np.nanmax(values) - np.nanmin(values)) / 1000
