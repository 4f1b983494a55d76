"""NIfTI through VTK, because ITK pads a truncated file, turns NaN into zero and straightens sheared axes."""

import gzip
import math
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from vtkmodules.util.numpy_support import get_numpy_array_type, numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkIOImage import vtkNIFTIImageReader, vtkNIFTIImageWriter

from ..errors import InputError
from ..imaging.affine import LPS_RAS, compose
from ..imaging.cleaning import check_grid
from ..imaging.grid import Grid
from ..imaging.limits import check_three_dimensional, check_voxel_count
from ..imaging.sitk_images import grid_of
from ..imaging.volume import Volume
from .file_names import NIFTI, NIFTI_PAIR, library_path, suffix_of
from .placement import NiftiGrid
from .refusals import check_room, no_orientation
from .rescaling import rescaled
from .vtk_messages import vtk_messages

_MILLIMETRES = {1: 1000.0, 3: 0.001}
_FILE_ORDER = [2, 1, 0, 3]
_DAMAGED = "is truncated or damaged, or is no NIfTI file. Get a new copy."


def read_nifti(path: Path, several: bool = False) -> list[Volume]:
    """The volumes of a NIfTI-1 or NIfTI-2 file or pair. A 4D series is refused unless `several` are wanted."""
    reader = vtkNIFTIImageReader(file_name=library_path(path))
    with vtk_messages():
        reader.UpdateInformation()
    header = reader.GetNIFTIHeader()
    size = [header.GetDim(axis + 1) for axis in range(min(header.GetDim(0), 7))]
    if size and header.GetDataType() in (header.TypeFloat128, header.TypeComplex256):
        raise InputError(f"{path}: holds 128-bit numbers. Convert it to single precision.")
    if reader.GetErrorCode() or min(size, default=0) < 1:
        raise InputError(f"{path}: {_DAMAGED}")
    check_voxel_count(size, str(path))
    if reader.GetNumberOfScalarComponents() > (math.prod(size[4:]) if several else 1):
        raise InputError(f"{path}: is a colour, vector or complex image. Convert it to a scalar volume.")
    check_three_dimensional(size[:3] if several else size, str(path))
    dtype = np.dtype(get_numpy_array_type(reader.GetDataScalarType()))
    start = header.GetVoxOffset() or {"n+1": 352, "n+2": 544}.get(header.GetMagic()[:3], 0)
    array = np.frombuffer(_data(_data_file(path), start, math.prod(size) * dtype.itemsize), dtype)
    array = rescaled(
        array.byteswap() if reader.GetSwapBytes() else array, reader.rescale_slope, reader.rescale_intercept
    )
    grid = _grid(reader, tuple(size[2::-1]), path)
    return [Volume(each, grid) for each in array.reshape(-1, *grid.shape)]


def write_nifti(volume: Volume, path: Path, scan: Grid | None = None) -> None:
    """With the two transforms of `scan`, if that is from a NIfTI file, so that every program puts both alike."""
    like = scan if isinstance(scan, NiftiGrid) else _described(volume.grid)
    unit, change = 1 / _MILLIMETRES.get(like.units, 1.0), like.inverse @ volume.grid.affine
    shown, qform, sform = (
        None if each is None else (np.diag([-unit, -unit, unit, 1]) @ each @ change)[:, _FILE_ORDER]
        for each in (like.shown, like.qform, like.sform)
    )
    spacing = np.linalg.norm((shown if qform is None else qform)[:3, :3], axis=0)  # type: ignore[index]
    writer = vtkNIFTIImageWriter(file_name=library_path(path))
    header, array = writer.GetNIFTIHeader(), volume.array.view(np.uint8) if volume.array.dtype == bool else volume.array
    header.SetXYZTUnits(like.units)
    if sform is not None:
        header.s_row_x, header.s_row_y, header.s_row_z = sform[:3]
        header.SetSFormCode(like.sform_code)
    if qform is not None:
        sign, matrix = int(np.sign(np.linalg.det(qform))), vtkMatrix4x4()
        matrix.DeepCopy((qform @ np.linalg.inv(_vtk_points(spacing, len(array), sign))).ravel())
        writer.SetQFormMatrix(matrix)
        writer.SetQFac(sign)
        array = array[::sign]
    image = vtkImageData(dimensions=volume.grid.shape[::-1], spacing=spacing)
    image.GetPointData().SetScalars(numpy_to_vtk(array.reshape(volume.grid.size, -1)))
    writer.SetInputData(image)
    with vtk_messages():
        writer.Write()
    try:
        _data(path, 352, array.nbytes)  # VTK does not notice when the end of a file finds no room.
    except InputError as error:
        raise RuntimeError("the file is incomplete") from error


