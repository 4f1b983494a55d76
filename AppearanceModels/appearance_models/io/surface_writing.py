"""Writing a surface that Slicer opens in the right place."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from ..imaging.grid import Grid
from ..imaging.surface import Surface
from .atomic import replacing
from .placement import to_shown


def with_maps(polydata: vtkPolyData, maps: Mapping[str, np.ndarray]) -> vtkPolyData:
    """Add named values (V,) to the points. The first map is the active one."""
    for name, values in maps.items():
        array = numpy_to_vtk(values.astype(np.float32), deep=True)
        array.SetName(name)
        polydata.GetPointData().AddArray(array)
    polydata.GetPointData().SetActiveScalars(next(iter(maps), ""))
    return polydata


def write_surface(surface: Surface, maps: Mapping[str, np.ndarray], path: Path, scan: Grid | None = None) -> None:
    """A ``.vtp`` file in LPS, with named values (V,) on its vertices. The first map is the active one.

    Given the grid of its `scan`, it is put where Slicer shows that.
    """
    surface = surface.moved(to_shown(scan))
    polydata, space, writer = with_maps(surface.to_polydata(), maps), vtkStringArray(), vtkXMLPolyDataWriter()
    space.SetName("SPACE")
    space.InsertNextValue("LPS")
    polydata.GetFieldData().AddArray(space)
    writer.SetInputData(polydata)
    writer.WriteToOutputStringOn()
    writer.Write()
    with replacing(path) as scratch:
        scratch.write_text(writer.GetOutputString(), encoding="utf-8")
