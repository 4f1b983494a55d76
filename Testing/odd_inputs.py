"""Small inputs in the forms that users really bring."""

import numpy as np
import SimpleITK as sitk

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
