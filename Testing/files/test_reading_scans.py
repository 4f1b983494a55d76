import gzip
import struct
import tracemalloc

import numpy as np
import pytest
import SimpleITK as sitk

from appearance_models.errors import InputError
from appearance_models.imaging.limits import check_voxel_count
from appearance_models.imaging.sitk_images import to_image, to_volume
from appearance_models.imaging.volume import Volume
from appearance_models.io.reading import read_scan
from appearance_models.io.writing import write_volume
from odd_inputs import LINEAR_PARTS, is_ramp, ramp, write_dicom

SUFFIXES = [".nrrd", ".nii", ".nii.gz", ".mha"]


def refusal(path):
    with pytest.raises(InputError) as caught:
        read_scan(path)
    message = str(caught.value)
    assert message.startswith(str(path)) and "\n" not in message
    return message


def patched(path, offset, layout, *values):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, offset, *values)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("axes", LINEAR_PARTS)
def test_every_voxel_comes_back_in_its_place(tmp_path, capfd, axes, suffix):
    write_volume(ramp(LINEAR_PARTS[axes]), tmp_path / f"scan{suffix}")
    assert is_ramp(read_scan(tmp_path / f"scan{suffix}"))
    assert not capfd.readouterr().err


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".nhdr", ".mhd"])
def test_places_agree_with_simpleitk(tmp_path, suffix):
    image = sitk.GetImageFromArray(np.arange(24, dtype=np.int16).reshape(2, 3, 4))
    image.SetSpacing((0.5, 2, 3))
    image.SetOrigin((300, -20, 7))
    image.SetDirection(LINEAR_PARTS["oblique"].ravel().tolist())
    sitk.WriteImage(image, tmp_path / f"scan{suffix}")
    point = np.array([image.TransformIndexToPhysicalPoint((3, 1, 0))])
    assert read_scan(tmp_path / f"scan{suffix}").sample(point) == pytest.approx(image[3, 1, 0], abs=1e-3)


@pytest.mark.parametrize("name", ["a b é 肝脏.nii.gz", "A.NII.GZ", "A.NII", "A.NRRD", "A.MHA", "v1.2 100%.nrrd"])
def test_any_file_name_works(tmp_path, name):
    write_volume(ramp(), tmp_path / "données 病人" / name)
    assert [path.name for path in (tmp_path / "données 病人").iterdir()] == [name]
    assert is_ramp(read_scan(tmp_path / "données 病人" / name))


@pytest.mark.parametrize(
    ("slope", "intercept", "dtype"), [(0.25, -3, np.float32), (1, -1024, np.int16), (0, 5, np.int16)]
)
def test_a_slope_and_intercept_are_applied(tmp_path, slope, intercept, dtype):
    stored = np.arange(1680, dtype=np.int16).reshape(10, 12, 14)
    write_volume(Volume(stored, ramp().grid), tmp_path / "scan.nii")
    scan = read_scan(patched(tmp_path / "scan.nii", 112, "2f", slope, intercept))
    assert scan.array.dtype == dtype
    assert np.array_equal(scan.array, stored * slope + intercept if slope else stored)


def test_a_sheared_sform_counts_unless_it_is_a_registration(tmp_path):
    write_volume(ramp(LINEAR_PARTS["sheared"]), tmp_path / "only.nii")
    assert is_ramp(read_scan(patched(tmp_path / "only.nii", 252, "2h", 0, 2)))
    write_volume(ramp(), tmp_path / "both.nii")
    patched(tmp_path / "both.nii", 280, "12f", 1, 0.1, 0, 5, 0, 1, 0.2, 6, 0, 0, 1, 7)
    assert is_ramp(read_scan(patched(tmp_path / "both.nii", 252, "2h", 1, 4)))


def test_a_huge_intercept_keeps_fine_steps(tmp_path):
    stored = np.arange(1680, dtype=np.int16).reshape(10, 12, 14)
    write_volume(Volume(stored, ramp().grid), tmp_path / "scan.nii")
    scan = read_scan(patched(tmp_path / "scan.nii", 112, "2f", 0.001, 1e6))
    assert scan.array == pytest.approx(stored * 0.001, abs=1e-5)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_nan_voxel_is_filled_from_its_neighbours(tmp_path, suffix):
    volume = ramp()
    volume.array[4, 5, 6] = np.nan
    write_volume(volume, tmp_path / f"scan{suffix}")
    assert is_ramp(read_scan(tmp_path / f"scan{suffix}"))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_trailing_axis_of_length_one_is_accepted(tmp_path, suffix):
    sitk.WriteImage(sitk.JoinSeries([to_image(ramp())]), tmp_path / f"scan{suffix}")
    assert is_ramp(read_scan(tmp_path / f"scan{suffix}"))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (sitk.Image([8, 8], sitk.sitkInt16), "2D"),
        (sitk.Image([8, 8, 1], sitk.sitkInt16), "2D"),
        (sitk.Image([8, 8, 8, 3], sitk.sitkInt16), "4D"),
        (sitk.Image([8, 8, 8], sitk.sitkVectorUInt8, 3), "colour"),
    ],
    ids=["2D", "one slice", "4D", "colour"],
)
def test_what_is_no_scalar_volume_is_refused_by_name(tmp_path, image, cause, suffix):
    sitk.WriteImage(image, tmp_path / f"scan{suffix}")
    assert cause in refusal(tmp_path / f"scan{suffix}").removeprefix(str(tmp_path))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("share", [0, 0.02, 0.6, 0.98])
