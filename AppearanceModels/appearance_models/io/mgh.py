"""FreeSurfer's volumes, through nibabel, which the pip package has and Slicer lacks."""

import zlib
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..imaging.affine import LPS_RAS
from ..imaging.grid import Grid
from ..imaging.limits import check_three_dimensional, check_voxel_count
from ..imaging.volume import Volume
from .file_names import suffix_of
from .refusals import check_room, no_orientation


def read_mgh(path: Path, several: bool = False) -> list[Volume]:
    """The volumes of an ``.mgz`` or ``.mgh`` file. A 4D series is refused unless `several` are wanted."""
    try:
        from nibabel.freesurfer.mghformat import MGHError, MGHHeader, header_dtype
        from nibabel.openers import ImageOpener
    except ImportError as error:
        raise InputError(
            f"{path}: is a FreeSurfer volume, which needs the package nibabel. Load it in Slicer and save it as NRRD."
        ) from error
    try:
        with ImageOpener(str(path)) as file:
            if not np.frombuffer(file.read(header_dtype.itemsize), header_dtype, 1)["goodRASFlag"] > 0:
                raise no_orientation(path, "a FreeSurfer volume")  # nibabel would make one up.
            file.seek(0)
            header = MGHHeader.from_fileobj(file)
            size = [int(count) for count in header.get_data_shape()]
            check_voxel_count(size, str(path))
            check_three_dimensional(size[:3] if several else size, str(path))
            check_room(path, header.get_data_size(), path.stat().st_size, suffix_of(path) == ".mgz")
            stored = header.data_from_fileobj(file).T
    except (MGHError, EOFError, OSError, zlib.error, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is truncated or damaged, or is no FreeSurfer volume. Get a new copy.") from error
    grid = Grid(tuple(size[2::-1]), (LPS_RAS @ header.get_affine())[:, [2, 1, 0, 3]])
    return [Volume(each, grid) for each in np.array(stored, stored.dtype.newbyteorder("=")).reshape(-1, *grid.shape)]
