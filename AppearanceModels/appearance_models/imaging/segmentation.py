"""Named segments, each a binary mask of its own, so that they may overlap."""

import colorsys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import InputError
from .grid import Grid
from .volume import Volume, bounding_box

IGNORE = "ignore"  # nnU-Net's name for the voxels that nobody has labelled.


def name_key(name: str) -> str:
    """Names with the same key mean the same structure."""
    return " ".join(name.replace("_", " ").casefold().split())


def distinct_color(index: int) -> tuple[float, float, float]:
    """An RGB colour in [0, 1] that differs clearly from those of nearby indices."""
    return colorsys.hsv_to_rgb(index * 0.618034 % 1, (0.65, 0.8, 0.5)[index % 3], (0.9, 0.8)[index % 2])


@dataclass(frozen=True)
class Label:
    """What a structure is called, its value in label maps, and its RGB colour in [0, 1]."""

    name: str
    value: int
    color: tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Segment:
    """One structure. The boolean mask is cropped to its extent, and has no voxels if the segment is empty.

    `identifier` and `tags` are Slicer's segment ID and tags, such as ``TerminologyEntry``, if the source had them.
    """

    label: Label
    mask: Volume
    identifier: str = ""
    tags: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_mask(
        cls, label: Label, mask: Volume, identifier: str = "", tags: Mapping[str, str] | None = None
    ) -> "Segment":
        return cls(label, mask.cropped(bounding_box(mask.array)), identifier, dict(tags or {}))

    @property
    def voxel_count(self) -> int:
        return int(np.count_nonzero(self.mask.array))

    @property
    def volume(self) -> float:
        """In cubic millimetres."""
        return self.voxel_count * self.mask.grid.voxel_volume

    def occupancy(self, grid: Grid) -> np.ndarray:
        """The mask on `grid`, linearly interpolated to [0, 1]."""
        result = np.zeros(grid.shape, np.float32)
        if self.mask.array.size:
            padded = self.mask.padded(1)
            box = grid.box_around(padded.grid.corners)
            if result[box].size:
                result[box] = padded.resampled(grid.cropped(box)).array
        return result

    def paint(self, array: np.ndarray, grid: Grid, value: int) -> None:
        """Set this segment's voxels in `array`, which lies on `grid`."""
        if self.mask.array.size:
            box = grid.box_around(self.mask.grid.corners)
            if grid.cropped(box).matches(self.mask.grid):
                array[box][self.mask.array] = value
            else:
                box = grid.box_around(self.mask.grid.padded(1).corners)
                array[box][self.occupancy(grid.cropped(box)) >= 0.5] = value

    def on(self, grid: Grid) -> np.ndarray:
        """The boolean mask on `grid`."""
        result = np.zeros(grid.shape, bool)
        self.paint(result, grid, True)
        return result


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Segments, and the grid that they were drawn on."""

    segments: tuple[Segment, ...]
    grid: Grid

    @classmethod
    def from_label_map(cls, volume: Volume, labels: Mapping[int, Label] | None = None) -> "Segmentation":
        """One segment per non-zero value. A value that `labels` does not hold is named by its number."""
        used = volume.cropped(bounding_box(volume.array != 0))
        values = [int(value) for value in np.unique(used.array[used.array != 0])]
        segments = tuple(
            Segment.from_mask(
                (labels or {}).get(value, Label(str(value), value, distinct_color(value))),
                Volume(used.array == value, used.grid),
            )
            for value in values
        )
        return cls(segments, volume.grid)

    def label_map(self) -> Volume:
        """Label values on `grid`. Where segments overlap the smaller one wins, so that a part shows in its whole."""
        highest = max((segment.label.value for segment in self.segments), default=0)
        array = np.zeros(self.grid.shape, np.min_scalar_type(highest))
        for segment in sorted(self.segments, key=lambda segment: -segment.volume):
            segment.paint(array, self.grid, segment.label.value)
        return Volume(array, self.grid)

    def moved(self, matrix: np.ndarray) -> "Segmentation":
        segments = tuple(replace(segment, mask=segment.mask.moved(matrix)) for segment in self.segments)
        return Segmentation(segments, self.grid.moved(matrix))

    def ignored(self, points: np.ndarray) -> np.ndarray:
        """Which points (..., 3) lie in the segment called ``ignore``, where the truth is unknown."""
        unknown = self.find(IGNORE)
        if not (unknown and unknown.voxel_count):
            return np.zeros(points.shape[:-1], bool)
        return unknown.mask.padded(1).sample(points) > 0.5

    def find(self, name: str) -> Segment | None:
        """The segment of that name, or else the one whose label value is that number."""
        named = (segment for segment in self.segments if name_key(segment.label.name) == name_key(name))
        numbered = (segment for segment in self.segments if str(segment.label.value) == name.strip())
        return next(named, None) or next(numbered, None)

    def union(self, names: Sequence[str] = ()) -> Segment:
        """All the segments of those names, by default all, as one."""
        chosen = [segment for name in names for segment in self._namesakes(name)] or list(self.segments)
        filled = [segment for segment in chosen if segment.voxel_count]
        if not filled:
            raise InputError(f"the segment {' + '.join(names)!r} is empty." if names else "the segmentation is empty.")
        if len(filled) == 1:
            return filled[0]
        lattice = filled[0].mask.grid
        indices = lattice.to_index(np.concatenate([segment.mask.grid.corners for segment in filled]))
        low, high = np.floor(indices.min(axis=0) + 1e-3), np.ceil(indices.max(axis=0) - 1e-3)
        grid = Grid.around(np.array([low, high]), 1.0).moved(lattice.affine)
        distinct = {name_key(segment.label.name): segment.label.name for segment in chosen}
        label = replace(filled[0].label, name=" + ".join(distinct.values()))
        return Segment.from_mask(label, Volume(np.logical_or.reduce([segment.on(grid) for segment in filled]), grid))

    def _namesakes(self, name: str) -> list[Segment]:
        if named := [each for each in self.segments if name_key(each.label.name) == name_key(name)]:
            return named
        if numbered := self.find(name):
            return [numbered]
        present = ", ".join(repr(segment.label.name) for segment in self.segments) or "none"
        raise InputError(f"there is no segment {name!r}. The segments are: {present}.")