def test_a_truncated_scan_gets_one_line(tmp_path, capfd, suffix, share):
    path = tmp_path / f"scan{suffix}"
    write_volume(Volume(np.random.default_rng(0).random((10, 12, 14)), ramp().grid), path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert "Get a new copy" in refusal(path)
    assert suffix == ".mha" or not capfd.readouterr().err  # MetaImage's library has its own say.


@pytest.mark.parametrize(("side", "cause"), [(10_000, "limit"), (1200, "truncated")])
@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz", ".mha"])
def test_a_header_cannot_ask_for_a_large_allocation(tmp_path, suffix, side, cause):
    path = tmp_path / f"scan{suffix}"
    write_volume(ramp(), path)
    if suffix == ".nii.gz":
        path.write_bytes(gzip.decompress(path.read_bytes()))
        path.write_bytes(gzip.compress(patched(path, 42, "3h", side, side, side).read_bytes()))
    else:
        path.write_bytes(path.read_bytes().replace(b"14 12 10", f"{side} {side} {side}".encode()))
    tracemalloc.start()
    message = refusal(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert cause in message.removeprefix(str(path)) and peak < 50e6


def test_a_whole_body_ct_is_within_the_limit():
    check_voxel_count((512, 512, 2000), "ct")
    with pytest.raises(InputError, match="limit"):
        check_voxel_count((2048, 2048, 2000), "ct")


def test_missing_and_foreign_files_are_named(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.nrrd")
    assert "without a DICOM series" in refusal(tmp_path)
    (tmp_path / "notes.txt").write_text("not a scan")
    assert "is no NRRD" in refusal(tmp_path / "notes.txt")


def test_an_image_is_not_copied_and_outlives_its_owner():
    image = to_image(ramp())
    volume = to_volume(image, "image")
    assert np.shares_memory(volume.array, sitk.GetArrayViewFromImage(image))
    del image
    assert is_ramp(volume)


@pytest.mark.parametrize(
    "origins",
    [
        [(10, 20, 2 * z) for z in range(8)],
        [(10, 20, -2 * z) for z in range(8)],
        [(10, 20 + z, 3 * z) for z in range(8)],
        [(10, 20, z) for z in (0, 1, 2, 3, 6, 9, 14, 19)],
        [(10, 20 + z, 2 * z) for z in (0, 1, 2, 3, 6, 9, 14, 19)],
    ],
    ids=["even", "feet first", "gantry tilt", "uneven", "uneven and tilted"],
)
def test_a_dicom_series_is_right_in_millimetres(tmp_path, capfd, origins):
    scan = read_scan(write_dicom(tmp_path / "série 1", origins))
    assert is_ramp(scan)
    assert sorted({*scan.grid.corners[:, 2].round(3)}) == sorted([origins[0][2], origins[-1][2]])
    assert not capfd.readouterr().err


def test_one_file_chooses_among_the_series_in_a_folder(tmp_path):
    write_dicom(tmp_path, [(0, 0, z) for z in range(4)], "1.2.3.4")
    write_dicom(tmp_path, [(0, 0, z) for z in range(6)], "1.2.3.5")
    assert "2 DICOM series" in refusal(tmp_path)
    assert read_scan(tmp_path / "IM1.2.3.5-7").grid.shape == (6, 12, 14)


def test_a_dynamic_dicom_series_is_refused(tmp_path):
    assert "4D" in refusal(write_dicom(tmp_path, [(0, 0, z // 2) for z in range(8)])).removeprefix(str(tmp_path))


@pytest.mark.parametrize("kept", [300, -100])
def test_a_truncated_dicom_slice_is_not_passed_over(tmp_path, capfd, kept):
    damaged = write_dicom(tmp_path, [(0, 0, z) for z in range(8)]) / "IM1.2.3.4-14"
    damaged.write_bytes(damaged.read_bytes()[:kept])
    with pytest.raises(InputError, match=damaged.name):
        read_scan(tmp_path)
    assert not capfd.readouterr().err


def test_only_dicom_declares_a_modality(tmp_path):
    write_volume(ramp(), tmp_path / "scan.nrrd")
    series = write_dicom(tmp_path / "series", [(0, 0, z) for z in range(4)])
    assert [read_scan(path).modality for path in (series, tmp_path / "scan.nrrd")] == ["CT", ""]
