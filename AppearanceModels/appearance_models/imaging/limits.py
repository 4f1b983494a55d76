"""What is refused at once, before memory is spent on it. Every limit is far above real use."""

import math
from collections.abc import Sequence

from ..errors import InputError

MAX_VOXELS = 2_000_000_000
MAX_VERTICES = 20_000_000
MAX_SEGMENTS = 1000
MAX_MESH_BYTES = 2 << 30
MAX_LIST_BYTES = 64 << 20


def check_voxel_count(shape: Sequence[int], source: str) -> None:
    if math.prod(shape) > MAX_VOXELS:
        raise InputError(
            f"{source}: claims {' x '.join(map(str, shape))} voxels, more than the limit of {MAX_VOXELS:,}. "
            "Crop it, or get a new copy if it is damaged."
        )


def check_three_dimensional(size: Sequence[int], source: str) -> None:
    """`size` is in file order, with space first. Further axes of length 1 are accepted."""
    text = " x ".join(map(str, size))
    if len(size) < 3 or min(size[:3]) < 2:
        raise InputError(f"{source}: is a 2D image ({text}). Choose a 3D volume.")
    if math.prod(size[3:]) != 1:
        raise InputError(
            f"{source}: is a 4D series ({text}). Save one of its volumes and choose that. To train on its volumes as "
            "channels, list them in dataset.json."
        )
