"""An array with its place in space."""

from dataclasses import dataclass, replace

import numpy as np

from .affine import compose
from .grid import Box, Grid
from .sampling import filter_axes, gaussian_matrix, interpolate, interpolate_axes, smooth


@dataclass(frozen=True, eq=False)
class Volume:
    """Values (X, Y, Z) or vectors (X, Y, Z, C) on a grid. The array is C-contiguous and is never changed."""

    array: np.ndarray
    grid: Grid

    def __post_init__(self) -> None:
        if self.array.shape[:3] != self.grid.shape or self.grid.affine.shape != (4, 4):
            raise ValueError(f"an array of shape {self.array.shape} does not fit a grid of shape {self.grid.shape}")
        object.__setattr__(self, "array", np.ascontiguousarray(self.array))

    def sample(self, points: np.ndarray, outside: float | None = None) -> np.ndarray:
        """Trilinear values at points (..., 3). Beyond the voxels the value is `outside`, or else the nearest edge's."""
        values = interpolate(self.array, points.reshape(-1, 3), self.grid.inverse)
        values = values.reshape(points.shape[:-1] + self.array.shape[3:])
        if outside is not None:
            values[~self.grid.contains(points)] = outside
        return values

    def resampled(self, grid: Grid, outside: float | None = None) -> "Volume":
        """This volume read at the voxel centres of `grid`, as `sample` does."""
        change = self.grid.inverse @ grid.affine
        slant = abs(change[:3, :3] * (1 - np.eye(3))) @ grid.shape
        if slant.max() > 1e-4 or not grid.size:
            indices = Grid(grid.shape, np.eye(4)).points()
            return Volume(Volume(self.array, self.grid.moved(grid.inverse)).sample(indices, outside), grid)
        return Volume(interpolate_axes(self.array, grid.places_in(self.grid), outside), grid)

    def cropped(self, box: Box) -> "Volume":
        return Volume(self.array[box], self.grid.cropped(box))

    def around(self, points: np.ndarray, margin: float = 0.0) -> "Volume":
        """The part that covers points (N, 3) and a margin in millimetres."""
        return self.cropped(self.grid.box_around(points, margin))

    def padded(self, width: int | np.ndarray) -> "Volume":
        """This volume with `width` zeros on both sides of each axis."""
        widths = [(count, count) for count in np.broadcast_to(width, 3)] + [(0, 0)] * (self.array.ndim - 3)
        return Volume(np.pad(self.array, widths), self.grid.padded(width))

    def moved(self, matrix: np.ndarray) -> "Volume":
        return Volume(self.array, self.grid.moved(matrix))

    def smoothed(self, sigma: float) -> "Volume":
        """Gaussian smoothing by `sigma` millimetres."""
        return Volume(smooth(self.array, sigma / self.grid.spacing), self.grid)

    def reduced(self, spacing: float, blur: float = 0.5) -> "Volume":
        """A pyramid level: smoothed by ``blur * spacing``, with voxels of `spacing` millimetres along finer axes."""
        skips = np.maximum(spacing / self.grid.spacing // 4, 1).astype(int)
        source = self.cropped(
            tuple(
                slice((count - 1) % skip // 2, None, skip) for count, skip in zip(self.grid.shape, skips, strict=True)
            )
        )
        lengths, ratios = np.array(source.grid.shape), spacing / source.grid.spacing
        steps = np.maximum(ratios, 1)
        counts = np.maximum(np.round(lengths / steps + 1e-3), 1).astype(int)
        firsts = (lengths - 1 - (counts - 1) * steps) / 2
        matrices = [
            gaussian_matrix(lengths[axis], blur * ratios[axis], firsts[axis] + steps[axis] * np.arange(counts[axis]))
            for axis in range(3)
        ]
        grid = Grid(tuple(counts.tolist()), source.grid.affine @ compose(np.diag(steps), firsts))
        return Volume(filter_axes(source.array, matrices), grid)

    def reoriented(self, axes: np.ndarray | None = None) -> "Volume":
        """The same voxels, stored along the nearest of the directions in the columns of `axes` (default L, P, S)."""
        cosines = (np.eye(3) if axes is None else axes).T @ self.grid.affine[:3, :3] / self.grid.spacing
        orders = ([0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0])
        order = max(orders, key=lambda order: abs(cosines[[0, 1, 2], order]).sum())
        array = self.array.transpose(*order, *range(3, self.array.ndim))
        box = tuple(slice(None, None, 1 if cosine >= 0 else -1) for cosine in cosines[[0, 1, 2], order])
        return Volume(array[box], Grid(array.shape[:3], self.grid.affine[:, [*order, 3]]).cropped(box))


@dataclass(frozen=True, eq=False)
class Scan(Volume):
    """A volume with the modality that its source declares, as a DICOM code such as ``CT`` or ``MR``, or else ``""``.

    `further` are its channels after the first, each on a grid of its own. Cropping leaves them whole.
    """

    modality: str = ""
    further: tuple[Volume, ...] = ()

    def cropped(self, box: Box) -> "Scan":
        return replace(self, array=self.array[box], grid=self.grid.cropped(box))

    def moved(self, matrix: np.ndarray) -> "Scan":
        return replace(self, grid=self.grid.moved(matrix), further=tuple(each.moved(matrix) for each in self.further))


def channels_of(scan: Volume) -> tuple[Volume, ...]:
    return (scan, *scan.further) if isinstance(scan, Scan) else (scan,)


def bounding_box(mask: np.ndarray) -> Box:
    """The smallest box that holds every true voxel; empty if there is none."""
    plane = np.asarray(mask.any(axis=0))
    spans = [np.flatnonzero(line) for line in (mask.any(axis=(1, 2)), plane.any(axis=1), plane.any(axis=0))]
    return tuple(slice(int(span[0]), int(span[-1]) + 1) if len(span) else slice(0, 0) for span in spans)
