"""Distances to the boundary of a mask."""

import numpy as np
from scipy import ndimage

from .volume import Volume


def signed_distance(mask: Volume) -> Volume:
    """Millimetres to the boundary of a boolean mask, negative inside. The grid's own faces are no boundary."""
    spacing = mask.grid.spacing
    outside = ndimage.distance_transform_edt(~mask.array, spacing)
    inside = ndimage.distance_transform_edt(mask.array, spacing)
    half = spacing.min() / 2
    return Volume(np.where(mask.array, half - inside, outside - half).astype(np.float32), mask.grid)
