"""The held-out error over J and beta as a heat map, and beside it the modes against plain Gaussians."""

import numpy as np

from ..prior.tuning_result import TuningResult
from .charts import draw_chart, draw_colour_bar, draw_titles
from .drawing import INK, PAPER, Caption, Drawing, Patch, Stroke, circle, ramp_colour, rectangle
from .prior_plots import subjects_plot

_FRAME = (62, 34, 429, 198)
_COLOURS = ((0.99, 0.91, 0.15), (0.37, 0.79, 0.38), (0.13, 0.57, 0.55), (0.23, 0.32, 0.55), (0.27, 0.0, 0.33))
_MARK = (0.9, 0.1, 0.1)
_LEAST_SPAN = 0.05  # Of the error. A smaller difference must not look like a large one.


def tuning_drawing(found: TuningResult, j: float, beta: float | None) -> Drawing:
    """The present `j` and `beta` are marked. The automatic beta has the top row."""
    drawing, errors = Drawing(920, 312), np.vstack([found.errors, found.auto_beta_errors])
    (left, top, _, height), (wide, high) = _FRAME, _cell_size(found)
    low, span = errors.min(), max(np.ptp(errors), _LEAST_SPAN * errors.min(), 1e-9)
    decimals = int(np.clip(2 - np.floor(np.log10(max(errors.max(), 1e-9))), 0, 3))
    for (row, column), error in np.ndenumerate(errors):
        x, y, fraction = left + column * wide, top + height - (row + 1) * high, (error - low) / span
        drawing.add(Patch(rectangle(x, y, wide, high), ramp_colour(_COLOURS, fraction)))
        drawing.add(
            Caption(
                x + wide / 2, y + high / 2, f"{error:.{decimals}f}", size=10, colour=INK if fraction < 0.45 else PAPER
            )
        )
    for column, value in enumerate(found.js):
        drawing.add(Caption(left + (column + 0.5) * wide, top + height + 12, f"{value:g}", size=11))
    for row, text in enumerate([*(f"{value:g}" for value in found.betas), "Auto"]):
        drawing.add(Caption(left - 6, top + height - (row + 0.5) * high, text, "end", 11))
    draw_titles(drawing, _FRAME, "Held-out boundary error (mm)", "J", "Beta")
    x, y = _centre(found, found.j, found.beta)
    drawing.add(Stroke(rectangle(x - wide / 2, y - high / 2, wide, high), INK, 2.4))
    drawing.add(Stroke(circle(_centre(found, j, beta), 15), _MARK, 2.4))
    draw_colour_bar(
        drawing, (499, top, 11, height), _COLOURS, (f"{low:.{decimals}f}", f"{low + span:.{decimals}f}"), ""
    )
    note = f"{found.held_out} subjects left out in turn, from {found.start_error:.2g} mm away"
    drawing.add(Stroke(rectangle(left, 283, 12, 12), INK, 2), Caption(left + 18, 289, "best", "start"))
    drawing.add(Stroke(circle(np.array([left + 64, 289]), 6), _MARK, 2), Caption(left + 76, 289, "present", "start"))
    drawing.add(Caption(left + _FRAME[2], 289, note, "end"))
    draw_chart(drawing, subjects_plot(found), (615, top, 290, height - 34), (660, 256))
    return drawing


def values_at(found: TuningResult, x: float, y: float) -> tuple[float, float | None] | None:
    """The J and beta of the cell at a point of the drawing, if there is one."""
    (left, top, width, height), (wide, high) = _FRAME, _cell_size(found)
    if not (left < x < left + width and top < y < top + height):
        return None
    return float(found.js[int((x - left) / wide)]), [*found.betas.tolist(), None][int((top + height - y) / high)]


def _cell_size(found: TuningResult) -> tuple[float, float]:
    return _FRAME[2] / len(found.js), _FRAME[3] / (len(found.betas) + 1)


def _centre(found: TuningResult, j: float, beta: float | None) -> np.ndarray:
    (left, top, _, height), (wide, high) = _FRAME, _cell_size(found)
    row = len(found.betas) if beta is None else np.interp(beta, found.betas, range(len(found.betas)))
    return np.array(
        [left + (np.interp(j, found.js, range(len(found.js))) + 0.5) * wide, top + height - (row + 0.5) * high]
    )
