"""Surface models on their way in: from files under Slicer's coordinate rules, and from there to segments."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkCommonDataModel import vtkDataSet, vtkPolyData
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
from .file_names import suffix_of

_READERS = {
    ".vtk": vtkPolyDataReader,
    ".vtp": vtkXMLPolyDataReader,
    ".stl": vtkSTLReader,
    ".ply": vtkPLYReader,
    ".obj": vtkOBJReader,
}
_VOXELS_ACROSS = 200
_VOLUME_MESH = "is a volume mesh, not a surface. Extract its surface and choose that."
_PLY_BYTES = {b"char": 1, b"uchar": 1, b"int8": 1, b"uint8": 1, b"short": 2, b"ushort": 2, b"int16": 2, b"uint16": 2}


def read_surface(path: Path) -> Surface:
    """A model in LPS. As in Slicer, a file is in LPS unless its header says ``SPACE=RAS``."""
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_MESH_BYTES >> 30} GiB. Decimate the model.")
    mesh = None if suffix_of(path) == ".ply" and _is_short_ply(path) else _read_mesh(path)
    if mesh is None or not mesh.GetNumberOfCells():
        raise InputError(f"{path}: is empty, truncated or damaged, or is no surface model. Get a new copy.")
    surface = clean_surface(mesh, str(path))
    return surface.moved(LPS_RAS) if _says_ras(path, mesh) else surface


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
    """The inside of a surface, on the lattice of its `scan` but not cut to it. A surface that misses it is refused."""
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


def _read_mesh(path: Path) -> vtkPolyData | None:
    """Of a truncated legacy file, VTK gives no sign but a warning that says "Error reading"."""
    reader = _READERS[suffix_of(path)]()
    reader.SetFileName(str(path))
    with _vtk_messages() as messages:
        if suffix_of(path) == ".vtk" and reader.IsFileUnstructuredGrid():
            raise InputError(f"{path}: {_VOLUME_MESH}")
        reader.Update()
    return None if re.search("ERROR: |Error reading", str(messages.GetOutput())) else reader.GetOutput()


@contextmanager
def _vtk_messages() -> Iterator[vtkStringOutputWindow]:
    """Collect VTK's messages instead of showing them."""
    window, verbosity = vtkOutputWindow.GetInstance(), vtkLogger.GetCurrentVerbosityCutoff()
    messages = vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(messages)
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    try:
        yield messages
    finally:
        vtkOutputWindow.SetInstance(window)
        vtkLogger.SetStderrVerbosity(verbosity)


def _is_short_ply(path: Path) -> bool:
    """Whether the file is too short for the elements in its header, on which VTK's reader crashes."""
    header, end, body = path.read_bytes().partition(b"end_header")
    rows = size = 0
    for count, properties in re.findall(rb"element \w+ (\d+)\s+((?:property .*\s+)*)", header):
        rows += int(count)
        for counter, kind in re.findall(rb"property (?:list (\w+) )?(\w+)", properties):
            width = 8 if kind in (b"double", b"float64") else _PLY_BYTES.get(kind, 4)
            size += int(count) * (_PLY_BYTES.get(counter, 4) + 3 * width if counter else width)
    return not end or (len(body.strip().splitlines()) < rows if b"format ascii" in header else len(body) <= size)


def _is_sound(mesh: vtkPolyData) -> bool:
    """VTK's filters trust the point numbers in the faces, and crash on wrong ones."""
    count = mesh.GetNumberOfPoints()
    for cells in (mesh.GetVerts(), mesh.GetLines(), mesh.GetPolys(), mesh.GetStrips()):
        if cells.GetNumberOfCells():
            lowest, highest = cells.GetConnectivityArray().GetRange()
            if not cells.IsValid() or lowest < 0 or highest >= count:
                return False
    return not count or bool(np.isfinite(vtk_to_numpy(mesh.GetPoints().GetData())).all())


def _says_ras(path: Path, mesh: vtkPolyData) -> bool:
    if suffix_of(path) == ".vtp":
        space = mesh.GetFieldData().GetAbstractArray("SPACE")
        return space is not None and space.GetNumberOfValues() > 0 and space.GetValue(0) == "RAS"
    with path.open("rb") as file:
        return b"SPACE=RAS" in file.read(4096)
