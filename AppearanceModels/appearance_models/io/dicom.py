"""A DICOM series, placed by each slice's own position, so that gantry tilt and uneven slices are right."""

import re
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..imaging.affine import compose
from ..imaging.grid import Grid
from ..imaging.limits import check_voxel_count
from ..imaging.sitk_images import array_of, grid_of, to_volume
from ..imaging.volume import Volume
from .file_names import visible_entries

_CLASS_TAG, _SERIES_TAG = "0008|0016", "0020|000e"
_PIXEL_DATA = re.compile(rb"\xe0\x7f\x10\x00(?:O[BW]\0\0)?(.{4})", re.DOTALL)  # The tag, and its length in bytes.
_DAMAGED = "is a truncated or damaged slice. Get a new copy of the series."


def series_in(folder: Path) -> tuple[str, ...]:
    """The identifiers of the DICOM series directly in a folder."""
    shown = sitk.ProcessObject.GetGlobalWarningDisplay()
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    try:
        return sitk.ImageSeriesReader.GetGDCMSeriesIDs(str(folder))
    finally:
        sitk.ProcessObject.SetGlobalWarningDisplay(shown)


def read_series(path: Path) -> Volume:
    """The only series in a folder, or the series that a file belongs to."""
    names = _file_names(path)
    first = _read_slice(Path(names[0]))
    if len(names) == 1:
        return to_volume(first, str(path))
    _check_left_out(names, first)
    check_voxel_count((*first.GetSize(), len(names)), str(path))
    slices = [first, *(_read_slice(Path(name)) for name in names[1:])]
    grids = [grid_of(image) for image in slices]
    in_plane = grids[0].affine[:3, 1:3]
    if any(
        grid.shape != (1, *grids[0].shape[1:]) or not np.allclose(grid.affine[:3, 1:3], in_plane, atol=1e-3)
        for grid in grids
    ):
        raise InputError(f"{path}: its slices differ in size or direction. Keep only the slices of one volume.")
    origins = np.array([grid.affine[:3, 3] for grid in grids])
    heights = origins @ np.cross(*in_plane.T[::-1]) / np.linalg.norm(np.cross(*in_plane.T))
    order = np.argsort(heights)
    if np.diff(heights[order]).min() < 1e-4:
        raise InputError(
            f"{path}: has several slices at one position, as a 4D series does. Keep only the slices of one volume."
        )
    array = _evenly_spaced([array_of(slices[index])[0] for index in order], heights[order], str(path))
    step = (origins[order[-1]] - origins[order[0]]) / (len(array) - 1)
    return Volume(array, Grid(array.shape[:3], compose(np.column_stack([step, in_plane]), origins[order[0]])))


def _read_slice(path: Path) -> sitk.Image:
    """Some versions of GDCM make up the pixels that a truncated file lacks."""
    image, data = sitk.ReadImage(str(path), imageIO="GDCMImageIO"), path.read_bytes()
    pixels = _PIXEL_DATA.search(data)
    if pixels and len(data) - pixels.end() < int.from_bytes(pixels[1], "little") <= array_of(image).nbytes + 1:
        raise InputError(f"{path}: {_DAMAGED}")
    return image


def _file_names(path: Path) -> list[str]:
    if path.is_dir():
        folder, series = path, series_in(path)
        if not series:
            raise InputError(f"{path}: is a folder without a DICOM series. Choose a scan's file or its DICOM folder.")
        if len(series) > 1:
            raise InputError(f"{path}: holds {len(series)} DICOM series. Choose one file of the series that you want.")
    else:
        image = sitk.ReadImage(str(path), imageIO="GDCMImageIO")
        if image.GetDepth() > 1 or not image.HasMetaDataKey(_SERIES_TAG):
            return [str(path)]
        folder, series = path.parent, (image.GetMetaData(_SERIES_TAG).strip(" \0"),)
    return list(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder), series[0])) or [str(path)]


def _check_left_out(names: list[str], first: sitk.Image) -> None:
    """GDCM passes over a truncated slice in silence. It is a file of the same class of image that cannot be read."""
    kind = first.GetMetaData(_CLASS_TAG).strip(" \0").encode() if first.HasMetaDataKey(_CLASS_TAG) else b"DICM"
    used = {Path(name).name for name in names}
    for path in visible_entries(Path(names[0]).parent):
        if path.name not in used and path.is_file():
            with path.open("rb") as file:
                start = file.read(256)
            if kind in start and not _is_readable(path):
                raise InputError(f"{path}: {_DAMAGED}")


def _is_readable(path: Path) -> bool:
    try:
        sitk.ReadImage(str(path), imageIO="GDCMImageIO")
    except RuntimeError:
        return False
    return True


def _evenly_spaced(slices: list[np.ndarray], heights: np.ndarray, source: str) -> np.ndarray:
    """Slices at uneven heights are interpolated at the smallest gap, but at most to four times as many."""
    gaps = np.diff(heights)
    if abs(heights - np.linspace(heights[0], heights[-1], len(heights))).max() < 0.02 * gaps.mean():
        return np.stack(slices)
    count = min(round(gaps.sum() / gaps.min()) + 1, 4 * len(slices))
    check_voxel_count((*slices[0].shape[::-1], count), source)
    array = np.empty((count, *slices[0].shape), np.float32)
    places = np.interp(np.linspace(heights[0], heights[-1], count), heights, np.arange(len(slices)))
    for index, place in enumerate(places):
        below = min(int(place), len(slices) - 2)
        array[index] = (below + 1 - place) * slices[below] + (place - below) * slices[below + 1]
    return array
