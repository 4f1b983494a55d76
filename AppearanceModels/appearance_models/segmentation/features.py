"""The voxels that get labelled, and the features that describe each of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import add

import numpy as np

from ..aam.hierarchy import Placement
from ..aam.structure import Structure
from ..errors import InputError
from ..imaging.affine import compose, nearest_rotation, scale_of, transform
from ..imaging.grid import Box, Grid
from ..imaging.sampling import smooth
from ..imaging.volume import Volume, channels_of
from ..imaging.warp import Warp

_OWN, _ALL = 3, 4  # The channels after the intensities: the probability of the structure at hand, and of any.
_LEVELS = 3  # Of blur. Those of a scan's further channels follow the probabilities.
_EXTREME = 10  # Standard deviations. Metal would otherwise be blurred over its surroundings.
_EVERY = np.ones(3, int)
_TURN, _STRETCH = np.cos(np.radians(20)), np.log(1.25)  # How far a scan's own voxels may differ from the model's.


@dataclass(frozen=True)
class VoxelFeatures:
    """What a model's networks are shown. It is stored with them, so the defaults hold for new models only.

    Each network has a stencil: rows of a channel, the distance between its samples, and about how many to take. Lengths
    are in mean voxels. The first looks far, to mend the fit. The second looks near, since on held-out cases a wide view
    let it memorise the training cases.
    """

    stencils: tuple[tuple[tuple[int, int, int], ...], ...] = (
        ((0, 0, 33), (1, 2, 57), (2, 5, 33), (_OWN, 3, 7), (_ALL, 0, 1), (_ALL, 3, 7)),
        ((0, 0, 93), (1, 3, 7), (_OWN, 0, 19), (_OWN, 3, 19), (_ALL, 0, 7), (_ALL, 3, 19)),
    )
    blurs: tuple[float, float] = (1.0, 2.5)  # of channels 1 and 2
    anisotropy: float = 0.6  # how far a stencil is a ball in millimetres (1) rather than in samples (0)
    intensity_scale: float = 28  # byte values for a standard deviation
    own_scale: float = 100  # for a probability of 1, and for the structure's identity
    any_scale: float = 60
    position_scale: float = 50
    frequencies: tuple[float, float] = (1.0, 2.5)  # of the position's sines, in half turns
    midline: float = 0.05  # the share of all structures' width beyond the middle from which one is mirrored
    settled: float = 0.005  # a probability this close to 0 or 1 is not looked at again
    channels: int = 1  # of a scan
    band_samples: float = 6  # the first network skips voxels down to so many across a band; 0 for none
    answers: tuple[int, ...] = (7, 7)  # for each network, about how many voxels it labels at a look, nearest first

    @classmethod
    def of_channels(cls, count: int) -> "VoxelFeatures":
        """Every channel of a scan is sampled as the first is."""
        starts, plain = range(_ALL + 1, _ALL + 1 + _LEVELS * (count - 1), _LEVELS), cls()
        further = [
            tuple((start + level, stride, size) for start in starts for level, stride, size in rows if level < _LEVELS)
            for rows in plain.stencils
        ]
        return replace(plain, stencils=tuple(map(add, plain.stencils, further)), channels=count)

    def undecided(self, probability: np.ndarray, steps: np.ndarray = _EVERY) -> np.ndarray:
        """Flat indices of the voxels that the next network looks at, among every so many (3,)."""
        chosen, lattice = np.zeros(probability.shape, bool), tuple(slice(None, None, step) for step in steps)
        chosen[lattice] = abs(probability[lattice] - 0.5) < 0.5 - self.settled
        return np.flatnonzero(chosen)


@dataclass(frozen=True, eq=False)
class RegionOfInterest:
    """One structure's fitted shape, over a box of the feature volume."""

    box: Box
    points: np.ndarray  # (x, y, z, 3) in the reference frame
    distances: np.ndarray  # (x, y, z) signed millimetres to the shape

    @classmethod
    def of(cls, structure: Structure, warp: Warp, band_width: float, grid: Grid) -> "RegionOfInterest":
        box = grid.box_around(warp(structure.hull), 1.2 * band_width * scale_of(warp.pose))
        points = warp.backward_from(grid.cropped(box))
        return cls(box, points, structure.distance.sample(points))


