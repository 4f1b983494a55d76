"""Volumes and segmentations to files that Slicer opens in the right place. A failure leaves the earlier file intact."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import SimpleITK as sitk

from ..errors import InputError
from ..imaging.grid import Grid
from ..imaging.segmentation import Segmentation
from ..imaging.sitk_images import to_image
from ..imaging.volume import Volume
from .atomic import replacing
from .file_names import NIFTI, SLICER_SEGMENTATION, WRITABLE, library_path, suffix_of
from .placement import to_shown
from .seg_nrrd import encode_segments


def check_writable(path: Path) -> None:
    """Refuse a suffix that cannot be written, before the work that would go there."""
    if suffix_of(path) not in WRITABLE:
        raise InputError(f"{path}: is no kind of file that can be written. End its name in {', '.join(WRITABLE)}.")


def write_volume(volume: Volume, path: Path, scan: Grid | None = None) -> None:
    """Scalars or vectors, in the format that the suffix names.

    The file lies on its `scan` in every program. A volume that has the scan's own grid need not name it.
    """
    scan = scan or volume.grid
    with _writing(path) as scratch:
        if suffix_of(path) in NIFTI:
            from .nifti import write_nifti  # Other formats do not wait for VTK to load.

            write_nifti(volume, scratch, scan)
        else:
            _write_image(to_image(volume.moved(to_shown(scan))), scratch)


def write_segmentation(segmentation: Segmentation, path: Path, scan: Grid | None = None) -> None:
    """A ``.seg.nrrd`` keeps names, colours, tags and overlaps. Any other suffix gives a map of the label values.

    `scan` is as for `write_volume`.
    """
    if suffix_of(path) != SLICER_SEGMENTATION:
        write_volume(segmentation.label_map(), path, scan)
        return
    with _writing(path) as scratch:
        _write_image(encode_segments(segmentation, scan), scratch)


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    check_writable(path)
    with replacing(path) as scratch:
        try:
            yield scratch
        except RuntimeError as error:  # The file could be made, so its name and its folder are not at fault.
            raise OSError(errno.EIO, "writing failed; the disk may be full") from error


def _write_image(image: sitk.Image, path: Path) -> None:
    sitk.WriteImage(image, library_path(path), useCompression=True, compressionLevel=2)
    sitk.ReadImage(library_path(path))  # ITK does not notice when the end of a file finds no room.
