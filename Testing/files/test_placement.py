"""A result lies on its NIfTI scan in nibabel and in ITK, and what they draw on it is read in the same place."""

import pickle

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from appearance_models.imaging.segmentation import Segmentation
from appearance_models.imaging.sitk_images import grid_of
from appearance_models.imaging.volume import Volume
from appearance_models.io.reading import read_scan, read_segmentation
from appearance_models.io.writing import write_segmentation, write_volume
from odd_inputs import NIFTI_HEADERS, write_nifti_scan


@pytest.fixture(params=NIFTI_HEADERS)
def box(tmp_path, request):
    return write_nifti_scan(tmp_path / "scan.nii", *NIFTI_HEADERS[request.param])


@pytest.fixture
def scan(tmp_path, box):
    return pickle.loads(pickle.dumps(read_scan(tmp_path / "scan.nii"))).grid


def test_a_result_has_both_transforms_of_its_scan(tmp_path, box, scan):
    write_segmentation(Segmentation.from_label_map(Volume(box, scan)), tmp_path / "result.nii.gz")
    theirs, ours = (nibabel.load(tmp_path / name) for name in ("scan.nii", "result.nii.gz"))
    assert np.array_equal(ours.get_fdata(), box.T) and ours.affine == pytest.approx(theirs.affine, abs=1e-4)
    assert ours.header["sform_code"] == theirs.header["sform_code"]
    assert not theirs.header["qform_code"] or ours.get_qform() == pytest.approx(theirs.get_qform(), abs=1e-4)


@pytest.mark.parametrize("suffix", [".nii", ".nrrd", ".mha", ".seg.nrrd"])
def test_itk_finds_a_result_on_its_scan(tmp_path, box, scan, suffix):
    write_segmentation(Segmentation.from_label_map(Volume(box, scan)), tmp_path / f"result{suffix}")
    masked = sitk.Mask(sitk.ReadImage(tmp_path / "scan.nii"), sitk.ReadImage(tmp_path / f"result{suffix}"))
    assert np.array_equal(sitk.GetArrayFromImage(masked) > 0, box)  # Mask refuses images that lie apart.


def test_a_part_of_the_scan_is_placed_by_naming_the_scan(tmp_path, box, scan):
    write_volume(Volume(box, scan).cropped(np.s_[5:, 1:8, 2:]), tmp_path / "part.nii", scan)
    part = nibabel.load(tmp_path / "scan.nii").slicer[2:, 1:8, 5:]
    assert nibabel.load(tmp_path / "part.nii").affine == pytest.approx(part.affine, abs=1e-4)
    part = sitk.ReadImage(tmp_path / "scan.nii")[2:, 1:8, 5:]
    assert grid_of(sitk.ReadImage(tmp_path / "part.nii")).matches(grid_of(part))
    assert np.array_equal(read_segmentation(tmp_path / "part.nii", scan=scan).segments[0].on(scan), box)


@pytest.mark.parametrize("way", ["header", "affine", "cropped", "canonical"])
def test_a_label_from_nibabel_is_read_where_it_was_drawn(tmp_path, box, scan, way):
    image = nibabel.load(tmp_path / "scan.nii")
    label = nibabel.Nifti1Image(box.T, image.affine, image.header if way == "header" else None)
    changed = {"cropped": label.slicer[2:, 1:8, 5:], "canonical": label.as_reoriented([[1, -1], [0, 1], [2, 1]])}
    nibabel.save(changed.get(way, label), tmp_path / "label.nii.gz")
    assert np.array_equal(read_segmentation(tmp_path / "label.nii.gz", scan=scan).segments[0].on(scan), box)


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd"])
@pytest.mark.parametrize("cropped", [False, True])
def test_a_label_from_itk_is_read_where_it_was_drawn(tmp_path, box, scan, suffix, cropped):
    label = sitk.GetImageFromArray(box)
    label.CopyInformation(sitk.ReadImage(tmp_path / "scan.nii"))
    sitk.WriteImage(label[2:, 1:8, 5:] if cropped else label, tmp_path / f"label{suffix}")
    read = read_segmentation(tmp_path / f"label{suffix}", scan=scan)
    assert np.array_equal(read.segments[0].on(scan), box) and (read.grid is scan) != cropped
