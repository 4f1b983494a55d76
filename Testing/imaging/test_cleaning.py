import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from appearance_models.errors import InputError
from appearance_models.imaging.cleaning import clean_label_map, clean_scan
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.volume import Volume
from odd_inputs import ramp


def volume(array):
    return Volume(array, Grid(array.shape, np.eye(4)))


def cleaned(array):
    array.flags.writeable = False
    return clean_scan(volume(array), "scan").array


@pytest.fixture
def mr():
    return np.random.default_rng(0).integers(0, 800, (12, 12, 12)) / 8


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint16, np.int32, np.float32])
def test_a_clean_scan_is_neither_copied_nor_converted(mr, dtype):
    array = mr.astype(dtype)
    assert cleaned(array) is array


@pytest.mark.parametrize("padding", [-2000, -3024, -32768])
def test_ct_padding_becomes_air(unseen_case, padding):
    twin = unseen_case.scan.array
    padded = cleaned(np.pad(twin, 3, constant_values=padding))
    assert padded.dtype == np.int16
    assert np.array_equal(padded, np.pad(twin, 3, constant_values=-1024))


def test_signed_values_that_are_no_padding_are_kept(mr):
    phase = (80 * mr - 4000).astype(np.int16)
    assert cleaned(phase) is phase


@pytest.mark.parametrize(("offset", "dtype"), [(1e6, np.float32), (-1e6, np.float32), (1e12, np.float64)])
def test_a_huge_offset_is_removed_exactly(mr, offset, dtype):
    assert np.array_equal(cleaned((mr + offset).astype(dtype)), mr)
    assert np.array_equal(cleaned(np.pad(mr + offset, 2).astype(dtype)), np.pad(mr, 2))


def test_huge_values_without_an_offset_are_kept(mr):
    assert np.array_equal(cleaned(mr * 2**14), mr * 2**14)


@pytest.mark.parametrize("gap", [np.nan, np.inf, -np.inf, np.finfo(np.float32).min])
def test_a_lone_gap_is_interpolated_and_a_large_one_is_background(gap):
    twin = ramp().array
    array = twin.copy()
    array[5, 5, 5], array[-2:] = gap, gap
    filled = cleaned(array)
    assert filled[:-2] == pytest.approx(twin[:-2])
    assert (filled[-2:] == twin.min()).all()


@given(
    arrays.arrays(st.one_of(arrays.floating_dtypes(endianness="="), arrays.integer_dtypes(endianness="=")), (3, 3, 3))
)
def test_no_nan_comes_out(array):
    try:
        assert np.isfinite(cleaned(array)).all()
    except InputError as error:
        assert "no finite value" in str(error)


def test_axes_that_span_no_volume_are_refused(mr):
    with pytest.raises(InputError, match="scan: has no usable voxel size"):
        clean_scan(Volume(mr, Grid(mr.shape, np.diag([1.0, 0, 1, 1]))), "scan")


def test_a_label_map_of_floats_is_the_same(unseen_case):
    twin = unseen_case.segmentation.label_map()
    floats = twin.array * np.float32(0.999999)
    floats[0] = np.nan
    assert np.array_equal(clean_label_map(Volume(floats, twin.grid), "map").label_map().array, twin.array)


@pytest.mark.parametrize(
    "change", [lambda mr: mr / 100, lambda mr: mr.astype(np.uint8), lambda mr: -(mr > 50).astype(int)]
)
def test_probabilities_scans_and_negative_values_are_no_label_map(mr, change):
    with pytest.raises(InputError, match="map: is no label map"):
        clean_label_map(volume(change(mr)), "map")
