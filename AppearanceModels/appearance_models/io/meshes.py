"""Surface models on their way in: from files under Slicer's coordinate rules, and from there to segments."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkDataSet, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkFeatureEdges, vtkStaticCleanPolyData
from vtkmodules.vtkIOGeometry import vtkOBJReader, vtkSTLReader
from vtkmodules.vtkIOLegacy import vtkPolyDataReader
from vtkmodules.vtkIOPLY import vtkPLYReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from ..errors import InputError
from ..imaging.affine import LPS_RAS
from ..imaging.cleaning import check_points_on_scan
from ..imaging.grid import Grid
from ..imaging.limits import MAX_MESH_BYTES, MAX_VERTICES, check_voxel_count
from ..imaging.segmentation import Label, Segmentation, distinct_color
from ..imaging.surface import Surface
from ..imaging.surface_filling import segment_of
from .file_names import library_path, suffix_of
from .vtk_messages import vtk_messages

_READERS = {
    ".vtk": vtkPolyDataReader,
    ".vtp": vtkXMLPolyDataReader,
    ".stl": vtkSTLReader,
    ".ply": vtkPLYReader,
    ".obj": vtkOBJReader,
}
_VOXELS_ACROSS = 200
_PINHOLE = 0.1  # The length of open edges that filling bridges, as a share of the root of the area.
_VOLUME_MESH = "is a volume mesh, not a surface. Extract its surface and choose that."


def read_surface(path: Path) -> Surface:
    """A model in LPS. As in Slicer, a file is in LPS unless its header says ``SPACE=RAS``."""
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_MESH_BYTES >> 30} GiB. Decimate the model.")
    reader = _READERS[suffix_of(path)](file_name=library_path(path))
    with vtk_messages() as messages:
        if suffix_of(path) == ".vtk" and reader.IsFileUnstructuredGrid():
            raise InputError(f"{path}: {_VOLUME_MESH}")
        if suffix_of(path) != ".ply" or _pad_ply(reader, path.read_bytes()):
            reader.Update()
    mesh = reader.GetOutput()  # Of a truncated legacy file, VTK gives no sign but a warning that says "Error reading".
    if re.search("ERROR: |Error reading", str(messages.GetOutput())) or not mesh.GetNumberOfCells():
        raise InputError(f"{path}: is empty, truncated or damaged, or is no surface model. Get a new copy.")
    surface = clean_surface(mesh, str(path))
    return surface.moved(LPS_RAS) if _says_ras(reader) else surface


def clean_surface(mesh: vtkDataSet, source: str) -> Surface:
    """The triangles of a model, in its own coordinates. `source` names the file or node in messages."""
    if not isinstance(mesh, vtkPolyData):
        raise InputError(f"{source}: {_VOLUME_MESH}")
    if mesh.GetNumberOfPoints() > MAX_VERTICES:
        raise InputError(f"{source}: has more than the limit of {MAX_VERTICES:,} vertices. Decimate the model.")
    if not _is_sound(mesh):
        raise InputError(f"{source}: is truncated or damaged: its faces do not fit its points. Get a new copy.")
    try:
        return Surface.from_polydata(mesh)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def segmentation_from_surface(surface: Surface, label: Label, source: str, scan: Grid | None) -> Segmentation:
    """The inside of a surface, on the lattice of its `scan` but not cut to it. An open or stray one is refused."""
    welder = vtkStaticCleanPolyData(tolerance=1e-6)  # Filling leaks through a seam of nearly equal points.
    surface = Surface.from_polydata(welder(surface.to_polydata()))
    if _open_length(surface) > _PINHOLE * np.sqrt(surface.areas.sum()):
        raise InputError(f"{source}: is an open surface, which has no inside. Close its holes, or get a whole copy.")
    if scan is None:
        scan = Grid.around(surface.vertices, np.ptp(surface.vertices, axis=0).max() / _VOXELS_ACROSS)
    check_points_on_scan(surface.vertices, scan, source)
    indices = scan.to_index(surface.vertices)
    grid = Grid.around(np.array([np.floor(indices.min(axis=0)), np.ceil(indices.max(axis=0))]), 1.0).moved(scan.affine)
    check_voxel_count(grid.shape, source)
    return Segmentation((segment_of(surface, grid, label),), scan)


def sole_label(labels: Mapping[int, Label] | None) -> Label:
    """A model has no label of its own. It takes its cohort's if there is only one, and else is called ``1``."""
    return next(iter(labels.values())) if labels and len(labels) == 1 else Label("1", 1, distinct_color(1))


def _pad_ply(reader: vtkPLYReader, data: bytes) -> bool:
    """VTK crashes if a file ends early, so zeros follow it, which make empty faces. False if it is plainly short."""
    header, end, body = data.partition(b"end_header")
    rows = sum(map(int, re.findall(rb"^element \w+ (\d+)", header, re.MULTILINE)))
    if not end or rows > (len(body.strip().splitlines()) if b"format ascii" in header else len(body) // 3):
        return False
    reader.SetInputString(data + bytes(8 * rows * header.count(b"property")))
    reader.ReadFromInputStringOn()
    return True


def _open_length(surface: Surface) -> float:
    """The length of the edges that have a triangle on one side only."""
    edges = vtkFeatureEdges(feature_edges=False, non_manifold_edges=False, coloring=False)
    if not (rim := edges(surface.to_polydata())).GetNumberOfLines():
        return 0.0
    ends = vtk_to_numpy(rim.GetPoints().GetData())[vtk_to_numpy(rim.GetLines().GetConnectivityArray())]
    return float(np.linalg.norm(ends[::2] - ends[1::2], axis=1).sum())


def _is_sound(mesh: vtkPolyData) -> bool:
    """VTK's filters trust the point numbers in the faces, and crash on wrong ones."""
    count = mesh.GetNumberOfPoints()
    for cells in (mesh.GetVerts(), mesh.GetLines(), mesh.GetPolys(), mesh.GetStrips()):
        if cells.GetNumberOfCells():
            lowest, highest = cells.GetConnectivityArray().GetRange()
            empty = not np.diff(vtk_to_numpy(cells.GetOffsetsArray())).all()
            if not cells.IsValid() or empty or lowest < 0 or highest >= count:
                return False
    return not count or bool(np.isfinite(vtk_to_numpy(mesh.GetPoints().GetData())).all())


def _says_ras(reader: Any) -> bool:
    if isinstance(reader, vtkXMLPolyDataReader):
        space = reader.GetOutput().GetFieldData().GetAbstractArray("SPACE")
        return space is not None and space.GetNumberOfValues() > 0 and space.GetValue(0) == "RAS"
    if isinstance(reader, vtkPLYReader):
        return any("SPACE=RAS" in str(reader.comments.GetValue(n)) for n in range(reader.comments.GetNumberOfValues()))
    return "SPACE=RAS" in str(reader.GetComment() if isinstance(reader, vtkOBJReader) else reader.GetHeader())
