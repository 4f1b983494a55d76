"""What a plot shows, whether a Slicer view or an exported figure draws it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Curve:
    """Points `x` (N,) and `y` (N,). A curve without a name stays out of the legend."""

    name: str
    x: np.ndarray
    y: np.ndarray
    colour: Colour
    style: Literal["line", "bold", "thin", "dashed", "band", "marks"] = "line"


@dataclass(frozen=True)
class Plot:
    """`spare` widens a Slicer plot to the right by that share, since its legend lies over the curves."""

    title: str
    x_title: str
    y_title: str
    curves: tuple[Curve, ...]
    spare: float = 0.0


def band(name: str, x: np.ndarray, mean: np.ndarray, deviation: np.ndarray, colour: Colour) -> tuple[Curve, Curve]:
    """The mean (N,), and an outline one deviation (N,) to either side of it."""
    upper, lower = mean + deviation, mean - deviation
    outline = Curve("", np.r_[x, x[::-1], x[0]], np.r_[upper, lower[::-1], upper[0]], colour, "band")
    return Curve(name, x, mean, colour), outline


def finite(curve: Curve) -> Curve:
    kept = np.isfinite(curve.x) & np.isfinite(curve.y)
    return Curve(curve.name, curve.x[kept], curve.y[kept], curve.colour, curve.style)


def round_range(series: list[np.ndarray]) -> tuple[float, float]:
    """From just below the lowest value to just above the highest, on round numbers."""
    values = np.concatenate(series)
    step = 10 ** np.floor(np.log10((np.ptp(values) or 1) / 3))
    low, high = np.ceil(values.min() / step - 1.1) * step, np.floor(values.max() / step + 1.1) * step
    return float(max(low, 0) if values.min() > 0 else low), float(high)
