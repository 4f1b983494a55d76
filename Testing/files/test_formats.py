"""Each format's variants, as nibabel and ITK write them."""

import gzip
import sys

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from appearance_models.imaging.affine import LPS_RAS
from appearance_models.imaging.sitk_images import to_image
from appearance_models.io.reading import read_channels, read_scan, read_segmentation
from odd_inputs import LINEAR_PARTS, cause, is_ramp, ramp

RAMP = ramp(LINEAR_PARTS["oblique"])
AFFINE = (LPS_RAS @ RAMP.grid.affine)[:, [2, 1, 0, 3]]
KINDS = {
    "one.nii": nibabel.Nifti1Image,
    "two.nii": nibabel.Nifti2Image,
    "two.nii.gz": nibabel.Nifti2Image,
    "pair.hdr": nibabel.Nifti1Pair,
    "pair.img": nibabel.Nifti2Pair,
    "a.mgz": nibabel.MGHImage,
    "a.mgh": nibabel.MGHImage,
}


def written(folder, name, array=RAMP.array.T):
    KINDS[name](array, AFFINE).to_filename(folder / name)
    return folder / name


@pytest.mark.parametrize("name", KINDS)
def test_what_nibabel_writes_is_read_in_its_place(tmp_path, capfd, name):
    assert is_ramp(read_scan(written(tmp_path, name))) and not capfd.readouterr().err
    (segment,) = read_segmentation(written(tmp_path, name, (RAMP.array.T > 1120).astype(np.uint8))).segments
    assert np.array_equal(segment.on(RAMP.grid), RAMP.array > 1120)


@pytest.mark.parametrize("name", ["a.NII.gz", "a.nii.GZ", "a.Nii", "a.nii.gz", "a.nii"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_neither_the_case_nor_the_truth_of_a_suffix_matters(tmp_path, capfd, name, pack):
    (tmp_path / name).write_bytes(pack(written(tmp_path, "one.nii").read_bytes()))
    assert is_ramp(read_scan(tmp_path / name)) and not capfd.readouterr().err


def test_data_at_offset_zero_follows_the_header(tmp_path):
    path = written(tmp_path, "one.nii")
    path.write_bytes(path.read_bytes()[:108] + bytes(4) + path.read_bytes()[112:])
    assert is_ramp(read_scan(path))


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_the_other_byte_order_is_read(tmp_path, kind):
    header = kind.header_class(endianness=">")
    kind(RAMP.array.T, AFFINE, header).to_filename(tmp_path / "a.nii")
    assert is_ramp(read_scan(tmp_path / "a.nii"))


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("share", [0, 0.03, 0.9])
def test_truncated_data_is_refused(tmp_path, name, share):
    path = written(tmp_path, name)
    data = path.with_suffix(".img") if name.startswith("pair") else path
    data.write_bytes(data.read_bytes()[: int(share * data.stat().st_size)])
    assert "truncated" in cause(lambda _: read_scan(path), data)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("suffix", [".nhdr", ".mhd"])
def test_a_detached_header_is_held_against_its_data(tmp_path, monkeypatch, suffix, compressed):
    sitk.WriteImage(to_image(RAMP), path := tmp_path / f"a{suffix}", compressed)
    (data,) = set(tmp_path.iterdir()) - {path}
    assert is_ramp(read_scan(path))
    data.write_bytes(data.read_bytes()[:-100])
    assert "truncated" in cause(read_scan, path)
    monkeypatch.setattr(sitk.ImageFileReader, "Execute", lambda _: pytest.fail("the memory was taken"))
    path.write_bytes(path.read_bytes().replace(b"14 12 10", b"600 600 600"))
    assert "too short" in cause(read_scan, path)
    (tmp_path / "alone").mkdir()
    assert f"{data.name} is missing" in cause(read_scan, path.rename(tmp_path / "alone" / path.name))


def test_a_file_without_an_orientation_is_refused(tmp_path):
    nibabel.Nifti1Image(RAMP.array, None).to_filename(tmp_path / "a.nii")
    nibabel.AnalyzeImage(RAMP.array, AFFINE).to_filename(tmp_path / "a.hdr")
    (tmp_path / "a.nrrd").write_text(f"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n\n{'x' * 8}")
    (tmp_path / "a.mha").write_text(
        f"NDims = 3\nDimSize = 2 2 2\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n{'x' * 8}"
    )
    data = written(tmp_path, "a.mgh").read_bytes()
    (tmp_path / "a.mgh").write_bytes(data[:28] + bytes(2) + data[30:])
    for suffix, kind in {
        "nii": "NIfTI",
        "hdr": "Analyze",
        "nrrd": "NRRD",
        "mha": "MetaImage",
        "mgh": "FreeSurfer",
    }.items():
        said = cause(read_scan, tmp_path / f"a.{suffix}")
        assert kind in said and "states no orientation" in said


def test_transforms_that_disagree_on_the_sides_are_refused(tmp_path):
    image = nibabel.Nifti1Image(RAMP.array.T, AFFINE)
    image.header.set_qform(AFFINE * [-1, 1, 1, 1], 1)
    image.to_filename(tmp_path / "a.nii")
    assert "mirror images" in cause(read_scan, tmp_path / "a.nii")


def test_a_format_that_is_not_read_is_called_by_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # On Windows, ITK writes no TIFF to a path with an accent.
    sitk.WriteImage(to_image(RAMP), "a.tif")
    assert cause(read_scan, tmp_path / "a.tif").startswith("is a TIFF file")
    path = written(tmp_path, "a.mgz")
    monkeypatch.setitem(sys.modules, "nibabel.openers", None)
    assert "FreeSurfer volume, which needs the package nibabel" in cause(read_scan, path)


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha"])
@pytest.mark.parametrize("join", [sitk.JoinSeries, sitk.Compose])
def test_the_volumes_of_a_4d_file_are_its_channels(tmp_path, suffix, join):
    sitk.WriteImage(join([to_image(RAMP), to_image(RAMP) * 2]), tmp_path / f"a{suffix}")
    first, second = read_channels(tmp_path / f"a{suffix}")
    assert is_ramp(first) and np.array_equal(second.array, 2 * first.array) and second.grid is first.grid


def test_a_3d_file_is_one_channel(tmp_path):
    (only,) = read_channels(written(tmp_path, "one.nii"))
    assert is_ramp(only)
