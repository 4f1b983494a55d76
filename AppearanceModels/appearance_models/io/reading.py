"""Scans and segmentations from files. Every failure is an `InputError` that names the file."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import SimpleITK as sitk

from ..errors import InputError
from ..imaging.cleaning import check_on_scan, clean_label_map, clean_scan
from ..imaging.grid import Grid
from ..imaging.limits import check_voxel_count
from ..imaging.segmentation import Label, Segmentation
from ..imaging.sitk_images import to_volume
from ..imaging.volume import Scan, Volume
from .dicom import read_series
from .file_names import MESHES, NIFTI, SLICER_SEGMENTATION, suffix_of
from .seg_nrrd import decode_segments, has_segments

_READERS = {".mha": "MetaImageIO", ".mhd": "MetaImageIO"}  # ITK does not know these suffixes in capitals.
_SELF_CONTAINED = (".nrrd", ".seg.nrrd", ".mha")
_BEST_COMPRESSION = 1032  # Deflate's.


def read_scan(path: Path) -> Scan:
    """A cleaned scan from NRRD, NIfTI, MetaImage, a DICOM folder or one file of a DICOM series."""
    if suffix_of(path) in (*MESHES, SLICER_SEGMENTATION) and not path.is_dir():
        raise InputError(f"{path}: is a model or segmentation. Choose a scan: NRRD, NIfTI, MetaImage or DICOM.")
    with _reading(path):
        is_dicom = path.is_dir() or sitk.ImageFileReader.GetImageIOFromFileName(str(path)) == "GDCMImageIO"
        volume = read_series(path) if is_dicom else _read_volume(path)
        return Scan(clean_scan(volume, str(path)).array, volume.grid, getattr(volume, "modality", ""))


def read_segmentation(path: Path, labels: Mapping[int, Label] | None = None, scan: Grid | None = None) -> Segmentation:
    """Segments from a ``.seg.nrrd``, a label map whose values `labels` names, or a surface model.

    Given the grid of its `scan`, a segmentation that misses the scan is refused.
    """
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Choose a .seg.nrrd, a label map or a surface model.")
    with _reading(path):
        if suffix_of(path) in MESHES:
            from . import meshes  # Only surface models wait for VTK to load.

            surface = meshes.read_surface(path)
            return meshes.segmentation_from_surface(surface, meshes.sole_label(labels), str(path), scan)
        if suffix_of(path) in NIFTI:
            segmentation = clean_label_map(_read_volume(path), str(path), labels)
        else:
            segmentation = segmentation_from_image(_read_image(path), str(path), labels)
    if scan:
        check_on_scan(segmentation, scan, str(path))
    return segmentation


def segmentation_from_image(image: sitk.Image, source: str, labels: Mapping[int, Label] | None = None) -> Segmentation:
    """The segments of a label image, or of one that carries a ``.seg.nrrd`` header."""
    if not has_segments(image):
        return clean_label_map(to_volume(image, source), source, labels)
    try:
        return decode_segments(image, source)
    except (ValueError, LookupError) as error:
        raise InputError(f"{source}: its list of segments is damaged. Save it again from Slicer.") from error


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        path.stat()
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    except RuntimeError as error:  # SimpleITK's only kind of failure.
        raise InputError(
            f"{path}: is truncated or damaged, or is no NRRD, NIfTI, MetaImage or DICOM file. Get a new copy."
        ) from error


def _read_volume(path: Path) -> Volume:
    if suffix_of(path) not in NIFTI:
        return to_volume(_read_image(path), str(path))
    from .nifti import read_nifti  # Other formats do not wait for VTK to load.

    return read_nifti(path)


def _read_image(path: Path) -> sitk.Image:
    """The header is checked first, so that it cannot ask for a large allocation."""
    reader = sitk.ImageFileReader()
    reader.SetImageIO(_READERS.get(suffix_of(path), ""))
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    check_voxel_count(reader.GetSize(), str(path))
    values = math.prod(reader.GetSize()) * reader.GetNumberOfComponents()
    if suffix_of(path) in _SELF_CONTAINED and values > _BEST_COMPRESSION * path.stat().st_size:
        raise InputError(f"{path}: is truncated: it is too short for the voxels that it claims. Get a new copy.")
    return reader.Execute()
