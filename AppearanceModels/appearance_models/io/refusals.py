"""Refusals that several formats share."""

from pathlib import Path

from ..errors import InputError

_BEST_COMPRESSION = 1032  # Deflate's.


def no_orientation(path: Path, kind: str) -> InputError:
    return InputError(
        f"{path}: is {kind} that states no orientation, so left cannot be told from right. Convert it from DICOM "
        "again, or load it in Slicer, check its sides and save it as NRRD."
    )


def check_room(path: Path, claimed: int, stored: int, compressed: bool) -> None:
    """Refuse a header that claims more bytes than the stored ones can hold, before the memory is taken."""
    if claimed > stored * (_BEST_COMPRESSION if compressed else 1):
        raise InputError(f"{path}: is truncated: its data is too short for the voxels that it claims. Get a new copy.")
