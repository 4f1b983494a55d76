"""Pictures of a coloured surface and of where it crosses a slice, made with no display and no plotting library."""

import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ..imaging.surface import Surface
from ..imaging.volume import Volume

# The directions in LPS of a picture's right and up. Slices follow radiological convention.
VIEWS = {
    "anterior": ((1, 0, 0), (0, 0, 1)),
    "posterior": ((-1, 0, 0), (0, 0, 1)),
    "left": ((0, 1, 0), (0, 0, 1)),
    "right": ((0, -1, 0), (0, 0, 1)),
    "superior": ((-1, 0, 0), (0, -1, 0)),
    "inferior": ((1, 0, 0), (0, -1, 0)),
}
_SLICE_VIEWS = ("left", "anterior", "inferior")
_SUSPICION_COLORS = np.array([[0.3, 0.55, 0.85], [1.0, 0.85, 0.25], [0.9, 0.1, 0.1]])
_BACKGROUND = 0.08


def suspicion_colors(suspicion: np.ndarray) -> np.ndarray:
    """RGB (V, 3) in [0, 1], from blue through yellow to red."""
    return np.column_stack([np.interp(suspicion, [0, 0.5, 1], channel) for channel in _SUSPICION_COLORS.T])


def facing_view(direction: np.ndarray) -> str:
    """The view that looks most squarely at a surface with this outward direction (3,)."""
    return max(VIEWS, key=lambda view: _frame(view)[2] @ direction)


def surface_picture(surface: Surface, colors: np.ndarray, view: str = "anterior", size: int = 320) -> np.ndarray:
    """The shaded surface with RGB `colors` (V, 3) in [0, 1], as bytes (size, size, 3)."""
    frame = _frame(view)
    placed = surface.vertices @ frame.T
    placed = (
        (placed - (placed.min(axis=0) + placed.max(axis=0)) / 2) * 0.92 * size / np.ptp(placed[:, :2], axis=0).max()
    )
    shaded = colors * (0.3 + 0.7 * abs(surface.normals @ frame[2]))[:, None]
    corners = np.hstack([placed, shaded])[surface.triangles]
    lengths = np.linalg.norm(corners[..., :2] - corners[:, [1, 2, 0], :2], axis=2).max(axis=1)
    divisions = np.ceil(1.5 * lengths + 0.1).astype(int)
    dots = np.concatenate([(_lattice(count) @ corners[divisions == count]).reshape(-1, 6) for count in set(divisions)])
    picture = np.full((size, size, 3), _BACKGROUND)
    dots = dots[dots[:, 2].argsort()]
    _draw(picture, dots[:, :2], dots[:, 3:])
    return _bytes(picture)


def slice_picture(
    scan: Volume, surface: Surface, colors: np.ndarray, point: np.ndarray, axis: int = 2, size: int = 320
) -> np.ndarray:
    """Bytes (size, size, 3): the slice through `point` (3,) across the L, P or S `axis`, and the surface's outline."""
    frame = _frame(_SLICE_VIEWS[axis])
    placed = (surface.vertices - point) @ frame.T
    middle = np.append((placed.min(axis=0) + placed.max(axis=0))[:2] / 2, 0)
    pixel = 1.3 * np.ptp(placed[:, :2], axis=0).max() / size
    steps = (np.arange(size) + 0.5 - size / 2) * pixel
    values = scan.sample(point + middle @ frame + steps[:, None] * frame[0] - steps[:, None, None] * frame[1], np.nan)
    low, high = np.percentile(values[np.isfinite(values)], [1, 99]) if np.isfinite(values).any() else (0, 1)
    picture = np.repeat(np.nan_to_num((values - low) / (high - low or 1))[..., None], 3, axis=2)
    dots = _crossing(np.hstack([(placed - middle) / pixel, colors])[surface.triangles])
    for nudge in ((-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)):
        _draw(picture, dots[:, :2] + nudge, dots[:, 3:])
    return _bytes(picture)


def png(picture: np.ndarray) -> bytes:
    """The file for RGB bytes (rows, columns, 3)."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "picture.png"
        sitk.WriteImage(sitk.GetImageFromArray(picture, isVector=True), str(path), useCompression=True)
        return path.read_bytes()


def _frame(view: str) -> np.ndarray:
    """Rows: right, up and towards the viewer."""
    right, up = VIEWS[view]
    return np.array([right, up, np.cross(right, up)], float)


def _lattice(divisions: int) -> np.ndarray:
    """Barycentric coordinates (P, 3) of points that fill a triangle."""
    low, high = np.triu_indices(divisions + 1)
    return np.column_stack([low, high - low, divisions - high]) / divisions


def _crossing(corners: np.ndarray) -> np.ndarray:
    """Dots along the lines where triangles (T, 3, C) cross the plane on which their third channel is zero."""
    starts, ends = corners.reshape(-1, corners.shape[2]), corners[:, [1, 2, 0]].reshape(-1, corners.shape[2])
    crossed = (starts[:, 2] > 0) != (ends[:, 2] > 0)
    starts, ends = starts[crossed], ends[crossed]
    points = starts + (ends - starts) * (starts[:, 2] / (starts[:, 2] - ends[:, 2]))[:, None]
    count = 2 + int(2 * abs(points[::2, :2] - points[1::2, :2]).max(initial=0))
    return np.linspace(points[::2], points[1::2], count).reshape(-1, corners.shape[2])


def _draw(picture: np.ndarray, places: np.ndarray, colors: np.ndarray) -> None:
    """Colour the pixels at `places` (N, 2), right and up from the middle. Later ones cover earlier ones."""
    columns, rows = np.clip(places * [1, -1] + len(picture) / 2, 0, len(picture) - 1).astype(int).T
    picture[rows, columns] = colors


def _bytes(picture: np.ndarray) -> np.ndarray:
    return np.rint(255 * picture.clip(0, 1)).astype(np.uint8)
