"""Pictures of a coloured surface and of where it crosses a slice, made with no display and no plotting library."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkPlane
from vtkmodules.vtkFiltersCore import vtkPolyDataPlaneCutter
from vtkmodules.vtkImagingSources import vtkImageCanvasSource2D
from vtkmodules.vtkIOImage import vtkPNGWriter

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


def surface_picture(
    surface: Surface, colors: np.ndarray, view: str = "anterior", size: int = 320, background: float = _BACKGROUND
) -> np.ndarray:
    """The shaded surface with RGB `colors` in [0, 1], (V, 3) or else (T, 1, 3), as bytes (size, size, 3)."""
    frame = _frame(view)
    placed = surface.vertices @ frame.T
    placed = (
        (placed - (placed.min(axis=0) + placed.max(axis=0)) / 2) * 0.92 * size / np.ptp(placed[:, :2], axis=0).max()
    )
    light = (0.3 + 0.7 * abs(surface.normals @ frame[2]))[surface.triangles, None]
    shaded = (colors if colors.ndim == 3 else colors[surface.triangles]) * light
    order = placed[surface.triangles, 2].sum(axis=1).argsort()
    return _drawn(np.full((size, size), background), placed[surface.triangles[order]], shaded[order])


def slice_picture(
    scan: Volume,
    surface: Surface,
    colors: np.ndarray,
    point: np.ndarray,
    axis: int = 2,
    size: int = 320,
    width: float = 0,
) -> np.ndarray:
    """Bytes (size, size, 3): the slice through `point` (3,) across the L, P or S `axis`, and the surface's outline.

    It shows the whole surface, or else `width` millimetres round the point.
    """
    frame = _frame(_SLICE_VIEWS[axis])
    placed = (surface.vertices - point) @ frame.T
    middle = np.append((placed.min(axis=0) + placed.max(axis=0))[:2] / 2, 0) * (not width)
    pixel = (width or 1.3 * np.ptp(placed[:, :2], axis=0).max()) / size
    steps = (np.arange(size) + 0.5 - size / 2) * pixel
    values = scan.sample(point + middle @ frame + steps[:, None] * frame[0] - steps[:, None, None] * frame[1], np.nan)
    low, high = np.percentile(values[np.isfinite(values)], [1, 99]) if np.isfinite(values).any() else (0, 1)
    background = np.nan_to_num((values - low) / (high - low or 1))
    mesh, cutter = (
        surface.with_vertices((placed - middle) / pixel).to_polydata(),
        vtkPolyDataPlaneCutter(plane=vtkPlane()),
    )
    mesh.GetPointData().SetScalars(numpy_to_vtk(colors.astype(float)))
    cut = cutter(mesh)
    if not cut.GetNumberOfLines():
        return _drawn(background, np.empty((0, 2, 3)), np.empty((0, 2, 3)))
    lines = vtk_to_numpy(cut.GetLines().GetConnectivityArray()).reshape(-1, 2)
    return _drawn(
        background,
        *(vtk_to_numpy(each)[lines] for each in (cut.GetPoints().GetData(), cut.GetPointData().GetScalars())),
    )


def png(picture: np.ndarray) -> bytes:
    """The file for RGB bytes (rows, columns, 3)."""
    image, writer = vtkImageData(dimensions=(*picture.shape[1::-1], 1)), vtkPNGWriter(write_to_memory=True)
    image.GetPointData().SetScalars(numpy_to_vtk(picture[::-1].reshape(-1, 3)))
    writer.SetInputData(image)
    writer.Write()
    return vtk_to_numpy(writer.GetResult()).tobytes()


def _frame(view: str) -> np.ndarray:
    """Rows: right, up and towards the viewer."""
    right, up = VIEWS[view]
    return np.array([right, up, np.cross(right, up)], float)


def _drawn(background: np.ndarray, cells: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """Lines or triangles (N, 2 or 3, 3), in pixels right and up from the middle, over greys. Later ones lie on top."""
    size = len(background)
    canvas = vtkImageCanvasSource2D(number_of_scalar_components=4, extent=(0, size - 1, 0, size - 1, 0, 0))
    canvas.FillBox(0, size - 1, 0, size - 1)
    cells = np.take_along_axis(cells, cells[..., 1:2].argsort(axis=1), axis=1)  # VTK fills only from the bottom up.
    places = np.floor(cells[..., :2] + size / 2).astype(int).reshape(len(cells), 2 * cells.shape[1])
    for corners, color in zip(places.tolist(), colors.mean(axis=1).tolist(), strict=True):
        canvas.SetDrawColor(*color, 1)
        canvas.FillTriangle(*corners) if len(corners) == 6 else canvas.FillTube(*corners, 1.2)
    drawn = vtk_to_numpy(canvas().GetPointData().GetScalars()).reshape(size, size, 4)[::-1]
    return np.rint(255 * np.where(drawn[..., 3:], drawn[..., :3], background[..., None]).clip(0, 1)).astype(np.uint8)
