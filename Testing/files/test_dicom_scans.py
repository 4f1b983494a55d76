import shutil
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from appearance_models.io.dicom import series_files
from appearance_models.io.reading import read_scan
from appearance_models.io.writing import write_volume
from odd_inputs import (
    GRADIENT,
    LINEAR_PARTS,
    cause,
    dicom_object,
    is_ramp,
    item,
    mr_slice,
    ramp,
    saved,
    slice_grid,
    write_slices,
)

AXIAL, CORONAL = np.eye(3), np.eye(3)[:, [0, 2, 1]]
EVEN = [(10, 20, 2 * z) for z in range(8)]


def enhanced(origins, axes=AXIAL):
    """The ramp in one file, with another slope and intercept in every frame."""
    frames, planes = [], []
    for index, origin in enumerate(origins):
        slope, intercept = (index + 1) / 64, -50.0 * index - 100
        planes.append(np.rint((slice_grid(origin, axes).points()[0] @ GRADIENT - intercept) / slope))
        frames.append(
            item(
                PlanePositionSequence=[item(ImagePositionPatient=list(origin))],
                PlaneOrientationSequence=[item(ImageOrientationPatient=axes.T[:2].ravel().round(8).tolist())],
                PixelValueTransformationSequence=[item(RescaleSlope=slope, RescaleIntercept=intercept)],
            )
        )
    shared = [item(PixelMeasuresSequence=[item(PixelSpacing=[2, 1], SpacingBetweenSlices=7)])]
    dataset = dicom_object(
        "4.1", Modality="MR", SharedFunctionalGroupsSequence=shared, PerFrameFunctionalGroupsSequence=frames
    )
    dataset.set_pixel_data(np.array(planes, np.uint16), "MONOCHROME2", 16)
    return dataset


@pytest.mark.parametrize("axes", [AXIAL, LINEAR_PARTS["oblique"]], ids=["axial", "oblique"])
@pytest.mark.parametrize(
    "origins",
    [EVEN[3:] + EVEN[:3], [(10, 20 + z, 3 * z) for z in range(6)], [(10, 20, z) for z in (9, 0, 1, 2, 3, 6, 12)]],
    ids=["two packages", "tilted", "uneven"],
)
def test_each_frame_has_its_own_position_and_rescale(tmp_path, origins, axes):
    scan = read_scan(saved(enhanced(origins, axes), tmp_path / "a.dcm"))
    assert is_ramp(scan, 0.1) and scan.modality == "MR" and scan.grid.contains(np.array(origins, float)).all()


@pytest.mark.parametrize("syntax", [pydicom.uid.RLELossless, pydicom.uid.JPEGLSLossless])
def test_compressed_frames_keep_their_own_rescale(tmp_path, capfd, syntax):
    dataset = enhanced(EVEN[::-1])
    dataset.compress(syntax)
    path = saved(dataset, tmp_path / "a.dcm")
    assert is_ramp(read_scan(path), 0.1) and not capfd.readouterr().err
    path.write_bytes(path.read_bytes()[:-200])
    assert "truncated" in cause(read_scan, path)


@pytest.mark.parametrize("name", ["implicit", "bigendian", "RLE", "jp2klossless", "jpeg_ls_lossless"])
def test_every_encoding_gives_the_values_that_itk_reads(tmp_path, name):
    original = Path(pydicom.__file__).parent / "data" / "test_files" / f"MR_small_{name}.dcm"
    dataset = pydicom.dcmread(original)
    for index in range(2):
        dataset.ImagePositionPatient[2] = index
        dataset.save_as(tmp_path / f"{index}.dcm")
    assert np.array_equal(read_scan(tmp_path).array[1], sitk.GetArrayFromImage(sitk.ReadImage(original))[0])


def test_frames_that_make_no_volume_are_refused(tmp_path):
    path = tmp_path / "a.dcm"
    assert "4D" in cause(read_scan, saved(enhanced(EVEN[:4] * 2), path))
    assert "shifted" in cause(read_scan, saved(enhanced([*EVEN[:3], (14, 20, 6), *EVEN[4:]]), path))
    assert "slices are missing" in cause(read_scan, saved(enhanced(EVEN[:3] + EVEN[4:]), path))
    dataset = enhanced(EVEN)
    dataset.PerFrameFunctionalGroupsSequence[7].PixelMeasuresSequence = [item(PixelSpacing=[2, 1.5])]
    assert "frames differ" in cause(read_scan, saved(dataset, path))
    del dataset.PerFrameFunctionalGroupsSequence
    assert "Enhanced MR Image whose frames state no position" in cause(read_scan, saved(dataset, path))


@pytest.mark.parametrize(
    ("lost", "numbered"), [({1}, False), ({5}, False), ({4, 5, 6}, False), ({4, 6}, False), ({3, 5, 7, 9}, True)]
)
def test_missing_slices_are_not_made_up(tmp_path, lost, numbered):
    slices = [mr_slice((0, 0, 2 * z), InstanceNumber=z if numbered else None) for z in range(12) if z not in lost]
    assert "slices are missing" in cause(read_scan, write_slices(tmp_path, slices))


def test_a_series_is_found_among_what_lies_beside_it(tmp_path, capfd):
    slices = [mr_slice(origin) for origin in EVEN]
    others = [
        mr_slice((0, 0, 0), CORONAL),
        mr_slice((0, 0, 3), ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]),
        *(mr_slice((z, z, z), np.roll(AXIAL, turn, 0), SeriesInstanceUID="1.9") for z in range(3) for turn in range(3)),
        dicom_object("481.3", Modality="RTSTRUCT"),
        dicom_object("481.2", Rows=2, Columns=2),
        dicom_object("66.4", Rows=2, Columns=2),
    ]
    write_slices(tmp_path, slices + others)
    shutil.copyfile(tmp_path / slices[2].SOPInstanceUID, tmp_path / "copy")
    write_volume(ramp(), tmp_path / "result.nii.gz")
    (tmp_path / "notes.txt").write_text("seen")
    for path in (tmp_path, tmp_path / "copy"):
        scan = read_scan(path)
        assert scan.grid.shape == (8, 13, 15) and is_ramp(scan)
    assert [len(files) for files in sorted(series_files(tmp_path), key=len)] == [9, 10] and not capfd.readouterr().err


def test_old_files_without_a_preamble_are_read(tmp_path):
    for index, origin in enumerate(EVEN):
        dataset = mr_slice(origin)
        del dataset.file_meta
        dataset.save_as(tmp_path / f"IM{index}", implicit_vr=True)
    assert is_ramp(read_scan(tmp_path))


@pytest.mark.parametrize(
    ("storage", "kind"), [("66.4", "SEG"), ("481.3", "RTSTRUCT"), ("481.2", "RT Dose"), ("481.5", "RT Plan")]
)
def test_what_is_no_scan_is_refused_by_name(tmp_path, storage, kind):
    path = saved(dicom_object(storage), tmp_path / "a.dcm")
    assert cause(read_scan, path).startswith(f"is a DICOM {kind}, not a scan")
    assert cause(read_scan, tmp_path).startswith(f"holds a DICOM {kind}, not a scan")
