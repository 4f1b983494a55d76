"""The voxels that get labelled, and the features that describe each of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..aam.structure import Structure
from ..imaging.affine import compose, nearest_rotation, scale_of, transform
from ..imaging.grid import Box, Grid
from ..imaging.sampling import smooth
from ..imaging.volume import Volume
from ..imaging.warp import Warp

_STEP = 28  # Byte values per standard deviation of intensity.
_BLURS = (1.0, 2.5)  # In mean voxels.
_OWN, _ALL = 3, 4  # The channels after the intensities: belief in the structure at hand, and in any structure.
# For each pass, rows of a channel, the distance between its samples in mean voxels, and about how many to take. The
# first pass looks far, to mend the fit. The second looks near, since a wide view lets it memorise the training cases.
_STENCILS = (
    ((0, 0, 33), (1, 2, 57), (2, 5, 33), (_OWN, 3, 7), (_ALL, 0, 1), (_ALL, 3, 7)),
    ((0, 0, 93), (1, 3, 7), (_OWN, 0, 19), (_OWN, 3, 19), (_ALL, 0, 7), (_ALL, 3, 19)),
)
_TURN, _STRETCH = np.cos(np.radians(20)), np.log(1.25)  # How far a scan's own voxels may differ from the model's.


@dataclass(frozen=True, eq=False)
class Placement:
    """Where the appearance models put things in a scan."""

    pose: np.ndarray  # of the global model
    warps: tuple[Warp, ...]  # one per structure
    anchors: np.ndarray  # (N, 3) points whose intensities are standardised


@dataclass(frozen=True, eq=False)
class Site:
    """One structure's fitted shape, over a box of the canvas."""

    box: Box
    points: np.ndarray  # (x, y, z, 3) in the reference frame
    distances: np.ndarray  # (x, y, z) signed millimetres to the shape

    @classmethod
    def of(cls, structure: Structure, warp: Warp, reach: float, grid: Grid) -> "Site":
        box = grid.box_around(warp(structure.hull), 1.2 * reach * scale_of(warp.pose))
        points = warp.backward_from(grid.cropped(box))
        return cls(box, points, structure.distance.sample(points))


@dataclass(frozen=True, eq=False)
class Layout:
    """How a model's canvases are laid out and read."""

    structures: tuple[Structure, ...]
    spacing: np.ndarray  # (3,) voxel size along the reference axes
    reaches: np.ndarray  # (S,) how far from each fitted shape its boundary may lie, in millimetres

    @cached_property
    def stencils(self) -> list[np.ndarray]:
        """For each pass, rows (F, 4) of a channel and a voxel offset."""
        return [np.concatenate([self._ball(*row) for row in rows]) for rows in _STENCILS]

    def _ball(self, channel: int, stride: int, count: int) -> np.ndarray:
        """Thick slices get fewer samples across them than within."""
        offsets = np.indices((13,) * 3).reshape(3, -1).T - 6
        steps = np.maximum(np.round(stride * np.cbrt(self.spacing.prod()) / self.spacing), 1).astype(int)
        lengths = np.linalg.norm(offsets * (steps * self.spacing) ** 0.6, axis=1)
        chosen = offsets[lengths <= np.sort(lengths)[count - 1] * 1.001] * steps
        return np.column_stack([np.full(len(chosen), channel), chosen])

    @cached_property
    def sides(self) -> np.ndarray:
        """(S, 3) signs that mirror the structures on the left, so that paired structures share what is learnt."""
        across = np.array([structure.hull[:, 0].mean() for structure in self.structures])
        left = across > (across.min() + across.max()) / 2 + 0.05 * np.ptp(across) + self.spacing[0]
        return np.where(left[:, None], [-1, 1, 1], 1)

    def grid(self, scan: Grid, placement: Placement) -> Grid:
        """A grid round the structures, along the reference axes. It uses the scan's own voxels where they come near
        enough, because every interpolation blurs the boundary."""
        axes, wanted = nearest_rotation(placement.pose[:3, :3]), self.spacing * scale_of(placement.pose)
        voxel = Volume(np.zeros((1, 1, 1)), Grid((1, 1, 1), scan.affine)).reoriented(axes).grid
        own = voxel.affine[:3, :3] / voxel.spacing
        if np.sum(own * axes, axis=0).min() > _TURN:
            axes, wanted = own, np.where(abs(np.log(voxel.spacing / wanted)) < _STRETCH, voxel.spacing, wanted)
        anchor = scan.to_world(np.round(scan.to_index(placement.anchors.mean(axis=0))))
        return self.covering(compose(axes * wanted, anchor), placement)

    def covering(self, affine: np.ndarray, placement: Placement) -> Grid:
        """The part of an endless lattice that covers the structures and their reach."""
        lattice = Grid((1, 1, 1), affine)
        hulls = [lattice.to_index(warp(each.hull)) for each, warp in zip(self.structures, placement.warps, strict=True)]
        margins = 1.2 * self.reaches[:, None] * scale_of(placement.pose) / lattice.spacing
        low = np.floor(np.min([hull.min(axis=0) for hull in hulls] - margins, axis=0))
        high = np.ceil(np.max([hull.max(axis=0) for hull in hulls] + margins, axis=0))
        return Grid.around(np.array([low, high]), 1.0).moved(affine)


