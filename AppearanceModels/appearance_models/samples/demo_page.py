"""The demo's results as one web page that needs no other file."""

import base64
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..imaging.grid import Grid
from ..imaging.surface import Surface
from ..imaging.surface_meshing import surface_of
from ..imaging.volume import Volume
from ..inspection.prior import Prior
from ..io.atomic import replacing
from ..reports.pictures import facing_view, png, slice_picture, surface_picture, suspicion_colors
from ..reports.ranking import STYLE
from .demo import SCENE, Demonstration

_SIZE = 240
_WINDOW = (-250, 350)
_PLANES = {"axial": 2, "coronal": 1, "sagittal": 0}


def write_page(shown: Demonstration, path: Path) -> None:
    scores = ", ".join(f"{name} {value:.3f}" for name, value in shown.dice.items())
    regions = shown.inspection.regions
    verdict = f"Its worst region: {regions[0].description}." if regions else "No region looks wrong."
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>AppearanceModels demo</title>',
        f"<style>{STYLE}</style>",
        f"<h1>AppearanceModels demo</h1><p>Both models were trained briefly on {shown.model.report.case_count} "
        f"synthetic CT scans, and tried on another. Open <code>{SCENE}</code> in 3D Slicer to explore the results.</p>",
        f"<h2>Find and segment</h2><p>Dice with the true labels: {scores}.</p>",
        _figure(_parts_drawing(shown), "the parts and their graph"),
        *_segment_figures(shown),
        f"<h2>What the liver's boundary looks like</h2><p>The prior has {len(shown.prior.modes)} modes. Each place "
        "has the colour of its most probable one.</p>",
        *_mode_figures(shown.prior),
        f"<h2>Where a segmentation is wrong</h2><p>A leak was planted in the true liver, whose expected Dice is now "
        f"{shown.inspection.score:.2f}. {verdict} Blue looks right, and red is probably wrong.</p>",
        *_inspection_figures(shown),
        "<p>This is a research tool, not a medical device.</p></html>",
    ]
    with replacing(path) as scratch:
        scratch.write_text("\n".join(lines), encoding="utf-8")


def _segment_figures(shown: Demonstration) -> list[str]:
    segments = [each for each in shown.result.segmentation.segments if each.voxel_count]
    surfaces = [surface_of(each) for each in segments]
    counts = [len(each.vertices) for each in surfaces]
    joined = Surface.joined(surfaces)
    colors, point = np.repeat([each.label.color for each in segments], counts, axis=0), surfaces[-1].centre
    return [
        _picture(surface_picture(joined, colors, "anterior", _SIZE), "the segments"),
        *(
            _picture(slice_picture(_windowed(shown.scan), joined, colors, point, _PLANES[plane], _SIZE), plane)
            for plane in ("axial", "coronal")
        ),
    ]


def _mode_figures(prior: Prior) -> list[str]:
    colors = np.array([mode.color for mode in prior.modes])[prior.probabilities().argmax(axis=1)]
    views = ("anterior", "right", "inferior")
    pictures = [_picture(surface_picture(prior.reference, colors, view, _SIZE), view) for view in views]
    return [*pictures, _figure(_profile_drawing(prior), "each mode's mean profile")]


def _inspection_figures(shown: Demonstration) -> list[str]:
    surface, suspicion = shown.inspection.surface, shown.inspection.suspicion
    assert surface
    colors, regions = suspicion_colors(suspicion), shown.inspection.regions
    point = regions[0].position if regions else surface.centre
    return [
        _picture(surface_picture(surface, colors, facing_view(point - surface.centre), _SIZE), "suspicion"),
        *(
            _picture(slice_picture(_windowed(shown.scan), surface, colors, point, axis, _SIZE), plane)
            for plane, axis in _PLANES.items()
        ),
    ]


def _windowed(scan: Volume) -> Volume:
    return Volume(scan.array.clip(*_WINDOW), scan.grid)


def _parts_drawing(shown: Demonstration) -> str:
    """The parts over a view from the front that resembles a radiograph."""
    match, grid = (
        shown.result.fitting.location.match,
        Grid.around(shown.scan.grid.corners, shown.scan.grid.spacing.min()),
    )
    shadow = np.maximum(shown.scan.resampled(grid).array + 1000, 0).mean(axis=1).T[::-1]
    grey = (255 * (shadow / shadow.max()) ** 2).astype(np.uint8)
    (height, width), places = grey.shape, grid.to_index(match.points)[:, [0, 2]] * [1, -1] + [0.5, len(grey) - 0.5]
    shapes = [f'<image width="{width}" height="{height}" href="{_address(np.dstack([grey] * 3))}"/>']
    shapes += [
        _line(places[list(arc)], "#ffd84d", 0.4) for arc in shown.model.parts.arcs if match.seen[list(arc)].all()
    ]
    shapes += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="1.6" fill="#e8452c"/>' for x, y in places[match.seen]]
    return _drawing(shapes, width, height)


def _profile_drawing(prior: Prior) -> str:
    means, offsets = np.array([mode.mean for mode in prior.modes]), prior.offsets
    low, high = means.min(), means.max()
    across = np.interp(offsets, offsets[[0, -1]], [24, 96])
    shapes = [
        _line(
            np.column_stack([across, np.interp(mode.mean, [low, high], [88, 6])]),
            _css(mode.color),
            0.4 + 3 * mode.share,
        )
        for mode in prior.modes
    ]
    ticks = [
        (22, 8, f"{high:.0f} HU"),
        (22, 89, f"{low:.0f} HU"),
        (27, 96, f"{offsets[0]:g}"),
        (98, 96, f"{offsets[-1]:g} mm out"),
    ]
    shapes += [
        f'<text x="{x}" y="{y}" font-size="4.5" text-anchor="end" fill="#ccc">{text}</text>' for x, y, text in ticks
    ]
    return _drawing(shapes, 100, 100)


def _line(points: np.ndarray, color: str, width: float) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{color}" stroke-width="{width:.2f}"/>'


def _css(color: Sequence[float]) -> str:
    return f"rgb({' '.join(f'{channel:.0%}' for channel in color)})"


def _drawing(shapes: Sequence[str], width: int, height: int) -> str:
    style = "display: block; border-radius: 4px; background: #141414"
    return (
        f'<svg width="{_SIZE}" height="{_SIZE}" viewBox="0 0 {width} {height}" style="{style}">{"".join(shapes)}</svg>'
    )


def _picture(picture: np.ndarray, caption: str) -> str:
    return _figure(f'<img alt="{caption}" src="{_address(picture)}">', caption)


def _figure(content: str, caption: str) -> str:
    return f"<figure>{content}<figcaption>{caption}</figcaption></figure>"


def _address(picture: np.ndarray) -> str:
    return f"data:image/png;base64,{base64.b64encode(png(picture)).decode()}"
