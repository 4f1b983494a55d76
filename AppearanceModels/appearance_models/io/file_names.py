"""What a file's name says about its content."""

import locale
import os
import re
import sys
from pathlib import Path

from ..errors import InputError

SLICER_SEGMENTATION = ".seg.nrrd"
NIFTI = (".nii", ".nii.gz")
NIFTI_PAIR = (".hdr", ".img")
FREESURFER = (".mgz", ".mgh")
VOLUMES = (SLICER_SEGMENTATION, ".seg.nhdr", ".nrrd", ".nhdr", *NIFTI, ".hdr", ".mha", ".mhd", *FREESURFER)
WRITABLE = (SLICER_SEGMENTATION, ".nrrd", *NIFTI, ".mha")
MESHES = (".vtk", ".vtp", ".stl", ".ply", ".obj")
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def suffix_of(path: Path) -> str:
    """The whole suffix in lower case, such as ``.nii.gz``."""
    return next((suffix for suffix in VOLUMES if path.name.lower().endswith(suffix)), path.suffix.lower())


def stem_of(path: Path) -> str:
    """The name of the case that a file or a DICOM folder holds."""
    if os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises for impossible names.
        return path.resolve().name
    return path.name[: len(path.name) - len(suffix_of(path))]


def file_name(text: str) -> str:
    """Users' text as a visible file name that stays in its folder, and that Windows allows too."""
    name = re.sub(r'^\.|[. ]$|[/\\:<>"?*|\x00-\x1f]', "_", text)
    return f"_{name}" if _DEVICE.match(name) else name


def can_be_named(path: str | Path) -> bool:
    """Whether the system's encoding has all of a path's characters."""
    try:
        os.fsencode(path)
    except UnicodeEncodeError:
        return False
    return True


def library_path(path: Path) -> str:
    """A path for SimpleITK or VTK, which hand it to the C library in UTF-8.

    On Windows that library expects the ANSI code page, unless the process has told it otherwise.
    """
    if sys.platform == "win32" and not str(path.absolute()).isascii():
        locale.setlocale(locale.LC_CTYPE, ".UTF-8")
    try:
        return os.fsencode(path).decode()
    except UnicodeError as error:
        raise InputError(f"{path}: has a path that is not in UTF-8. Rename it, or use a UTF-8 locale.") from error


def visible_entries(folder: Path) -> list[Path]:
    """Sorted, without the hidden files that file managers and archivers leave."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
