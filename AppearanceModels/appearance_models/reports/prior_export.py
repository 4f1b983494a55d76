"""A prior for other programs and for papers: its surface, tables and figures, and one page that holds them all."""

import base64
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import asdict
from functools import partial
from html import escape
from pathlib import Path

import numpy as np

from .. import __version__
from ..io.atomic import replacing
from ..io.surface_writing import write_surface
from ..io.tables import write_csv
from ..prior.criteria_table import criteria_table
from ..prior.legend import legend
from ..prior.model import MultimodalPrior
from ..runtime.progress import Progress, Steps
from . import prior_maps, prior_plots, prior_tables
from .charts import chart_drawing
from .drawing import Drawing
from .paper_figures import criteria_drawing, overlaps_drawing
from .prior_tables import Rows
from .ranking import STYLE
from .tuning_figure import tuning_drawing

PAGE = "prior.html"

_SURFACE = "modes.vtp"
_LONG_TABLES = ("profiles", "overlaps", "subjects", "tuning")  # Folded away on the page.
_MOST_ROWS = 2000


def surface_maps(prior: MultimodalPrior) -> dict[str, np.ndarray]:
    """Named values (R,): the index of the most probable mode, each mode's probability, and the disagreement."""
    probabilities = prior.probabilities()
    each = {mode.name: column for mode, column in zip(prior.modes, probabilities.T, strict=True)}
    return {"Mode": probabilities.argmax(axis=1)} | each | {"Disagreement": prior.disagreement()}


def export(prior: MultimodalPrior, folder: Path, executor: Executor | None = None) -> Steps[list[Path]]:
    """At the prior's J and beta. Returns the files, the page first."""
    entries, criteria, found = legend(prior), (yield from criteria_table(prior, None, executor)), prior.tuning
    tables = {
        "modes": prior_tables.mode_rows(prior),
        "baselines": found.by_subjects if found else [],
        "tuning": found.grid if found else [],
        "profiles": prior_tables.profile_rows(prior),
        "subjects": prior_tables.subject_rows(prior),
        "overlaps": prior_tables.overlap_rows(prior),
        "criteria": prior_tables.criteria_rows(criteria),
    }
    figures: dict[str, tuple[str, Callable[[], Drawing]]] = {
        "modes": ("The most probable mode on the reference shape", partial(prior_maps.modes_drawing, prior, entries)),
        "profiles": (
            "The modes' profiles",
            lambda: chart_drawing(prior_plots.modes_plot(prior, entries, exported=True)),
        ),
    }
    if found:
        figures["tuning"] = (
            "Finding displaced boundaries again",
            partial(tuning_drawing, found, prior.j, prior.settings.beta),
        )
    if len(prior.subjects) > 1:
        figures["disagreement"] = (
            "The chance that two subjects have different modes",
            partial(prior_maps.disagreement_drawing, prior),
        )
    figures |= {
        "subjects": ("The subjects side by side", partial(prior_maps.subjects_drawing, prior, entries)),
        "overlaps": ("How the subjects' modes overlap", partial(overlaps_drawing, prior, entries)),
        "mode-count": ("What J does", lambda: chart_drawing(prior_plots.j_plot(prior))),
        "beta": ("Each subject's beta", lambda: chart_drawing(prior_plots.beta_plot(prior, None))),
        "criteria": ("The criteria for the number of modes", partial(criteria_drawing, criteria)),
    }
    texts, sections = {}, []
    for done, (name, (title, draw)) in enumerate(figures.items()):
        yield Progress("Drawing the figures", done, len(figures))
        texts[f"{name}.svg"] = svg = draw().svg()
        address = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
        sections.append(
            f'<section><h2>{title}</h2><img alt="{title}" style="max-width: 100%" src="{address}"></section>'
        )
    tables = {name: rows for name, rows in tables.items() if rows}
    texts = {PAGE: _page(prior, sections, tables)} | texts
    write_surface(prior.reference, surface_maps(prior), folder / _SURFACE)
    for name, rows in tables.items():
        write_csv(folder / f"{name}.csv", list(rows[0]), (list(row.values()) for row in rows))
    for name, text in texts.items():
        with replacing(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    return [folder / name for name in (*texts, _SURFACE, *(f"{name}.csv" for name in tables))]


def _page(prior: MultimodalPrior, sections: list[str], tables: dict[str, Rows]) -> str:
    title = f"A multimodal prior of {escape(prior.label.name)}"
    settings = {name: "automatic" if value is None else value for name, value in asdict(prior.settings).items()}
    settings |= {
        "j in force": prior.j,
        "natural step, mm": prior.protocol.natural_step,
        "AppearanceModels": __version__,
    }
    lines = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{STYLE}</style>',
        f"<h1>{title}</h1><p>Scans: {prior.protocol.modality}. Subjects: {len(prior.subjects)}. "
        f"Modes at J = {prior.j:g}: {len(prior.modes)}. This is a research tool, not a medical device.</p>",
        *sections,
        "<section><h2>Settings</h2>",
        _table([{"setting": key, "value": value} for key, value in settings.items()]) + "</section>",
        "<section><h2>Tables</h2>",
        *(
            f"<details{' open' * (name not in _LONG_TABLES)}><summary>{name}.csv</summary>{_table(rows)}</details>"
            for name, rows in tables.items()
        ),
    ]
    return "\n".join([*lines, "</section></html>"])


def _table(rows: Rows) -> str:
    def cell(value: object) -> str:
        return escape(f"{value:.4g}" if isinstance(value, float | np.floating) else str(value))

    lines = [
        f"<tr><th>{'<th>'.join(rows[0])}",
        *(f"<tr><td>{'<td>'.join(map(cell, row.values()))}" for row in rows[:_MOST_ROWS]),
    ]
    more = f"<p>The file has all {len(rows)} rows.</p>" * (len(rows) > _MOST_ROWS)
    return f"<table>{''.join(lines)}</table>{more}"
