"""Volumes to and from SimpleITK images, whose axes are in the opposite order."""

import numpy as np
import SimpleITK as sitk

from .affine import compose
from .grid import Grid
from .limits import check_three_dimensional
from .volume import Volume


class _Pixels:
    """Lends an image's memory to numpy, and keeps the image alive for as long as the array."""

    def __init__(self, image: sitk.Image) -> None:
        self.image = image
        self.__array_interface__ = sitk.GetArrayViewFromImage(image).__array_interface__


def grid_of(image: sitk.Image | sitk.ImageFileReader) -> Grid:
    """The grid of the first three axes of an image, or of a header that has been read."""
    dimension = image.GetDimension()
    linear = (np.reshape(image.GetDirection(), (dimension, dimension)) * image.GetSpacing())[:3, :3]
    return Grid(tuple(image.GetSize()[2::-1]), compose(linear[:, ::-1], np.array(image.GetOrigin()[:3])))


def array_of(image: sitk.Image) -> np.ndarray:
    """A read-only view of the pixels, last axis first."""
    return np.asarray(_Pixels(image))


def to_volume(image: sitk.Image, source: str) -> Volume:
    """The image's voxels as they are, without a copy. `source` names it in messages."""
    check_three_dimensional(image.GetSize(), source)
    grid, array = grid_of(image), array_of(image)
    return Volume(array.reshape(grid.shape + array.shape[image.GetDimension() :]), grid)


def to_channels(image: sitk.Image, source: str) -> list[Volume]:
    """A volume for each step along the fourth axis, and for each component of a voxel."""
    check_three_dimensional(image.GetSize()[:3], source)
    grid = grid_of(image)
    array = array_of(image).reshape(-1, *grid.shape, image.GetNumberOfComponentsPerPixel())
    return [Volume(channel, grid) for step in array for channel in np.moveaxis(step, -1, 0)]


def to_image(volume: Volume) -> sitk.Image:
    array, grid = volume.array, volume.grid
    image = sitk.GetImageFromArray(array.view(np.uint8) if array.dtype == bool else array, isVector=array.ndim > 3)
    image.SetSpacing(grid.spacing[::-1].tolist())
    image.SetDirection((grid.affine[:3, :3] / grid.spacing)[:, ::-1].ravel().tolist())
    image.SetOrigin(grid.affine[:3, 3].tolist())
    return image
