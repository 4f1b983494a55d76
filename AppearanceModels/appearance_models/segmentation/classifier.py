"""The last stage: small networks decide each voxel near a fitted shape, and the structures share the voxels out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..aam.structure import Structure
from ..imaging.grid import Grid
from ..imaging.segmentation import Label, Segment
from ..imaging.volume import Volume, bounding_box
from ..imaging.warp import Warp
from ..learning.network import Network, sigmoid
from .features import Canvas, Layout, Placement, Site, standardised

_SETTLED = 0.005  # A belief this close to 0 or 1 is not looked at again.
_INSIDE = 0.45  # Dice is highest when a voxel counts from half the expected Dice upwards.


@dataclass(frozen=True, eq=False)
class Labeller:
    """Each network sees the intensities round a voxel, and what the one before it believed there."""

    layout: Layout
    networks: tuple[Network, ...]

    def probabilities(self, scan: Volume, placement: Placement) -> list[Volume]:
        """Each structure's probability, on a box of the canvas."""
        grid = self.layout.grid(scan.grid, placement)
        canvas = Canvas.of(self.layout, standardised(scan, grid, placement.anchors), placement)
        return [
            Volume(belief, grid.cropped(site.box))
            for site, belief in zip(canvas.sites, self.beliefs(canvas), strict=True)
        ]

    def beliefs(self, canvas: Canvas) -> list[np.ndarray]:
        beliefs = canvas.first_beliefs()
        for number, network in enumerate(self.networks):
            voxels = [undecided(belief) for belief in beliefs]
            for belief, chosen, table in zip(beliefs, voxels, canvas.features(number, beliefs, voxels), strict=True):
                belief.ravel()[chosen] = sigmoid(network.logits(table))
        return beliefs


def undecided(belief: np.ndarray) -> np.ndarray:
    """Flat indices of the voxels that the next network looks at."""
    return np.flatnonzero(abs(belief - 0.5) < 0.5 - _SETTLED)


def shape_probability(structure: Structure, warp: Warp, grid: Grid) -> Volume:
    """The share of each voxel, in a box of `grid`, that a warped mean shape fills."""
    voxel = float(np.cbrt(grid.voxel_volume))
    site = Site.of(structure, warp, 2 * voxel, grid)
    return Volume(np.clip(0.5 - site.distances / np.float32(voxel), 0, 1), grid.cropped(site.box))


def share_out(labels: Sequence[Label], probabilities: Sequence[Volume], grid: Grid) -> tuple[Segment, ...]:
    """Segments that do not overlap: a voxel that is probably in some structure goes to the most probable one."""
    corners = [each.grid.corners for each in probabilities if each.array.size]
    region = grid.cropped(grid.box_around(np.concatenate(corners)) if corners else (slice(0),) * 3)
    total, best = np.zeros((2, *region.shape), np.float32)
    winners = np.zeros(region.shape, np.int16)
    boxes = [region.box_around(each.grid.corners) if each.array.size else (slice(0),) * 3 for each in probabilities]
    for index, (box, probability) in enumerate(zip(boxes, probabilities, strict=True)):
        if probability.array.size:
            total[box] += probability.array
            winners[box][probability.array > best[box]] = index
            np.maximum(best[box], probability.array, out=best[box])
    return tuple(
        Segment.from_mask(label, Volume((winners[box] == index) & (total[box] > _INSIDE), region.cropped(box)))
        for index, (label, box) in enumerate(zip(labels, boxes, strict=True))
    )


def on_grid(belief: Volume, grid: Grid) -> Volume:
    """A probability on the box of `grid` in which it is not zero."""
    used = belief.cropped(bounding_box(belief.array > _SETTLED))
    box = grid.box_around(used.grid.corners) if used.array.size else (slice(0),) * 3
    part = grid.cropped(box)
    return used.padded(1).resampled(part) if part.size else Volume(np.zeros(part.shape, np.float32), part)
