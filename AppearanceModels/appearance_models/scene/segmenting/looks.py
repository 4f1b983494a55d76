"""What a part looks like in the model's mean image, and where it lies among the structures."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...inspection.edits import centre_of
from ...inspection.findings import place_of
from ...reports.pictures import png, slice_picture
from ...segmentation.model import AppearanceModel
from .figure import PART_COLOUR, mean_surface

_SIZE = 128


@dataclass(frozen=True)
class Look:
    """`picture` is a PNG file: axial, coronal and sagittal, with the structures' outlines and a cross on the part.

    The part lies `distance` millimetres from the nearest `structure`'s boundary, inside it if negative, at its `side`.
    """

    picture: bytes
    structure: str
    side: str
    distance: float


@lru_cache(maxsize=1)
def look_of(model: AppearanceModel, part: int) -> Look:
    point, (surface, owners) = model.parts.points[part], mean_surface(model.structures)
    image, colours = model.synthesise(np.zeros(0), np.zeros(0))[1], np.array([each.color for each in model.labels])
    width = max(float(np.ptp(surface.vertices, axis=0).max()), 1.0)
    picture = np.hstack(
        [_marked(slice_picture(image, surface, colours[owners], point, axis, _SIZE, width)) for axis in (2, 1, 0)]
    )
    nearest = np.linalg.norm(offsets := point - surface.vertices, axis=1).argmin()
    structure = model.structures[owners[nearest]]
    distance = np.copysign(np.linalg.norm(offsets[nearest]), offsets[nearest] @ surface.normals[nearest])
    return Look(png(picture), structure.label.name, place_of(point - centre_of(structure.mean)), float(distance))


def _marked(picture: np.ndarray) -> np.ndarray:
    """A cross that leaves the middle free."""
    across, arms = np.array([-1, 0]) + _SIZE // 2, np.r_[-14:-4, 4:14] + _SIZE // 2
    picture[np.ix_(across, arms)] = picture[np.ix_(arms, across)] = np.rint(255 * np.array(PART_COLOUR))
    return picture
