"""What a file's name says about its content."""

import os
import re
from pathlib import Path

SLICER_SEGMENTATION = ".seg.nrrd"
NIFTI = (".nii", ".nii.gz")
VOLUMES = (SLICER_SEGMENTATION, ".seg.nhdr", ".nrrd", ".nhdr", *NIFTI, ".mha", ".mhd")
WRITABLE = (SLICER_SEGMENTATION, ".nrrd", *NIFTI, ".mha")
MESHES = (".vtk", ".vtp", ".stl", ".ply", ".obj")


def suffix_of(path: Path) -> str:
    """The whole suffix in lower case, such as ``.nii.gz``."""
    return next((suffix for suffix in VOLUMES if path.name.lower().endswith(suffix)), path.suffix.lower())


def stem_of(path: Path) -> str:
    """The name of the case that a file or a DICOM folder holds."""
    if os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises for impossible names.
        return path.resolve().name
    return path.name[: len(path.name) - len(suffix_of(path))]


def file_name(text: str) -> str:
    """Users' text as a visible file name that stays in its folder."""
    return re.sub(r"^\.|[/\\:\x00-\x1f]", "_", text)


def visible_entries(folder: Path) -> list[Path]:
    """Sorted, without the hidden files that file managers and archivers leave."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
