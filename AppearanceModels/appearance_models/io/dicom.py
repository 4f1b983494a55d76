"""A DICOM series, placed by each slice's own position, so that gantry tilt and uneven slices are right."""

from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..imaging.affine import compose
from ..imaging.grid import Grid
from ..imaging.limits import check_voxel_count
from ..imaging.sitk_images import array_of, grid_of, to_volume
from ..imaging.volume import Scan
from .file_names import visible_entries

_DAMAGED = "is a truncated or damaged slice. Get a new copy of the series."


def series_in(folder: Path) -> tuple[str, ...]:
    """The identifiers of the DICOM series directly in a folder."""
    return tuple({header.SeriesInstanceUID for header in _headers(folder).values() if "Rows" in header})


def read_series(path: Path) -> Scan:
    """The only series in a folder, or the series that a file belongs to."""
    series = series_in(path) if path.is_dir() else (_header(path).get("SeriesInstanceUID"),)
    if not series:
        raise InputError(f"{path}: is a folder without a DICOM series. Choose a scan's file or its DICOM folder.")
    if len(series) > 1:
        raise InputError(f"{path}: holds {len(series)} DICOM series. Choose one file of the series that you want.")
    headers = _headers(path if path.is_dir() else path.parent)
    names = [name for name, header in headers.items() if header.get("SeriesInstanceUID") == series[0]] or [path]
    if not path.is_dir() and int(_header(path).get("NumberOfFrames") or 1) > 1:
        names = [path]
    first, header = _read_slice(names[0]), _header(names[0])
    if len(names) == 1:
        return Scan(array_of(first), to_volume(first, str(path)).grid, header.get("Modality", ""))
    for name, other in headers.items():
        if "Rows" not in other and other.file_meta.get("MediaStorageSOPClassUID") == header.get("SOPClassUID"):
            raise InputError(f"{name}: {_DAMAGED}")
    check_voxel_count((*first.GetSize(), len(names)), str(path))
    slices = [first, *(_read_slice(name) for name in names[1:])]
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
    grid = Grid(array.shape[:3], compose(np.column_stack([step, in_plane]), origins[order[0]]))
    return Scan(array, grid, header.get("Modality", ""))


def _header(path: Path, pixels: bool = False) -> Any:
    import pydicom  # Only DICOM waits for it to load.

    try:
        return pydicom.dcmread(path, stop_before_pixels=not pixels, force=True)
    except Exception as error:  # pydicom has no one kind of failure.
        raise InputError(f"{path}: {_DAMAGED}") from error


def _headers(folder: Path) -> dict[Path, Any]:
    from pydicom.misc import is_dicom

    files = filter(Path.is_file, visible_entries(folder))
    return {path: _header(path) for path in files if is_dicom(path) or path.suffix.lower() == ".dcm"}


def _read_slice(path: Path) -> sitk.Image:
    """Some versions of GDCM make up the pixels that a truncated file lacks."""
    pixels = _header(path, pixels=True).get_item("PixelData")
    if pixels is None or len(pixels.value) < pixels.length < 0xFFFFFFFF:
        raise InputError(f"{path}: {_DAMAGED}")
    return sitk.ReadImage(str(path), imageIO="GDCMImageIO")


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
