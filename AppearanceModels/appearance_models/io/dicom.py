"""A DICOM scan, from single slices or multi-frame files. Each frame has its own position and rescale."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..imaging.limits import check_voxel_count
from ..imaging.volume import Scan
from .dicom_files import (
    DAMAGED,
    RTSTRUCT,
    SEG,
    Frame,
    decoding,
    dicom_files,
    frames_of,
    is_dicom,
    kind_of,
    read_file,
    stored_pixels,
)
from .file_names import visible_entries
from .rescaling import rescaled
from .slices import evenly_spaced, heights_of, normal_of, wide_gaps

if TYPE_CHECKING:
    from pydicom import Dataset

_NO_SCANS = (SEG, RTSTRUCT, "DICOM RT Dose")
_RESCALE = "PixelValueTransformationSequence"


def has_series(folder: Path) -> bool:
    """Whether DICOM images lie directly in a folder. Segmentations and doses do not count."""
    return any(True for _ in _images_in(folder))


def series_files(folder: Path) -> list[list[Path]]:
    """The files of each series directly in a folder. A localiser or a lone slice is no series."""
    found, volumes = defaultdict(list), set()
    for path, header in _images_in(folder):
        with suppress(InputError), decoding(path):
            if "LOCALIZER" not in (header.get("ImageType") or ()):
                found[series := str(header.get("SeriesInstanceUID"))].append(path)
                if len(found[series]) > 1 or int(header.get("NumberOfFrames") or 1) > 1:
                    volumes.add(series)
    return [files for series, files in found.items() if series in volumes]


def read_series(path: Path) -> Scan:
    """The only scan in a folder, or the one that a file belongs to. Localisers and copies are passed over."""
    with decoding(path):
        frames = _only_volume(_frames_by_series(path), path)
        if not all(frame.is_like(frames[0]) for frame in frames):
            raise InputError(f"{path}: its frames differ in size, spacing or direction. Keep only those of one volume.")
        steps, modality = frames[0].steps, str(frames[0].header.get("Modality") or "")
        frames.sort(key=lambda frame: float(heights_of(frame.origin, steps)))
        _check_positions(frames, path)
        check_voxel_count((*frames[0].shape[::-1], len(frames)), str(path))
        pixels = {each: stored_pixels(each) for each in dict.fromkeys(frame.path for frame in frames)}
        slices = [
            rescaled(
                pixels[frame.path][frame.index],
                float(frame.get(_RESCALE, "RescaleSlope", 1)),
                float(frame.get(_RESCALE, "RescaleIntercept", 0)),
            )
            for frame in frames
        ]
    volume = evenly_spaced(slices, np.array([frame.origin for frame in frames]), steps, str(path))
    return Scan(volume.array, volume.grid, modality)


def _images_in(folder: Path) -> Iterator[tuple[Path, "Dataset"]]:
    with suppress(OSError):
        for path in filter(Path.is_file, visible_entries(folder)):
            with suppress(InputError, OSError):
                if is_dicom(path) and _is_image(header := read_file(path)):
                    yield path, header


def _is_image(header: "Dataset") -> bool:
    return "Rows" in header and kind_of(header) not in _NO_SCANS


def _headers(path: Path) -> dict[Path, "Dataset"]:
    """The files that may hold the scan's frames. A damaged file in the folder may be one of them, and is refused."""
    if path.is_dir():
        return {each: read_file(each) for each in dicom_files(path)}
    own = read_file(path)
    if not _is_image(own) or (int(own.get("NumberOfFrames") or 1) > 1 and "ConcatenationUID" not in own):
        return {path: own}
    series = own.get("SeriesInstanceUID")
    others = _headers(path.parent).items()
    return {each: header for each, header in others if header.get("SeriesInstanceUID", series) == series} | {path: own}


def _frames_by_series(path: Path) -> list[list[Frame]]:
    headers = _headers(path)
    images = {each: header for each, header in headers.items() if _is_image(header)}
    for each, header in headers.items():
        if each not in images and kind_of(header).endswith(" Image"):
            raise InputError(f"{each}: {DAMAGED}")
    if not headers:
        raise InputError(f"{path}: is a folder without a DICOM series. Choose a scan's file or its DICOM folder.")
    if not images:
        kind = kind_of(next(iter(headers.values())))
        raise InputError(f"{path}: {'holds' if path.is_dir() else 'is'} a {kind}, not a scan. Choose the images.")
    series: dict[str, dict[object, Frame]] = defaultdict(dict)
    for each, header in images.items():
        for frame in frames_of(each, header):  # A copied file has the same key as its original.
            key = header.get("SOPInstanceUID") or each, header.get("InstanceNumber"), frame.index, *frame.origin
            series[header.get("SeriesInstanceUID")].setdefault(key, frame)
    if not series:
        raise InputError(
            f"{path}: is a {kind_of(next(iter(images.values())))} whose frames state no position, orientation or "
            "spacing. Load it in Slicer, check its sides and save it as NRRD."
        )
    return [list(frames.values()) for frames in series.values()]


def _only_volume(series: list[list[Frame]], path: Path) -> list[Frame]:
    volumes = [frames for frames in map(_without_localisers, series) if len(frames) > 1]
    if len(volumes) > 1:
        raise InputError(f"{path}: holds {len(volumes)} DICOM series. Choose one file of the series that you want.")
    if not volumes:
        raise InputError(f"{path}: is a 2D image, a localiser, or frames in several directions. Choose a 3D volume.")
    return volumes[0]


def _without_localisers(frames: list[Frame]) -> list[Frame]:
    """A localiser says that it is one, or lies across the direction that most of the frames have."""
    frames = [frame for frame in frames if "LOCALIZER" not in (frame.header.get("ImageType") or ())]
    normals = np.array([normal_of(frame.steps) for frame in frames]).reshape(-1, 3)
    alike: Iterable[bool] = max(
        (abs(normals @ each) > 0.8 for each in np.unique(normals.round(2), axis=0)), key=sum, default=[]
    )
    kept = [frame for frame, keep in zip(frames, alike, strict=True) if keep]
    return kept if 2 * len(kept) > len(frames) else []


def _check_positions(frames: list[Frame], path: Path) -> None:
    """A slice is missing where a gap is a multiple of those around it, or is wide where the numbering skips."""
    heights = heights_of(np.array([frame.origin for frame in frames]), frames[0].steps)
    gaps = np.diff(heights)
    if gaps.min() < 1e-3:
        raise InputError(
            f"{path}: has several frames at one position, as a 4D series does. Keep only the frames of one volume."
        )
    missing = wide_gaps(gaps)
    counts = np.diff([int(frame.header.get("InstanceNumber") or 0) for frame in frames])
    if (counts > 0).all() or (counts < 0).all():
        missing |= (abs(counts) > abs(counts).min()) & (gaps > 1.5 * gaps.min())
    if missing.any():
        first = int(missing.argmax())
        raise InputError(
            f"{path}: slices are missing: there is a gap of {gaps[first]:.3g} mm after frame {first + 1} of "
            f"{len(frames)} ({frames[first].path.name}). Get the whole series."
        )
