"""Volumes and segmentations to files that Slicer opens in the right place. A failure leaves the earlier file intact."""

import errno
from pathlib import Path

import SimpleITK as sitk

from ..errors import InputError
from ..imaging.segmentation import Segmentation
from ..imaging.sitk_images import to_image
from ..imaging.volume import Volume
from .atomic import replacing
from .file_names import NIFTI, SLICER_SEGMENTATION, WRITABLE, suffix_of
from .seg_nrrd import encode_segments


def check_writable(path: Path) -> None:
    """Refuse a suffix that cannot be written, before the work that would go there."""
    if suffix_of(path) not in WRITABLE:
        raise InputError(f"{path}: is no kind of file that can be written. End its name in {', '.join(WRITABLE)}.")


def write_volume(volume: Volume, path: Path) -> None:
    """Scalars or vectors, in the format that the suffix names."""
    check_writable(path)
    _write(volume, path)


def write_segmentation(segmentation: Segmentation, path: Path) -> None:
    """A ``.seg.nrrd`` keeps names, colours and overlaps. Any other suffix gives a map of the label values."""
    check_writable(path)
    _write(encode_segments(segmentation) if suffix_of(path) == SLICER_SEGMENTATION else segmentation.label_map(), path)


def _write(content: Volume | sitk.Image, path: Path) -> None:
    with replacing(path) as scratch:
        lower = scratch.with_name("volume" + suffix_of(path))  # ITK misreads suffixes in capitals.
        try:
            if suffix_of(path) in NIFTI:
                from .nifti import write_nifti  # Other formats do not wait for VTK to load.

                write_nifti(content, lower)
            else:
                image = to_image(content) if isinstance(content, Volume) else content
                sitk.WriteImage(image, str(lower), useCompression=True, compressionLevel=2)
                sitk.ReadImage(str(lower))  # ITK does not notice when the end of a file finds no room.
        except RuntimeError as error:
            raise OSError(errno.EIO, "writing failed; the disk may be full") from error
        lower.replace(scratch)
