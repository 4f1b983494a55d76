"""Every file that other programs wrote gives a right result or a clear refusal."""

import numpy as np
import pytest
import SimpleITK as sitk

from appearance_models.errors import InputError
from appearance_models.io.meshes import read_surface
from appearance_models.io.reading import read_scan, read_segmentation

REFUSED_SCANS = {"example4d.nii.gz": "4D series"}


@pytest.fixture(scope="module")
def files(real_data):
    return real_data / "files"


def oracle(path):
    return sitk.ReadImage(
        sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(path.parent)) if path.suffix == ".dcm" else path
    )


def test_every_file_is_read_as_simpleitk_places_it_or_refused_by_name(files, capfd):
    scans = 0
    for path in sorted(files.rglob("*")):
        if path.is_file() and (path.suffix != ".dcm" or path.stem.endswith("0")):
            try:
                scan = read_scan(path)
            except InputError as error:
                assert str(error).startswith(f"{path}: ") and REFUSED_SCANS.get(path.name, "") in str(error)
                assert (
                    path.name in REFUSED_SCANS
                    or ".seg." in path.name
                    or path.suffix not in (".gz", ".nii", ".nrrd", ".dcm")
                )
                continue
            image, scans = oracle(path), scans + 1
            indices = np.random.default_rng(0).integers(0, image.GetSize(), (200, 3)).tolist()
            points = np.array([image.TransformIndexToPhysicalPoint(index) for index in indices])
            assert scan.sample(points) == pytest.approx([max(image[index], -1024) for index in indices], abs=0.5), path
    assert scans >= 19 and not capfd.readouterr().err


def test_exactly_the_segmentations_and_closed_models_are_read_as_segments(files):
    for path in sorted(each for each in files.rglob("*") if each.is_file() and each.suffix != ".dcm"):
        if any(part in path.name for part in ("seg.nrrd", "_label", "sphere", "liver", ".stl")):
            assert all(segment.voxel_count for segment in read_segmentation(path).segments), path
        else:
            with pytest.raises(InputError, match=path.name):
                read_segmentation(path)


def test_overlapping_segments_are_each_whole(files):
    plain, layered = (
        read_segmentation(files / "slicerio" / f"Segmentation{name}.seg.nrrd") for name in ("", "Overlapping")
    )
    assert [each.voxel_count for each in layered.segments] == [*(each.voxel_count for each in plain.segments), 19139]
    assert layered.find("right lung").label.color == pytest.approx((0.0862745, 0.772549, 0.278431))
    assert layered.find("right lung").mask.grid.centre[0] < layered.find("left lung").mask.grid.centre[0]


def test_a_model_without_a_header_is_lps_and_the_flip_is_suggested(files):
    atlas = read_segmentation(files / "spl_abdominal_atlas" / "seg.nrrd")
    with pytest.raises(InputError, match="saved in RAS"):
        read_segmentation(files / "spl_abdominal_atlas" / "Model_3_liver.vtk", scan=atlas.find("3").mask.grid.padded(9))


@pytest.mark.parametrize("name", ["sphere.vtk", "sphere.vtp"])
def test_a_model_with_a_ras_header_is_flipped(files, name):
    assert read_surface(files / "slicer" / name).vertices[:, 0].tolist().count(pytest.approx(-0.216942, abs=1e-5)) == 2


def test_a_volume_mesh_is_refused_as_one(files):
    with pytest.raises(InputError, match="volume mesh"):
        read_segmentation(files / "slicer" / "PentaHexa.vtk")
