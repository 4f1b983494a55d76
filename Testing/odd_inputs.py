"""Small inputs in the forms that users really bring."""

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from appearance_models.errors import InputError
from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.volume import Volume

GRADIENT = np.array([3.0, -2.0, 5.0])
LINEAR_PARTS = {
    "plain": np.eye(3)[::-1],
    "flipped": np.diag([-1.0, -1.0, 1.0])[::-1],
    "permuted": np.eye(3)[[1, 0, 2]],
    "left-handed": np.diag([1.0, 1.0, -1.0])[::-1],
    "oblique": rotation(np.array([0.3, -0.2, 0.5])),
    "thick slices": np.diag([3.0, 0.5, 0.5])[::-1],
    "sheared": np.array([[0, 0, 1.0], [0.4, 1, 0], [1, 0, 0]]),
    "mouse": np.eye(3)[::-1] * 0.05,
}


def ramp(linear=LINEAR_PARTS["plain"], shape=(10, 12, 14)):
    """A volume, 300 mm from the origin, whose values say where in space they lie."""
    grid = Grid(shape, compose(linear, np.array([300.0, -40.0, 25.0])))
    return Volume((grid.points() @ GRADIENT).astype(np.float32), grid)


def is_ramp(volume, tolerance=0.01):
    return abs(volume.array - volume.grid.points() @ GRADIENT).max() < tolerance


def write_dicom(folder, origins, series="1.2.3.4", shape=(12, 14), value=None):
    """A slice of 1 x 2 mm pixels at each origin, named out of order. It holds the ramp unless `value` gives another."""
    folder.mkdir(parents=True, exist_ok=True)
    writer = sitk.ImageFileWriter()
    writer.KeepOriginalImageUIDOn()
    writer.SetImageIO("GDCMImageIO")
    for index, origin in enumerate(origins):
        grid = Grid((1, *shape), compose(np.diag([1.0, 2.0, 1.0])[::-1], np.array(origin)))
        values = value(grid.points()) if value else grid.points() @ GRADIENT
        image = sitk.GetImageFromArray(np.rint(values[0]).astype(np.int16))
        image.SetSpacing((1.0, 2.0))
        tags = {
            "0008|0060": "CT",
            "0020|000d": "1.2.3",
            "0020|000e": series,
            "0020|0013": str(index),
            "0020|0032": "\\".join(map(str, origin)),
            "0020|0037": "1\\0\\0\\0\\1\\0",
        }
        for tag, text in tags.items():
            image.SetMetaData(tag, text)
        writer.SetFileName(str(folder / f"IM{series}-{index * 7 % 101}"))
        writer.Execute(image)
    return folder


def cause(read, path, *arguments, **options):
    """What the one line of a refusal says after the file's name."""
    with pytest.raises(InputError) as caught:
        read(path, *arguments, **options)
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and "\n" not in message
    return message.removeprefix(f"{path}: ")


def item(**elements):
    dataset = pydicom.Dataset()
    dataset.update(elements)
    return dataset


def dicom_object(storage, **elements):
    """A DICOM file's content, of the class with that last part of its identifier."""
    dataset = item(SOPClassUID=f"1.2.840.10008.5.1.4.1.1.{storage}", SOPInstanceUID=pydicom.uid.generate_uid())
    dataset.update(dict.fromkeys(("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber"), ""))
    dataset.update(dict.fromkeys(("StudyID", "StudyDate", "StudyTime"), ""))
    dataset.update({"StudyInstanceUID": "1.2", "FrameOfReferenceUID": "1.3", "SeriesInstanceUID": f"1.{storage}"})
    dataset.update(elements)
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    return dataset


def saved(dataset, path):
    dataset.save_as(path, enforce_file_format=True)
    return path


def slice_grid(origin, axes):
    """Pixels of 1 x 2 mm. The columns of `axes` are the directions of the rows, the columns and the normal."""
    return Grid((1, 13, 15), compose((axes * [1, 2, 1])[:, ::-1], np.array(origin, float)))


def mr_slice(origin, axes=LINEAR_PARTS["plain"][::-1], **elements):
    """A slice of the ramp, which it holds to within a half."""
    dataset = dicom_object("4", Modality="MR", PixelSpacing=[2, 1], SliceThickness=1, **elements)
    dataset.ImagePositionPatient = [round(float(each), 5) for each in origin]
    dataset.ImageOrientationPatient = axes.T[:2].ravel().round(8).tolist()
    values = slice_grid(origin, axes).points()[0] @ GRADIENT
    dataset.set_pixel_data(np.rint(values).astype(np.int16), "MONOCHROME2", 16)
    return dataset


def write_slices(folder, slices):
    folder.mkdir(exist_ok=True)
    for dataset in slices:
        saved(dataset, folder / dataset.SOPInstanceUID)
    return folder


def _ras(change=None, shift=0.0):
    affine = compose(rotation(np.array([0.2, -0.1, 0.3])) * [1.0, 1.5, 2.0], np.array([30.0, -20.0, 10.0]))
    return compose(np.eye(3), np.array([shift, 0, 0])) @ affine @ (np.eye(4) if change is None else change)


_TILT = compose(np.array([[1, 0, 0], [0, 1, 0.5], [0, 0, 1]]), np.zeros(3))
_MIRROR = np.diag([1.0, 1, -1, 1])
NIFTI_HEADERS = {  # The qform and its code, and the sform and its code.
    "alike": (_ras(), 1, _ras(), 1),
    "qform only": (_ras(_MIRROR), 1, _ras(), 0),
    "sform only": (_ras(), 0, _ras(_MIRROR), 2),
    "registered": (_ras(), 1, _ras(shift=10), 2),
    "registered by whole voxels": (np.eye(4), 1, compose(np.eye(3), np.array([3, 0, 0])), 2),
    "registered, left-handed": (_ras(_MIRROR), 2, _ras(_MIRROR @ _TILT, 10), 4),
    "two scanner frames": (_ras(), 1, _ras(shift=10), 1),
    "sheared": (_ras(_TILT), 1, _ras(_TILT), 1),
    "sheared, left-handed": (_ras(_MIRROR @ _TILT), 1, _ras(_MIRROR @ _TILT), 2),
}


def write_nifti_scan(path, qform, qform_code, sform, sform_code):
    """Written by nibabel. Returns a box, in the order of our arrays, that is different along every axis."""
    image = nibabel.Nifti1Image(np.arange(14 * 12 * 10, dtype=np.int16).reshape(14, 12, 10), None)
    image.header.set_qform(qform, qform_code)
    image.header.set_sform(sform, sform_code)
    nibabel.save(image, path)
    return np.pad(np.ones((3, 4, 5), np.uint8), ((6, 1), (2, 6), (3, 6)))
