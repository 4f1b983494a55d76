"""Figures of a prior's surfaces: the modes, the subjects' disagreement, and the subjects side by side."""

from collections.abc import Sequence

import numpy as np

from ..imaging.surface import Surface
from ..prior.borders import mode_regions
from ..prior.legend import LegendEntry
from ..prior.model import MultimodalPrior
from .charts import draw_colour_bar
from .drawing import Caption, Drawing, Patch, Raster, ramp_colours, rectangle
from .pictures import surface_picture

DISAGREEMENT_COLOURS = ((0.95, 0.95, 0.9), (0.98, 0.75, 0.35), (0.8, 0.25, 0.25), (0.3, 0.05, 0.35))

_VIEWS = ("anterior", "right", "posterior", "inferior")
_SIDE, _COLUMNS, _MOST_SUBJECTS = 220, 4, 12


def modes_drawing(prior: MultimodalPrior, entries: Sequence[LegendEntry]) -> Drawing:
    """The most probable mode on the reference, from four sides."""
    surface, colours = _coloured(prior, None, entries)
    return _with_legend(_tiles([(view, _picture(surface, colours, view)) for view in _VIEWS]), entries)


def disagreement_drawing(prior: MultimodalPrior) -> Drawing:
    colours = ramp_colours(DISAGREEMENT_COLOURS, prior.disagreement())
    drawing = _tiles([(view, _picture(prior.reference, colours, view)) for view in _VIEWS])
    draw_colour_bar(drawing, (drawing.width + 8, 20, 11, _SIDE - 30), DISAGREEMENT_COLOURS, ("0", "1"), "Disagreement")
    drawing.width += 50
    return drawing


def subjects_drawing(prior: MultimodalPrior, entries: Sequence[LegendEntry]) -> Drawing:
    """The paper's figure 2, from the front. Of many subjects, an even choice."""
    count = min(len(prior.subjects), _MOST_SUBJECTS)
    indices = [index * len(prior.subjects) // count for index in range(count)]
    tiles = [(prior.subjects[index].name, _picture(*_coloured(prior, index, entries), "anterior")) for index in indices]
    return _with_legend(_tiles(tiles), entries)


def _coloured(
    prior: MultimodalPrior, subject: int | None, entries: Sequence[LegendEntry]
) -> tuple[Surface, np.ndarray]:
    surface, labels = mode_regions(prior, subject, entries)
    return surface, np.array([entry.color for entry in entries])[labels, None]


def _picture(surface: Surface, colours: np.ndarray, view: str) -> np.ndarray:
    """Drawn large and averaged down, for smooth edges."""
    large = surface_picture(surface, colours, view, 4 * _SIDE, background=1.0)
    return np.rint(large.reshape(2 * _SIDE, 2, 2 * _SIDE, 2, 3).mean(axis=(1, 3))).astype(np.uint8)


def _tiles(tiles: Sequence[tuple[str, np.ndarray]]) -> Drawing:
    drawing = Drawing(_COLUMNS * _SIDE, -(-len(tiles) // _COLUMNS) * (_SIDE + 24))
    for index, (name, pixels) in enumerate(tiles):
        x, y = index % _COLUMNS * _SIDE, index // _COLUMNS * (_SIDE + 24)
        drawing.add(Raster(x, y, _SIDE, pixels), Caption(x + _SIDE / 2, y + _SIDE + 8, name[:34]))
    return drawing


def _with_legend(drawing: Drawing, entries: Sequence[LegendEntry]) -> Drawing:
    rows = -(-len(entries) // 2)
    for index, entry in enumerate(entries):
        x, y = 12 + index // rows * drawing.width / 2, drawing.height + 14 + 19 * (index % rows)
        text = f"{entry.name}, {entry.share:.0%}: {entry.description}"
        drawing.add(Patch(rectangle(x, y - 6, 12, 12), entry.color), Caption(x + 18, y, text, "start"))
    drawing.height += 14 + 19 * rows
    return drawing
