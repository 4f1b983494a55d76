"""The parts of NIfTI that ITK gets wrong without a word.

It pads a truncated file with zeros, turns NaN into zero and straightens sheared axes. Everything else about the
geometry is left to ITK, so that a file lies where Slicer shows it.
"""

import errno
import gzip
import math
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..imaging.affine import LPS_RAS
from ..imaging.grid import Grid
from ..imaging.limits import check_three_dimensional, check_voxel_count
from ..imaging.sitk_images import grid_of, to_image
from ..imaging.volume import Volume
from .file_names import suffix_of

_FIELDS = {
    "size": ("i4", 0),
    "dim": ("8i2", 40),
    "datatype": ("i2", 70),
    "offset": ("f4", 108),
    "slope": ("f4", 112),
    "intercept": ("f4", 116),
    "units": ("u1", 123),
    "qform_code": ("i2", 252),
    "sform_code": ("i2", 254),
    "qform_origin": ("3f4", 268),
    "sform": ("(3,4)f4", 280),
    "magic": ("S4", 344),
}
_HEADER = np.dtype(_FIELDS)  # type: ignore[call-overload]
_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_MILLIMETRES = {1: 1000.0, 3: 0.001}
_FILE_ORDER = [2, 1, 0, 3]
_BLOCK = 1 << 24


def read_nifti(path: Path) -> Volume:
    try:
        with gzip.open(path) if suffix_of(path) == ".nii.gz" else path.open("rb") as file:
            start = file.read(_HEADER.itemsize)
            swapped = np.frombuffer(start, _HEADER, 1)["size"] != _HEADER.itemsize
            header = np.frombuffer(start, _HEADER.newbyteorder("S" if swapped else "="), 1)[0]
            shape = _shape(header, path)
            dtype = np.dtype(_TYPES[header["datatype"]]).newbyteorder("S" if swapped else "=")
            file.seek(int(header["offset"]))
            data, size = bytearray(), math.prod(shape) * dtype.itemsize
            while len(data) < size and (block := file.read(min(_BLOCK, size - len(data)))):
                data += block
            file.read(1)  # Reaching the end makes gzip verify its checksum.
        array = np.frombuffer(data, dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)
    except (EOFError, zlib.error, gzip.BadGzipFile, ValueError, OverflowError) as error:
        raise InputError(f"{path}: is truncated or damaged, or is no NIfTI-1 file. Get a new copy.") from error
    return Volume(_scaled(array, float(header["slope"]), float(header["intercept"])), _grid(header, shape, path))


def write_nifti(volume: Volume, path: Path) -> None:
    """Writes in place, and uses the file's folder for scratch."""
    plain = path.with_name("plain.tmp.nii")
    image = to_image(volume)
    left, _, right = np.linalg.svd(np.reshape(image.GetDirection(), (3, 3)))
    image.SetDirection((left @ right).ravel().tolist())
    sitk.WriteImage(image, str(plain))
    data = bytearray(plain.read_bytes())
    plain.unlink()
    if len(data) < _HEADER.itemsize + 4 + volume.array.nbytes:  # ITK does not report a full disk.
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    np.frombuffer(data, _HEADER, 1)["sform"] = (LPS_RAS @ volume.grid.affine)[:3, _FILE_ORDER]
    path.write_bytes(gzip.compress(data, 2, mtime=0) if suffix_of(path) == ".nii.gz" else data)


def _shape(header: Any, path: Path) -> tuple[int, ...]:
    size = header["dim"][1 : header["dim"][0] + 1].tolist()
    if header["size"] != _HEADER.itemsize or min(size) < 1 or header["offset"] < _HEADER.itemsize:
        raise ValueError("not a NIfTI-1 header")
    check_voxel_count(size, str(path))
    if header["datatype"] not in _TYPES or math.prod(size[4:]) > 1:
        raise InputError(f"{path}: is a colour, vector or complex image. Convert it to a scalar volume.")
    check_three_dimensional(size, str(path))
    return tuple(size[2::-1])


def _grid(header: Any, shape: tuple[int, ...], path: Path) -> Grid:
    """A sheared sform counts if it is the scanner's frame, and not if it is a registration to a template."""
    same_frame = header["qform_code"] <= 0 or np.allclose(header["qform_origin"], header["sform"][:, 3], atol=0.01)
    if (header["sform_code"] == 1 or (header["sform_code"] > 1 and same_frame)) and np.isfinite(header["sform"]).all():
        rows = header["sform"][:, _FILE_ORDER].astype(float) * _MILLIMETRES.get(header["units"] & 7, 1.0)
        grid = Grid(shape, LPS_RAS @ np.vstack([rows, [0, 0, 0, 1]]))
        if grid.voxel_volume < (1 - 1e-9) * np.prod(grid.spacing):
            return grid
    reader = sitk.ImageFileReader()
    reader.SetImageIO("NiftiImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    return grid_of(reader)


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
