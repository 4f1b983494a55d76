"""Plots and colour bars in a `Drawing`."""

import numpy as np

from .curves import Colour, Plot, finite, round_range
from .drawing import FAINT, Caption, Drawing, Patch, Stroke, circle, ramp_colour, rectangle

Frame = tuple[float, float, float, float]  # Left, top, width and height.

_WIDTHS = {"line": 2.2, "bold": 3.2, "thin": 1.0, "dashed": 1.2}


def chart_drawing(plot: Plot) -> Drawing:
    """With the legend to the right."""
    longest = max((len(curve.name) for curve in plot.curves), default=0)
    drawing = Drawing(520 + bool(longest) * (40 + round(6.2 * longest)), 350)
    draw_chart(drawing, plot, (70, 36, 430, 260), (516, 46))
    return drawing


def draw_chart(drawing: Drawing, plot: Plot, frame: Frame, legend: tuple[float, float]) -> None:
    """The axes fill `frame`, with their titles outside it, and the legend begins at the point `legend`."""
    left, top, width, height = frame
    curves = [curve for curve in map(finite, plot.curves) if len(curve.x)]
    across, up = round_range([curve.x for curve in curves]), round_range([curve.y for curve in curves])

    def placed(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(x, across, [left, left + width]), np.interp(y, up, [top + height, top])])

    is_whole = all((curve.x % 1 == 0).all() for curve in curves)
    for x in _ticks(*across, least=float(is_whole)):
        ends = placed(np.full(2, x), np.array(up))
        drawing.add(Stroke(ends, FAINT, 0.6), Caption(ends[0, 0], top + height + 12, f"{x:g}", size=11))
    for y in _ticks(*up):
        ends = placed(np.array(across), np.full(2, y))
        drawing.add(Stroke(ends, FAINT, 0.6), Caption(left - 6, ends[0, 1], f"{y:g}", "end", 11))
    for curve in sorted(curves, key=lambda curve: curve.style != "band"):
        points = placed(curve.x, curve.y)
        if curve.style == "band":
            drawing.add(Patch(points, curve.colour, 0.16))
        elif curve.style == "marks":
            drawing.add(*(Patch(circle(point, 3.5), curve.colour) for point in points))
        else:
            drawing.add(Stroke(points, curve.colour, _WIDTHS[curve.style], curve.style == "dashed"))
    for row, curve in enumerate(curve for curve in curves if curve.name):
        sample = np.array([[0, 17 * row], [20, 17 * row]]) + legend
        drawing.add(Stroke(sample, curve.colour, _WIDTHS.get(curve.style, 6), curve.style == "dashed"))
        drawing.add(Caption(sample[1, 0] + 6, sample[1, 1], curve.name, "start"))
    draw_titles(drawing, frame, plot.title, plot.x_title, plot.y_title)


def draw_titles(drawing: Drawing, frame: Frame, title: str, x_title: str, y_title: str) -> None:
    left, top, width, height = frame
    drawing.add(
        Stroke(rectangle(*frame)),
        Caption(left + width / 2, top - 16, title, size=13, bold=True),
        Caption(left + width / 2, top + height + 32, x_title),
        Caption(left - 48, top + height / 2, y_title, upright=True),
    )


def draw_colour_bar(
    drawing: Drawing, frame: Frame, stops: tuple[Colour, ...], ends: tuple[str, str], title: str
) -> None:
    """Rising upwards, with its lowest and highest values as the texts `ends`."""
    left, top, width, height = frame
    for fraction in np.linspace(1, 0, 40, endpoint=False):  # Each covers the foot of the last, so no seam shows.
        drawing.add(
            Patch(
                rectangle(left, top + (1 - fraction) * height, width, fraction * height), ramp_colour(stops, fraction)
            )
        )
    drawing.add(
        Stroke(rectangle(*frame), width=0.6),
        Caption(left + width + 4, top + height - 5, ends[0], "start", 11),
        Caption(left + width + 4, top + 5, ends[1], "start", 11),
        Caption(left + width + 13, top + height / 2, title, upright=True),
    )


def _ticks(low: float, high: float, least: float = 0) -> np.ndarray:
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10((high - low) / 7))
    step = max(steps[np.argmax(steps >= (high - low) / 7)], least)
    return np.arange(np.ceil(low / step - 1e-6), np.floor(high / step + 1e-6) + 1).astype(int) * step
