"""The paper's figure 4 and table 1, for a user's prior."""

import numpy as np

from ..prior import fusion
from ..prior.criteria_table import REGULARISERS, CriteriaTable
from ..prior.legend import LegendEntry
from ..prior.model import MultimodalPrior
from ..prior.settings import CRITERIA, CRITERION_NAMES
from .charts import draw_chart, draw_colour_bar
from .curves import Curve, Plot, band
from .drawing import INK, PAPER, Caption, Drawing, Patch, Raster, Stroke, circle, ramp_colours, rectangle

_OVERLAP = (PAPER, (0.62, 0.7, 0.8), (0.05, 0.12, 0.3))
_MOST_ARCS = 400
_TOP, _SIDE = 36, 222


def overlaps_drawing(prior: MultimodalPrior, entries: tuple[LegendEntry, ...]) -> Drawing:
    """Two modes' bands, the Jaccard indices of all the subjects' own modes, and the graph of those that reach J."""
    drawing, indices = Drawing(920, 312), fusion.jaccard_indices(prior.own_modes)
    order = np.concatenate([np.flatnonzero(prior.groups == mode) for entry in entries for mode in entry.members])
    colour_of = {mode: entry.color for entry in entries for mode in entry.members}
    colours, indices = [colour_of[mode] for mode in prior.groups[order]], indices[order][:, order]
    between = np.triu(prior.owners[order][:, None] != prior.owners[order])
    pairs = np.argwhere(between if between.any() else np.triu(np.ones_like(between), int(len(order) > 1)))
    first, second = pairs[abs(indices[tuple(pairs.T)] - prior.j).argmin()]
    draw_chart(
        drawing,
        _pair_plot(prior, order[[first, second]], indices[first, second]),
        (62, _TOP, 215, _SIDE - 36),
        (62, 272),
    )

    left, cell, repeats = 320, _SIDE / len(order), max(3 * _SIDE // len(order), 1)
    pixels = np.rint(255 * ramp_colours(_OVERLAP, indices)).astype(np.uint8)
    drawing.add(Raster(left, _TOP, _SIDE, pixels.repeat(repeats, axis=0).repeat(repeats, axis=1)))
    for place, colour in enumerate(colours):
        drawing.add(Patch(rectangle(left - 9, _TOP + place * cell, 7, cell + 0.3), colour))
        drawing.add(Patch(rectangle(left + place * cell, _TOP + _SIDE + 2, cell + 0.3, 7), colour))
    drawing.add(
        Stroke(rectangle(left, _TOP, _SIDE, _SIDE)),
        Caption(left + _SIDE / 2, 20, "Overlap of every pair", size=13, bold=True),
    )
    drawing.add(Caption(left + _SIDE / 2, 284, f"The subjects' {len(order)} modes, by merged mode"))
    draw_colour_bar(drawing, (left + _SIDE + 8, _TOP, 11, _SIDE), _OVERLAP, ("0", "1"), "Jaccard index")

    arcs = np.argwhere(between & (indices >= prior.j))
    groups = prior.groups[order]
    turns = np.arange(len(order)) + np.cumsum(np.diff(groups, prepend=-1) != 0)  # A gap between merged modes.
    angles, centre = 2 * np.pi * turns / (turns[-1] + 1), np.array([700, _TOP + _SIDE / 2])
    nodes = centre + (_SIDE / 2 - 4) * np.column_stack([np.sin(angles), -np.cos(angles)])
    along = np.linspace(0, 1, 9)[:, None]
    shown = arcs[np.linspace(0, len(arcs) - 1, min(len(arcs), _MOST_ARCS)).astype(int)]
    for one, other in sorted(shown.tolist(), key=lambda ends: groups[ends[0]] == groups[ends[1]]):
        bend, joins = centre + 0.2 * (nodes[one] + nodes[other] - 2 * centre), groups[one] == groups[other]
        curve = (1 - along) ** 2 * nodes[one] + 2 * along * (1 - along) * bend + along**2 * nodes[other]
        drawing.add(Stroke(curve, colours[one] if joins else (0.8, 0.8, 0.8), 0.7 if len(shown) > 60 else 1.3))
    radius = float(np.clip(320 / (turns[-1] + 1), 1.5, 5))
    drawing.add(*(Patch(circle(node, radius), colour) for node, colour in zip(nodes, colours, strict=True)))
    count = f"{len(arcs)} arcs" if len(shown) == len(arcs) else f"{len(shown)} of {len(arcs)} arcs"
    drawing.add(Caption(700, 20, f"Overlaps of at least J = {prior.j:g}", size=13, bold=True))
    drawing.add(Caption(700, 284, f"{count}; merged modes: {len(prior.modes)}"))
    for row, entry in enumerate(entries):
        drawing.add(Patch(circle(np.array([836, _TOP + 10 + 18 * row]), 5), entry.color))
        drawing.add(Caption(846, _TOP + 10 + 18 * row, entry.name, "start"))
    return drawing


def criteria_drawing(table: CriteriaTable) -> Drawing:
    block = 50 * len(CRITERIA) + 30
    drawing = Drawing(190 + block * len(table.sides), 216)
    drawing.add(
        Caption(
            drawing.width / 2,
            20,
            f"Number of modes that each criterion chooses for {table.subject}",
            size=13,
            bold=True,
        )
    )
    drawing.add(
        *(
            Stroke(np.array([[20, y], [drawing.width - 20, y]]), INK, width)
            for y, width in ((40, 1.4), (90, 0.7), (198, 1.4))
        )
    )
    rows = [("Regulariser", "h"), *((each.kind.capitalize(), f"{each.h:.1f}") for each in REGULARISERS)]
    for row, (kind, h) in enumerate(rows):
        drawing.add(Caption(26, 78 + 26 * row, kind, "start", 13), Caption(135, 78 + 26 * row, h, size=13))
    for index, (side, counts) in enumerate(zip(table.sides, table.counts, strict=True)):
        left = 210 + block * index
        drawing.add(Caption(left + 25 * (len(CRITERIA) - 1), 55, f"{side.capitalize()} profiles", size=13, bold=True))
        for (row, column), text in np.ndenumerate(np.vstack([list(CRITERION_NAMES.values()), counts.astype(str)])):
            drawing.add(Caption(left + 50 * column, 78 + 26 * row, str(text), size=13))
    return drawing


def _pair_plot(prior: MultimodalPrior, pair: np.ndarray, index: float) -> Plot:
    modes, curves = prior.own_modes.part(pair), list[Curve]()
    colours = ((0.1, 0.1, 0.1), (0.0, 0.5, 0.5))
    for owner, mean, sd, colour in zip(prior.owners[pair], modes.means, modes.deviations, colours, strict=True):
        curves += band(f"A mode of {prior.subjects[owner].name[:24]}", prior.offsets, mean, sd, colour)
    x_title, y_title = (
        ("Feature", "Value") if prior.protocol.custom_feature else ("Distance outwards (mm)", "Intensity")
    )
    return Plot(f"Bands that overlap by {index:.2f}", x_title, y_title, tuple(curves))
