"""Scans and segmentations from files. Every failure is an `InputError` that names the file.

VTK, pydicom and nibabel are loaded only for the formats that need them.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..imaging.cleaning import check_on_scan, clean_label_map, clean_scan
from ..imaging.grid import Grid
from ..imaging.segmentation import Label, Segmentation
from ..imaging.sitk_images import to_channels, to_volume
from ..imaging.volume import Scan, Volume
from .dicom import read_series
from .dicom_files import is_dicom
from .file_names import FREESURFER, MESHES, NIFTI, NIFTI_PAIR, SLICER_SEGMENTATION, suffix_of
from .itk_files import read_image
from .mgh import read_mgh
from .placement import onto_scan, to_shown
from .seg_nrrd import decode_segments, has_segments

_NOT_FOR_ITK = (*NIFTI, *NIFTI_PAIR, *FREESURFER)


def read_scan(path: Path) -> Scan:
    """A cleaned scan from NRRD, NIfTI, MetaImage, FreeSurfer, a DICOM folder or one file of a DICOM series."""
    return _read_scans(path, several=False)[0]


def read_channels(path: Path) -> list[Scan]:
    """Each volume of a 4D file as a cleaned scan, all on one grid. Any other scan gives a list of one."""
    return _read_scans(path, several=True)


def read_segmentation(path: Path, labels: Mapping[int, Label] | None = None, scan: Grid | None = None) -> Segmentation:
    """Segments from a ``.seg.nrrd``, a DICOM SEG or RTSTRUCT, a label map whose values `labels` names, or a surface.

    Given the grid of its `scan`, a segmentation is put where it was drawn on that, and refused if it misses it.
    An RTSTRUCT needs the grid.
    """
    with _reading(path):
        if path.is_dir() or is_dicom(path):
            from .dicom_segments import read_segments

            return read_segments(path, scan)
        if suffix_of(path) in MESHES:
            from . import meshes

            surface = meshes.read_surface(path).moved(np.linalg.inv(to_shown(scan)))
            return meshes.segmentation_from_surface(surface, meshes.sole_label(labels), str(path), scan)
        if suffix_of(path) in _NOT_FOR_ITK:
            segmentation = clean_label_map(_read_volumes(path, several=False)[0], str(path), labels)
        else:
            segmentation = segmentation_from_image(read_image(path), str(path), labels)
    return placed_on(segmentation, scan, str(path)) if scan else segmentation


def placed_on(segmentation: Segmentation, scan: Grid, source: str) -> Segmentation:
    """A segmentation from another program in its scan's frame, and with the scan's own grid if it has its voxels."""
    moved = segmentation.moved(onto_scan(segmentation.grid, scan))
    check_on_scan(moved, scan, source)
    return Segmentation(moved.segments, scan) if moved.grid.matches(scan) else moved


def segmentation_from_image(image: sitk.Image, source: str, labels: Mapping[int, Label] | None = None) -> Segmentation:
    """The segments of a label image, or of one that carries a ``.seg.nrrd`` header."""
    if not has_segments(image):
        return clean_label_map(to_volume(image, source), source, labels)
    try:
        return decode_segments(image, source)
    except (ValueError, LookupError) as error:
        raise InputError(f"{source}: its list of segments is damaged. Save it again from Slicer.") from error


def _read_scans(path: Path, several: bool) -> list[Scan]:
    with _reading(path):
        if path.is_dir() or is_dicom(path):
            series = read_series(path)
            return [Scan(clean_scan(series, str(path)).array, series.grid, series.modality)]
        if suffix_of(path) in (*MESHES, SLICER_SEGMENTATION, ".seg.nhdr"):
            raise InputError(f"{path}: is a model or segmentation. Choose a scan: NRRD, NIfTI, MetaImage or DICOM.")
        return [Scan(clean_scan(each, str(path)).array, each.grid) for each in _read_volumes(path, several)]


def _read_volumes(path: Path, several: bool) -> list[Volume]:
    if suffix_of(path) in FREESURFER:
        return read_mgh(path, several)
    if suffix_of(path) in _NOT_FOR_ITK:
        from .nifti import read_nifti

        return read_nifti(path, several)
    return to_channels(read_image(path), str(path)) if several else [to_volume(read_image(path), str(path))]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if not path.is_dir():
            path.open("rb").close()  # The libraries would call a file that may not be read damaged.
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    except UnicodeEncodeError as error:
        raise InputError(f"{path}: cannot be named in the system's encoding. Use a UTF-8 locale.") from error
    except RuntimeError as error:  # SimpleITK's only kind of failure.
        raise InputError(
            f"{path}: is truncated or damaged, or is not the kind of file that its name says. Get a new copy."
        ) from error
