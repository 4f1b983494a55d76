"""From a closed surface to a segment."""

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil

from .grid import Grid
from .segmentation import Label, Segment
from .surface import Surface
from .volume import Volume


def segment_of(surface: Surface, grid: Grid, label: Label) -> Segment:
    """The voxels of `grid` whose centres lie within an odd number of the surface's shells. Winding plays no part."""
    grid = grid.cropped(grid.box_around(surface.vertices))
    if not grid.size:
        return Segment.from_mask(label, Volume(np.zeros(grid.shape, bool), grid))
    stencil, painter = vtkPolyDataToImageStencil(), vtkImageStencilToImage()
    stencil.SetInputData(surface.moved(grid.inverse).to_polydata())
    stencil.SetOutputWholeExtent([bound for count in grid.shape for bound in (0, count - 1)])
    painter.SetInputConnection(stencil.GetOutputPort())
    painter.SetOutputScalarTypeToUnsignedChar()
    painter.Update()
    inside = vtk_to_numpy(painter.GetOutput().GetPointData().GetScalars()).reshape(grid.shape, order="F")
    return Segment.from_mask(label, Volume(inside > 0, grid))
