"""A figure as a list of plain shapes, written as SVG for files and panels alike. Y runs downwards."""

import base64
from dataclasses import dataclass, field
from html import escape
from typing import Literal

import numpy as np

from .curves import Colour
from .pictures import png

INK, FAINT, PAPER = (0.1, 0.1, 0.1), (0.88, 0.88, 0.88), (1.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Stroke:
    """A line through points (N, 2)."""

    points: np.ndarray
    colour: Colour = INK
    width: float = 1.0
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Patch:
    """A filled polygon (N, 2)."""

    points: np.ndarray
    colour: Colour
    opacity: float = 1.0


@dataclass(frozen=True)
class Caption:
    """`anchor` is the part of the text that lies at `x`, and `y` is its middle. `upright` text is read upwards."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"
    size: int = 12
    colour: Colour = INK
    bold: bool = False
    upright: bool = False


@dataclass(frozen=True, eq=False)
class Raster:
    """RGB bytes (rows, columns, 3), drawn as a square with its top left corner at `x` and `y`."""

    x: float
    y: float
    size: float
    pixels: np.ndarray


@dataclass(eq=False)
class Drawing:
    """Later shapes lie on top."""

    width: int
    height: int
    shapes: list[Stroke | Patch | Caption | Raster] = field(default_factory=list)

    def add(self, *shapes: Stroke | Patch | Caption | Raster) -> None:
        self.shapes += shapes

    def svg(self, scale: float = 1) -> str:
        size = f'width="{round(scale * self.width)}" height="{round(scale * self.height)}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" {size} '
            f'viewBox="0 0 {self.width} {self.height}" font-family="Arial, Helvetica, sans-serif">'
            f'<rect width="{self.width}" height="{self.height}" fill="#fff"/>'
            f"{''.join(map(_element, self.shapes))}</svg>"
        )


def rectangle(x: float, y: float, width: float, height: float) -> np.ndarray:
    """A closed outline (5, 2)."""
    return np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * [width, height] + [x, y]


def circle(centre: np.ndarray, radius: float) -> np.ndarray:
    """A closed outline (21, 2)."""
    angles = np.linspace(0, 2 * np.pi, 21)
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def ramp_colour(stops: tuple[Colour, ...], fraction: float) -> Colour:
    """The colour at a fraction of the way through evenly spaced ones."""
    red, green, blue = ramp_colours(stops, np.array([fraction]))[0].tolist()
    return red, green, blue


def ramp_colours(stops: tuple[Colour, ...], fractions: np.ndarray) -> np.ndarray:
    """RGB (..., 3) for many fractions."""
    return np.stack(
        [np.interp(fractions, np.linspace(0, 1, len(stops)), each) for each in np.transpose(stops)], axis=-1
    )


def css(colour: Colour) -> str:
    return "#" + bytes(round(255 * channel) for channel in colour).hex()


def _element(shape: Stroke | Patch | Caption | Raster) -> str:
    if isinstance(shape, Raster):
        place = f'x="{shape.x:.1f}" y="{shape.y:.1f}" width="{shape.size:.1f}" height="{shape.size:.1f}"'
        return f'<image {place} xlink:href="data:image/png;base64,{base64.b64encode(png(shape.pixels)).decode()}"/>'
    if isinstance(shape, Caption):
        text = escape("".join(each if each.isprintable() else " " for each in shape.text))
        return (
            f'<text transform="translate({shape.x:.1f} {shape.y:.1f}){" rotate(-90)" * shape.upright}" '
            f'y="{0.35 * shape.size:.1f}" font-size="{shape.size}" text-anchor="{shape.anchor}" '
            f'font-weight="{"bold" if shape.bold else "normal"}" fill="{css(shape.colour)}">{text}</text>'
        )
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
    if isinstance(shape, Patch):
        return f'<polygon points="{points}" fill="{css(shape.colour)}" fill-opacity="{shape.opacity:.2g}"/>'
    return (
        f'<polyline points="{points}" fill="none" stroke="{css(shape.colour)}" stroke-width="{shape.width:.2g}" '
        f'stroke-linejoin="round" stroke-dasharray="{"5 3" if shape.dashed else "none"}"/>'
    )
