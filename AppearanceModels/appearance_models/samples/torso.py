"""Synthetic CT scans of a torso, each with its own shape and pose, and with its liver and kidneys labelled."""

from dataclasses import dataclass

import numpy as np

from ..imaging.affine import compose, rotation, transform
from ..imaging.grid import Grid
from ..imaging.sampling import filter_axes, gaussian_matrix, smooth
from ..imaging.segmentation import Segment, Segmentation
from ..imaging.volume import Volume
from .anatomy import LABELS, LIVER, draw
from .errors import outermost_point, plant
from .painting import Canvas

SPACING = 2.5
_FIELD_OF_VIEW = np.array([210, 240, 320])  # Millimetres along S, P and L.


@dataclass(frozen=True)
class SampleCase:
    """A case that is drawn when it is loaded. The same index gives the same body at any `spacing`, in millimetres."""

    index: int
    spacing: float = SPACING

    @property
    def name(self) -> str:
        return f"synthetic-{self.index:02}"

    def load(self) -> tuple[Volume, Segmentation]:
        random = np.random.default_rng([self.index, 2024])
        shape = np.round(_FIELD_OF_VIEW / self.spacing).astype(int)
        linear = np.eye(3)[::-1] * self.spacing
        grid = Grid(tuple(shape.tolist()), compose(linear, -linear @ (shape - 1) / 2))
        canvas = Canvas(_anatomical_points(grid, random), self.spacing)
        draw(canvas, random)
        noise = smooth(random.standard_normal(grid.shape, np.float32), 0.55)
        scan = np.clip(np.rint(canvas.values + 20 * noise), -1024, None).astype(np.int16)
        return Volume(scan, grid), Segmentation.from_label_map(Volume(canvas.labels, grid), LABELS)


def sample_case(index: int, spacing: float = SPACING) -> SampleCase:
    return SampleCase(index, spacing)


def with_leak(segmentation: Segmentation) -> Segmentation:
    """A sample's segmentation in which the liver leaks 12 mm into the body wall, to try inspection on."""

    def leaking(liver: Segment) -> Segment:
        return plant(liver, outermost_point(liver, np.array([-1.0, -0.5, 0.0])), 12, 30)

    segments = tuple(leaking(each) if each.label.name == LIVER.name else each for each in segmentation.segments)
    return Segmentation(segments, segmentation.grid)


def _anatomical_points(grid: Grid, random: np.random.Generator) -> np.ndarray:
    """Where each voxel lies in the anatomy (3, X, Y, Z), after a random pose and a smooth random bend."""
    linear = (
        rotation(random.uniform(-1, 1, 3) * [0.06, 0.06, 0.12])
        * random.uniform(0.98, 1.1)
        * random.uniform(0.98, 1.04, 3)
    )
    pose = compose(linear, random.uniform(-1, 1, 3) * [6, 6, 8] + [0, 0, -4])
    knots = random.normal(0, 7, (5, 5, 6, 3))
    matrices = [
        gaussian_matrix(count, 0.7, (np.arange(length) + 0.5) / length * (count - 1))
        for count, length in zip(knots.shape, grid.shape, strict=False)
    ]
    return np.ascontiguousarray(np.moveaxis(transform(pose, grid.points()) + filter_axes(knots, matrices), -1, 0))