def _data_file(path: Path) -> Path:
    if suffix_of(path) != ".hdr":
        return path
    names = (f"{path.stem}.img".lower(), f"{path.stem}.img.gz".lower())
    if not (found := sorted(each for each in path.parent.iterdir() if each.name.lower() in names)):
        raise InputError(f"{path}: its data file {path.stem}.img is missing. Keep the two together.")
    return found[0]


def _is_compressed(path: Path) -> bool:
    """By the content, whatever the name says. Only bare voxels may start like gzip by chance."""
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b" and suffix_of(path) != ".img"


def _data(path: Path, start: int, count: int) -> bytes:
    compressed = _is_compressed(path)
    with path.open("rb") as raw:
        check_room(path, abs(start) + count, path.stat().st_size, compressed)
        with suppress(EOFError, zlib.error, gzip.BadGzipFile):
            file = gzip.GzipFile(fileobj=raw) if compressed else raw
            file.seek(max(start, 0))
            data = file.read(count)
            file.read(1)  # Reaching the end makes gzip verify its checksum.
            if len(data) == count:
                return data
    raise InputError(f"{path}: {_DAMAGED}")


def _grid(reader: vtkNIFTIImageReader, shape: tuple[int, ...], path: Path) -> NiftiGrid:
    """The sform counts if it is the scanner's frame, sheared or not, and not if it is a registration to a template."""
    header, qform, sform = reader.GetNIFTIHeader(), None, None
    units, code = header.GetXYZTUnits() & 7, header.GetSFormCode()
    to_lps = LPS_RAS @ np.diag([*[_MILLIMETRES.get(units, 1.0)] * 3, 1])
    if matrix := reader.GetQFormMatrix():
        points = _vtk_points(reader.GetDataSpacing(), shape[0], reader.GetQFac())
        qform = _usable(to_lps @ np.reshape(matrix.GetData(), (4, 4)) @ points)
    if reader.GetSFormMatrix():
        sform = _usable(to_lps @ [header.s_row_x, header.s_row_y, header.s_row_z, (0, 0, 0, 1)])
    stated = sform if sform is not None and (code == 1 or qform is None) else qform
    if stated is None:
        raise no_orientation(path, "a NIfTI file" if header.GetMagic().startswith("n") else "an Analyze file")
    shown = _itk_affine(path) if header.GetMagic()[2:3] == "1" else None
    grid = Grid(shape, stated)
    if qform is not None and sform is not None:
        if np.linalg.det(qform) * np.linalg.det(sform) < 0:
            raise InputError(
                f"{path}: its sform and qform are mirror images, so its orientation is unknown. Convert it from "
                "DICOM again, or load it in Slicer, check its sides and save it as NRRD."
            )
        if _is_sheared(Grid(shape, sform)) and np.allclose(qform[:, 3], sform[:, 3], atol=0.01):
            grid = Grid(shape, sform)
    check_grid(grid, str(path))
    if shown is None:
        shown = qform if qform is not None and _is_sheared(grid) else grid.affine
    return NiftiGrid(shape, grid.affine, shown, qform, sform, code, units)


def _itk_affine(path: Path) -> np.ndarray | None:
    """Where ITK puts a file, if it can open it."""
    if not path.name.endswith(".nii.gz" if _is_compressed(path) else (*NIFTI, *NIFTI_PAIR)):
        return None  # It would print a complaint about the name.
    reader, warned = sitk.ImageFileReader(), sitk.ProcessObject.GetGlobalWarningDisplay()
    reader.SetImageIO("NiftiImageIO")
    reader.SetFileName(library_path(path))
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    try:
        reader.ReadImageInformation()
    except RuntimeError:
        return None
    finally:
        sitk.ProcessObject.SetGlobalWarningDisplay(warned)
    return grid_of(reader).affine


def _described(grid: Grid) -> NiftiGrid:
    """The sform is exact, and the qform has the nearest axes at right angles."""
    left, _, right = np.linalg.svd(grid.affine[:3, :3] / grid.spacing)
    qform = compose(left @ right * grid.spacing, grid.affine[:3, 3])
    return NiftiGrid(grid.shape, grid.affine, qform, qform, grid.affine)


def _vtk_points(spacing: np.ndarray, slices: int, sign: float) -> np.ndarray:
    """From the file's indices to the points that VTK's qform acts on. It reverses a left-handed volume's slices."""
    return compose(np.diag(spacing) * [1, 1, sign], np.array([0, 0, (sign < 0) * (slices - 1) * spacing[2]]))


def _usable(matrix: np.ndarray) -> np.ndarray | None:
    return matrix[:, _FILE_ORDER] if np.isfinite(matrix).all() and np.linalg.det(matrix) else None


def _is_sheared(grid: Grid) -> bool:
    return bool(grid.voxel_volume < (1 - 1e-9) * np.prod(grid.spacing))
