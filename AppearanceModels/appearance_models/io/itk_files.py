"""NRRD and MetaImage through SimpleITK, with the checks that it leaves out."""

import math
import os
import re
from pathlib import Path

import SimpleITK as sitk

from ..errors import InputError
from ..imaging.limits import check_voxel_count
from .file_names import library_path
from .refusals import check_room, no_orientation

_NRRD, _META = "NrrdImageIO", "MetaImageIO"
_READERS = {".mha": _META, ".mhd": _META, ".nrrd": _NRRD, ".nhdr": _NRRD}  # ITK does not know these in capitals,
_READERS |= dict.fromkeys((".tif", ".tiff"), "TIFFImageIO")  # nor these in a path with an accent on Windows.
# What SimpleITK does not tell about a header.
_DATA_FILE = re.compile(rb"^(?:data ?file:|ElementDataFile *=) *(?!LOCAL\s)(\S[^\r\n]*)", re.MULTILINE | re.IGNORECASE)
_PACKED = re.compile(rb"^(?:encoding: *(?!raw)\w|CompressedData *= *T|BinaryData *= *F)", re.MULTILINE | re.IGNORECASE)
_ORIENTED = re.compile(
    rb"^(?:space: *(?:left|right|[LR][AP]S|scanner)|(?:TransformMatrix|Orientation|Rotation) *=)",
    re.MULTILINE | re.IGNORECASE,
)
_HEADER_BYTES = 4 << 20


def read_image(path: Path) -> sitk.Image:
    """The header is checked first, so that it cannot ask for a large allocation."""
    reader = sitk.ImageFileReader()
    kind = _READERS.get(path.suffix.lower()) or reader.GetImageIOFromFileName(library_path(path))
    if kind not in (_NRRD, _META):
        named = (
            f"is a {kind.removesuffix('ImageIO')} file, which is not read"
            if kind
            else "is no NRRD, NIfTI, MetaImage or DICOM file"
        )
        raise InputError(f"{path}: {named}. Load it in Slicer, check its orientation and save it as NRRD.")
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    stored = _stored_bytes(path, header)
    reader.SetImageIO(kind)
    reader.SetFileName(library_path(path))
    reader.ReadImageInformation()
    check_voxel_count(reader.GetSize(), str(path))
    width = sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent() * reader.GetNumberOfComponents()
    check_room(path, math.prod(reader.GetSize()) * width, stored, bool(_PACKED.search(header)))
    # Slicer's oldest segmentations, and ITK's 4D files, have a fourth axis of space, and so no named one.
    if reader.GetDimension() == 3 and not _ORIENTED.search(header):
        raise no_orientation(path, "an NRRD file" if kind == _NRRD else "a MetaImage file")
    return reader.Execute()


def _stored_bytes(path: Path, header: bytes) -> int:
    """The size of the data. Where a list or a pattern names its files, that of the whole folder."""
    if not (match := _DATA_FILE.search(header)):
        return path.stat().st_size
    name = os.fsdecode(match[1].strip())
    if name.startswith("LIST") or ("%" in name and not (path.parent / name).exists()):
        return sum(each.stat().st_size for each in path.parent.rglob("*") if each.is_file())
    if not (path.parent / name).is_file():
        raise InputError(f"{path}: its data file {name} is missing. Keep the two together.")
    return (path.parent / name).stat().st_size
