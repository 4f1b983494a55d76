"""NIfTI through VTK, because ITK pads a truncated file, turns NaN into zero and straightens sheared axes."""

import gzip
import math
import zlib
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from vtkmodules.util.numpy_support import get_numpy_array_type, numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkIOImage import vtkNIFTIImageReader, vtkNIFTIImageWriter

from ..errors import InputError
from ..imaging.affine import LPS_RAS, compose, nearest_rotation
from ..imaging.grid import Grid
from ..imaging.limits import check_three_dimensional, check_voxel_count
from ..imaging.sitk_images import grid_of
from ..imaging.volume import Volume
from .file_names import suffix_of
from .vtk_messages import vtk_messages

_MILLIMETRES = {1: 1000.0, 3: 0.001}
_FILE_ORDER = [2, 1, 0, 3]


def read_nifti(path: Path) -> Volume:
    reader = vtkNIFTIImageReader(file_name=str(path))
    with vtk_messages():
        reader.UpdateInformation()
    header = reader.GetNIFTIHeader()
    try:
        if reader.GetErrorCode():
            raise ValueError("not a NIfTI header")
        size = [header.GetDim(axis + 1) for axis in range(header.GetDim(0))]
        check_voxel_count(size, str(path))
        if reader.GetNumberOfScalarComponents() > 1:
            raise InputError(f"{path}: is a colour, vector or complex image. Convert it to a scalar volume.")
        check_three_dimensional(size, str(path))
        data = gzip.decompress(path.read_bytes()) if suffix_of(path) == ".nii.gz" else path.read_bytes()
        array = np.frombuffer(
            data, get_numpy_array_type(reader.GetDataScalarType()), math.prod(size), header.vox_offset
        )
    except (EOFError, zlib.error, gzip.BadGzipFile, ValueError) as error:
        raise InputError(f"{path}: is truncated or damaged, or is no NIfTI file. Get a new copy.") from error
    array = (array.byteswap() if reader.GetSwapBytes() else array).reshape(size[2::-1])
    return Volume(_scaled(array, reader.GetRescaleSlope(), reader.GetRescaleIntercept()), _grid(reader, array.shape))


def write_nifti(volume: Volume, path: Path) -> None:
    """The sform is exact, and the qform has the nearest axes at right angles."""
    sform, spacing = (LPS_RAS @ volume.grid.affine)[:, _FILE_ORDER], volume.grid.spacing[::-1]
    sign = int(np.sign(np.linalg.det(sform)))  # VTK takes the slices of a left-handed volume in reverse.
    axes = nearest_rotation(sform[:3, :3] / spacing * [1, 1, sign])
    array = volume.array[::sign].view(np.uint8) if volume.array.dtype == bool else volume.array[::sign]
    image, qform = vtkImageData(dimensions=volume.grid.shape[::-1], spacing=spacing), vtkMatrix4x4()
    image.GetPointData().SetScalars(numpy_to_vtk(array.reshape(volume.grid.size, -1)))
    qform.DeepCopy(compose(axes, sform[:3, 3] - (sign < 0) * (len(array) - 1) * spacing[2] * axes[:, 2]).ravel())
    plain = path.with_name("plain.nii")
    writer = vtkNIFTIImageWriter(file_name=str(plain), q_form_matrix=qform, q_fac=sign)
    header = writer.GetNIFTIHeader()
    header.s_row_x, header.s_row_y, header.s_row_z = sform[:3]
    header.SetSFormCode(1)
    header.SetXYZTUnits(2)
    writer.SetInputData(image)
    with vtk_messages():
        writer.Write()
    if writer.GetErrorCode() or len(data := plain.read_bytes()) < 352 + array.nbytes:
        raise RuntimeError("the file is incomplete")
    plain.unlink()
    path.write_bytes(gzip.compress(data, 2, mtime=0) if suffix_of(path) == ".nii.gz" else data)


def _grid(reader: vtkNIFTIImageReader, shape: tuple[int, ...]) -> Grid:
    """Where ITK puts the file. A sheared sform counts if it is the scanner's frame, and no registration."""
    header = reader.GetNIFTIHeader()
    sform, code = np.array([header.s_row_x, header.s_row_y, header.s_row_z]), header.GetSFormCode()
    origin = header.GetQOffsetX(), header.GetQOffsetY(), header.GetQOffsetZ()
    if code == 1 or (code > 1 and (header.GetQFormCode() <= 0 or np.allclose(origin, sform[:, 3], atol=0.01))):
        rows = sform[:, _FILE_ORDER] * _MILLIMETRES.get(header.GetXYZTUnits() & 7, 1.0)
        grid = Grid(shape, LPS_RAS @ np.vstack([rows, [0, 0, 0, 1]]))
        if grid.voxel_volume < (1 - 1e-9) * np.prod(grid.spacing):
            return grid
    itk = sitk.ImageFileReader()
    itk.SetImageIO("NiftiImageIO")
    itk.SetFileName(reader.GetFileName())
    itk.ReadImageInformation()
    return grid_of(itk)


def _scaled(array: np.ndarray, slope: float, intercept: float) -> np.ndarray:
    """Whole numbers stay 16-bit where they can, as in most CT scans."""
    if not (slope and math.isfinite(slope) and math.isfinite(intercept)) or (slope, intercept) == (1, 0):
        return array
    if slope == 1 and intercept.is_integer() and array.dtype.kind in "iu":
        extremes = int(array.min()) + intercept, int(array.max()) + intercept, intercept
        if max(map(abs, extremes)) < 2**15:
            return np.add(array, int(intercept), dtype=np.int16, casting="unsafe")
    precise = array.dtype.itemsize > 4 or abs(intercept) > 1e4 * abs(slope)
    scaled = np.multiply(array, slope, dtype=np.float64 if precise else np.float32)
    scaled += intercept
    return scaled