@dataclass(frozen=True, eq=False)
class FeatureLayout:
    """How a model's feature volumes are laid out and read."""

    structures: tuple[Structure, ...]
    spacing: np.ndarray  # (3,) voxel size along the reference axes
    band_widths: np.ndarray  # (S,) how far from each fitted shape its boundary may lie, in millimetres
    features: VoxelFeatures

    def feature_count(self, number: int) -> int:
        return len(self.stencils[number]) + 16 + len(self.structures)

    @cached_property
    def stencils(self) -> list[np.ndarray]:
        """For each pass, rows (F, 4) of a channel and a voxel offset."""
        return [np.concatenate([self._ball(*row) for row in rows]) for rows in self.features.stencils]

    @cached_property
    def answered(self) -> list[np.ndarray]:
        """For each pass, the offsets (T, 3) of the voxels that it labels at a look, in its `steps`."""
        return [self._ball(0, 0, count)[:, 1:] for count in self.features.answers]

    def steps(self, number: int, index: int) -> np.ndarray:
        """How many voxels (3,) apart a pass looks at a structure."""
        wanted = self.band_widths[index] / (self.features.band_samples or np.inf) * (number == 0)
        return np.maximum(wanted // self.spacing, 1).astype(int)

    def is_checkered(self, number: int, index: int) -> bool:
        """Whether a later pass leaves every other voxel of a large structure to its neighbours' answers."""
        return bool(number and len(self.answered[number]) > 1 and self.steps(0, index).max() > 1)

    def answer_offsets(self, number: int, index: int) -> np.ndarray:
        """`answered` in voxels, for one structure."""
        return self.answered[number] * self.steps(number, index) * self.sides[index]

    def _ball(self, channel: int, stride: int, count: int) -> np.ndarray:
        """Thick slices get fewer samples across them than within."""
        offsets = np.indices((13,) * 3).reshape(3, -1).T - 6
        steps = np.maximum(np.round(stride * np.cbrt(self.spacing.prod()) / self.spacing), 1).astype(int)
        lengths = np.linalg.norm(offsets * (steps * self.spacing) ** self.features.anisotropy, axis=1)
        chosen = offsets[lengths <= np.sort(lengths)[count - 1] * 1.001] * steps
        return np.column_stack([np.full(len(chosen), channel), chosen])

    @cached_property
    def sides(self) -> np.ndarray:
        """(S, 3) signs that mirror the structures on the left, so that paired structures share what is learnt."""
        across = np.array([structure.hull[:, 0].mean() for structure in self.structures])
        left = across > (across.min() + across.max()) / 2 + self.features.midline * np.ptp(across) + self.spacing[0]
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
        """The part of an endless lattice that covers the structures and their bands."""
        lattice = Grid((1, 1, 1), affine)
        hulls = [lattice.to_index(warp(each.hull)) for each, warp in zip(self.structures, placement.warps, strict=True)]
        margins = 1.2 * self.band_widths[:, None] * scale_of(placement.pose) / lattice.spacing
        low = np.floor(np.min([hull.min(axis=0) for hull in hulls] - margins, axis=0))
        high = np.ceil(np.max([hull.max(axis=0) for hull in hulls] + margins, axis=0))
        return Grid.around(np.array([low, high]), 1.0).moved(affine)


@dataclass(frozen=True, eq=False)
class FeatureVolume:
    """A scan's standardised intensities round the structures, as bytes, with a rim for the stencil."""

    layout: FeatureLayout
    grid: Grid
    channels: np.ndarray  # (2 + 3 * scan channels, X, Y, Z) on the grid with its rim
    regions: tuple[RegionOfInterest, ...]

    @classmethod
    def of(cls, layout: FeatureLayout, image: Volume, placement: Placement) -> "FeatureVolume":
        """`image` is as `standardised` gives it."""
        rim, voxel = abs(np.concatenate(layout.stencils)[:, 1:]).max(axis=0), np.cbrt(layout.spacing.prod())
        levels = [
            smooth(array, blur * voxel / layout.spacing) if blur else array
            for array in np.moveaxis(image.array.reshape(*image.grid.shape, layout.features.channels), -1, 0)
            for blur in (0, *layout.features.blurs)
        ]
        channels = np.zeros((len(levels) + 2, *(image.grid.shape + 2 * rim)), np.int8)
        for channel, level in zip([*channels[:_OWN], *channels[_ALL + 1 :]], levels, strict=True):
            channel[:] = np.pad(
                _bytes(level * np.float32(layout.features.intensity_scale)), np.column_stack([rim, rim]), mode="edge"
            )
        regions = map(
            RegionOfInterest.of,
            layout.structures,
            placement.warps,
            layout.band_widths,
            [image.grid] * len(layout.band_widths),
        )
        return cls(layout, image.grid, channels, tuple(regions))

    def shape_probabilities(self) -> list[np.ndarray]:
        """For each region, a ramp from 1 to 0 across the fitted shape's boundary."""
        return [
            np.clip(0.5 - region.distances / np.float32(2 * band_width), 0, 1)
            for region, band_width in zip(self.regions, self.layout.band_widths, strict=True)
        ]

    def features(
        self, number: int, probabilities: Sequence[np.ndarray], voxels: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        """Bytes (N, F) in one pass for each region's voxels (N,), given as flat indices into its box."""
        rim = (np.array(self.channels.shape[1:]) - self.grid.shape) // 2
        channels, total = self.channels.copy(), np.zeros(self.grid.shape, np.float32)
        inner = channels[
            (slice(None), *(slice(width, width + count) for width, count in zip(rim, self.grid.shape, strict=True)))
        ]
        for region, probability in zip(self.regions, probabilities, strict=True):
            total[region.box] += probability
        inner[_ALL] = _bytes(total * np.float32(self.layout.features.any_scale))
        strides, tables = np.array(channels.strides), []
        for index, (region, probability, chosen) in enumerate(zip(self.regions, probabilities, voxels, strict=True)):
            inner[_OWN][region.box] = _bytes(probability * np.float32(self.layout.features.own_scale))
            corner = np.array([part.start for part in region.box]) + rim
            offsets = self.layout.stencils[number] * [1, *self.layout.sides[index]] @ strides + corner @ strides[1:]
            places = strides[1:] @ np.array(np.unravel_index(chosen, probability.shape)) if len(chosen) else chosen
            table = np.zeros((self.layout.feature_count(number), len(chosen)), np.int8)
            for row, offset in zip(table, offsets, strict=False):
                channels.ravel()[offset:].take(places, out=row, mode="clip")
            table[len(offsets) : len(offsets) + 16] = self._position(index, chosen)
            table[len(offsets) + 16 + index] = self.layout.features.own_scale
            tables.append(table.T)
            inner[_OWN][region.box] = 0
        return tables

    def _position(self, index: int, chosen: np.ndarray) -> np.ndarray:
        """Bytes (16, N): the distance to the fitted shape, and the place in it at three frequencies."""
        region, hull = self.regions[index], self.layout.structures[index].hull
        band_width = float(self.layout.band_widths[index])
        scales = self.layout.sides[index] / (np.ptp(hull, axis=0) / 2 + band_width)
        rows = np.empty((16, len(chosen)), np.float32)
        rows[0] = region.distances.ravel()[chosen] / band_width
        rows[1:4] = transform(
            compose(np.diag(scales), -scales * hull.mean(axis=0)), region.points.reshape(-1, 3).take(chosen, 0)
        ).T
        angles = np.concatenate([each * np.pi * rows[1:4] for each in self.layout.features.frequencies])
        np.sin(angles, out=rows[4:10])
        np.cos(angles, out=rows[10:])
        return _bytes(np.float32(self.layout.features.position_scale) * rows)


def standardised(scan: Volume, grid: Grid, anchors: np.ndarray) -> Volume:
    """The scan on `grid`, in standard deviations of its intensities at the anchors; (X, Y, Z, C) for C > 1 channels."""
    first, *further = channels_of(scan)
    for number, channel in enumerate(further, 2):
        seen = anchors[channel.grid.contains(anchors)]
        if len(seen) <= 0.5 * first.grid.contains(anchors).sum() or not np.ptp(channel.sample(seen)):
            raise InputError(
                f"the scan's channel {number}: misses the structures, or is blank there. Check that all channels are "
                "of one person and share a space."
            )
    images = [_standardised(each, grid, anchors) for each in (first, *further)]
    return Volume(np.stack([each.array for each in images], axis=-1), grid) if further else images[0]


def _standardised(scan: Volume, grid: Grid, anchors: np.ndarray) -> Volume:
    part = scan.around(grid.corners, 2 * grid.spacing.max())
    part = part if part.array.size else scan
    if part.grid.spacing.min() < 0.75 * grid.spacing.min():
        part = part.reduced(float(grid.spacing.min()), blur=0.35)
    seen = scan.grid.contains(anchors)
    values = scan.sample(anchors[seen] if seen.any() else anchors)
    values = np.clip(values, *np.percentile(values, [0.5, 99.5]))
    image = (part.resampled(grid).array - values.mean()) / (values.std() + np.float32(1e-12))
    return Volume(image.clip(-_EXTREME, _EXTREME), grid)


def _bytes(values: np.ndarray) -> np.ndarray:
    """`values` are overwritten."""
    return np.rint(np.clip(values, -127, 127, out=values), out=np.empty(values.shape, np.int8), casting="unsafe")