@dataclass(frozen=True, eq=False)
class Canvas:
    """A scan's standardised intensities round the structures, as bytes, with a rim for the stencil."""

    layout: Layout
    grid: Grid
    channels: np.ndarray  # (5, X, Y, Z) on the grid with its rim
    sites: tuple[Site, ...]

    @classmethod
    def of(cls, layout: Layout, image: Volume, placement: Placement) -> "Canvas":
        """`image` is as `standardised` gives it."""
        rim, voxel = abs(np.concatenate(layout.stencils)[:, 1:]).max(axis=0), np.cbrt(layout.spacing.prod())
        levels = [image.array] + [smooth(image.array, blur * voxel / layout.spacing) for blur in _BLURS]
        channels = np.zeros((_ALL + 1, *(image.grid.shape + 2 * rim)), np.int8)
        for channel, level in zip(channels, levels, strict=False):
            channel[:] = np.pad(_bytes(level * np.float32(_STEP)), np.column_stack([rim, rim]), mode="edge")
        sites = map(Site.of, layout.structures, placement.warps, layout.reaches, [image.grid] * len(layout.reaches))
        return cls(layout, image.grid, channels, tuple(sites))

    def first_beliefs(self) -> list[np.ndarray]:
        """For each site, a ramp from 1 to 0 across the fitted shape's boundary."""
        return [
            np.clip(0.5 - site.distances / np.float32(2 * reach), 0, 1)
            for site, reach in zip(self.sites, self.layout.reaches, strict=True)
        ]

    def features(self, number: int, beliefs: Sequence[np.ndarray], voxels: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Bytes (N, F) in one pass for each site's voxels (N,), given as flat indices into its box."""
        rim = (np.array(self.channels.shape[1:]) - self.grid.shape) // 2
        channels, total = self.channels.copy(), np.zeros(self.grid.shape, np.float32)
        inner = channels[
            (slice(None), *(slice(width, width + count) for width, count in zip(rim, self.grid.shape, strict=True)))
        ]
        for site, belief in zip(self.sites, beliefs, strict=True):
            total[site.box] += belief
        inner[_ALL] = _bytes(total * np.float32(60))
        strides, tables = np.array(channels.strides), []
        for index, (site, belief, chosen) in enumerate(zip(self.sites, beliefs, voxels, strict=True)):
            inner[_OWN][site.box] = _bytes(belief * np.float32(100))
            corner = np.array([part.start for part in site.box]) + rim
            offsets = self.layout.stencils[number] * [1, *self.layout.sides[index]] @ strides + corner @ strides[1:]
            places = strides[1:] @ np.array(np.unravel_index(chosen, belief.shape)) if len(chosen) else chosen
            table = np.zeros((len(offsets) + 16 + len(self.sites), len(chosen)), np.int8)
            for row, offset in zip(table, offsets, strict=False):
                channels.ravel()[offset:].take(places, out=row, mode="clip")
            table[len(offsets) : len(offsets) + 16] = self._position(index, chosen)
            table[len(offsets) + 16 + index] = 100
            tables.append(table.T)
            inner[_OWN][site.box] = 0
        return tables

    def _position(self, index: int, chosen: np.ndarray) -> np.ndarray:
        """Bytes (16, N): the distance to the fitted shape, and the place in it at three frequencies."""
        site, hull = self.sites[index], self.layout.structures[index].hull
        reach = float(self.layout.reaches[index])
        scales = self.layout.sides[index] / (np.ptp(hull, axis=0) / 2 + reach)
        rows = np.empty((16, len(chosen)), np.float32)
        rows[0] = site.distances.ravel()[chosen] / reach
        rows[1:4] = transform(
            compose(np.diag(scales), -scales * hull.mean(axis=0)), site.points.reshape(-1, 3).take(chosen, 0)
        ).T
        angles = np.concatenate([np.pi * rows[1:4], 2.5 * np.pi * rows[1:4]])
        np.sin(angles, out=rows[4:10])
        np.cos(angles, out=rows[10:])
        return _bytes(50 * rows)


def standardised(scan: Volume, grid: Grid, anchors: np.ndarray) -> Volume:
    """The scan on `grid`, in standard deviations of its intensities at the anchors."""
    part = scan.around(grid.corners, 2 * grid.spacing.max())
    part = part if part.array.size else scan
    if part.grid.spacing.min() < 0.75 * grid.spacing.min():
        part = part.reduced(float(grid.spacing.min()), blur=0.35)
    seen = scan.grid.contains(anchors)
    values = scan.sample(anchors[seen] if seen.any() else anchors)
    values = np.clip(values, *np.percentile(values, [0.5, 99.5]))
    return Volume((part.resampled(grid).array - values.mean()) / (values.std() + np.float32(1e-12)), grid)


def _bytes(values: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(values, -127, 127)).astype(np.int8)
