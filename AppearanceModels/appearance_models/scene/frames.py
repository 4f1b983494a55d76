"""Between the scene's RAS coordinates, with their parent transforms, and the logic's LPS millimetres."""

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkCommonTransforms import vtkAbstractTransform, vtkGeneralTransform
from vtkmodules.vtkImagingCore import vtkImageReslice

from ..imaging.affine import LPS_RAS, compose, transform
from ..imaging.grid import Grid
from ..imaging.volume import Volume

_REVERSE = np.eye(4)[[2, 1, 0, 3]]  # An array index to VTK's IJK, and back.


def flipped(points: np.ndarray) -> np.ndarray:
    """Points (..., 3) from LPS to RAS, or back."""
    return points * LPS_RAS.diagonal()[:3]


def vtk_matrix(matrix: np.ndarray) -> vtkMatrix4x4:
    result = vtkMatrix4x4()
    result.DeepCopy(matrix.ravel())
    return result


def vtk_points(points: np.ndarray) -> vtkPoints:
    result = vtkPoints()
    result.SetData(numpy_to_vtk(np.ascontiguousarray(points, float), deep=True))
    return result


def ijk_to_ras(grid: Grid) -> vtkMatrix4x4:
    return vtk_matrix(LPS_RAS @ grid.affine @ _REVERSE)


def image_grid(image: vtkImageData, ijk_to_ras: vtkMatrix4x4) -> Grid:
    """The grid of an image whose extent need not start at zero."""
    first = compose(np.eye(3), np.array(image.GetExtent()[::2]))
    return Grid(image.GetDimensions()[::-1], LPS_RAS @ slicer.util.arrayFromVTKMatrix(ijk_to_ras) @ first @ _REVERSE)


def image_array(image: vtkImageData) -> np.ndarray:
    """A view of the voxels, (K, J, I) or (K, J, I, components)."""
    values = vtk_to_numpy(image.GetPointData().GetScalars())
    return values.reshape(*image.GetDimensions()[::-1], *values.shape[1:])


def vtk_image(array: np.ndarray) -> vtkImageData:
    """A copy of an array (K, J, I), with unit spacing."""
    image = vtkImageData()
    image.SetDimensions(array.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(array.ravel(), deep=True))
    return image


def linear_to_world(node: slicer.vtkMRMLTransformableNode) -> np.ndarray | None:
    """The node's parent transforms as one LPS matrix (4, 4), or None if they warp."""
    parent, matrix = node.GetParentTransformNode(), vtkMatrix4x4()
    if parent and not parent.IsTransformToWorldLinear():
        return None
    slicer.vtkMRMLTransformNode.GetMatrixTransformBetweenNodes(parent, None, matrix)
    return LPS_RAS @ slicer.util.arrayFromVTKMatrix(matrix) @ LPS_RAS


def points_in_world(points: np.ndarray, node: slicer.vtkMRMLTransformableNode) -> np.ndarray:
    """LPS points (N, 3) of a node, after its parent transforms."""
    if (matrix := linear_to_world(node)) is not None:
        return transform(matrix, points)
    moved = vtkPoints()
    moved.SetDataTypeToDouble()
    _between(node.GetParentTransformNode(), None).TransformPoints(vtk_points(flipped(points)), moved)
    return flipped(vtk_to_numpy(moved.GetData()))


def grid_in_world(grid: Grid, node: slicer.vtkMRMLTransformableNode) -> Grid:
    """A node's grid after its parent transforms. Under a warp it keeps its voxels and grows to cover their image."""
    if (matrix := linear_to_world(node)) is not None:
        return grid.moved(matrix)
    lattice = np.stack(np.meshgrid(*(np.linspace(0, count - 1, 17) for count in grid.shape)), axis=-1).reshape(-1, 3)
    reached = grid.to_index(points_in_world(grid.to_world(lattice), node))
    low, high = np.floor(reached.min(axis=0) + 1e-3), np.ceil(reached.max(axis=0) - 1e-3)
    return Grid.around(np.array([low, high]), 1.0).moved(grid.affine)


def volume_in_world(volume: Volume, node: slicer.vtkMRMLTransformableNode) -> Volume:
    """A node's voxels after its parent transforms. Only a warp resamples them; it pads with the lowest value."""
    if (matrix := linear_to_world(node)) is not None:
        return volume.moved(matrix)
    grid = grid_in_world(volume.grid, node)
    to_source = vtkGeneralTransform()
    to_source.PostMultiply()
    to_source.Concatenate(ijk_to_ras(grid))
    to_source.Concatenate(_between(None, node.GetParentTransformNode()))
    to_source.Concatenate(vtk_matrix(_REVERSE @ volume.grid.inverse @ LPS_RAS))
    reslice = vtkImageReslice()
    reslice.SetInputData(vtk_image(volume.array.astype(np.result_type(volume.array, np.float32))))
    reslice.SetResliceTransform(to_source)
    reslice.SetInterpolationModeToLinear()
    reslice.SetBackgroundLevel(float(volume.array.min()))
    reslice.SetOutputOrigin(0, 0, 0)
    reslice.SetOutputSpacing(1, 1, 1)
    reslice.SetOutputExtent([bound for count in grid.shape[::-1] for bound in (0, count - 1)])
    reslice.Update()
    return Volume(image_array(reslice.GetOutput()), grid)


def _between(
    source: slicer.vtkMRMLTransformNode | None, target: slicer.vtkMRMLTransformNode | None
) -> vtkAbstractTransform:
    result = vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(source, target, result)
    return result
