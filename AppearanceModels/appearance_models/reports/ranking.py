"""A ranked cohort as a spreadsheet, and as one web page that needs no other file."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from ..io.atomic import replacing
from ..runtime.batch import Outcome, write_table

_VIEWS = ("surface", "axial", "coronal", "sagittal")
_REGIONS_SHOWN = 5
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68em; margin: 2em auto; padding: 0 1em; color: #1d232a }
table { border-collapse: collapse; margin: .6em 0 }
th, td { padding: .2em 1.4em .2em 0; text-align: left; border-bottom: 1px solid #dde1e6 }
figure { display: inline-block; margin: 0 4px 0 0; color: #5c6670; font-size: 13px }
img { display: block; border-radius: 4px }
section { margin-top: 2.2em; break-inside: avoid }
"""


def write_csv(outcomes: Sequence[Outcome], path: Path) -> None:
    """Positions are in LPS."""

    def cells(summary: dict[str, Any]) -> dict[str, object]:
        regions = summary["regions"]
        row = {
            "score": summary["score"],
            "regions": len(regions),
            "suspect_area_mm2": sum(each["area_mm2"] for each in regions),
        }
        worst = [
            cell
            for each in regions[:1]
            for cell in (each["direction"], abs(each["distance_mm"]), *each["position_lps_mm"])
        ]
        names = ("direction", "distance_mm", "l_mm", "p_mm", "s_mm")
        return row | {f"worst_{name}": cell for name, cell in zip(names, worst or [None] * 5, strict=True)}

    write_table(path, outcomes, cells)


def write_html(outcomes: Sequence[Outcome], structure: str, path: Path) -> None:
    title = f"Inspection of {escape(structure)}"
    ranking = [
        [str(rank), f'<a href="#case-{rank}">{escape(each.name)}</a>', *map(escape, headline(each))]
        for rank, each in enumerate(outcomes, 1)
    ]
    lines = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{STYLE}</style>',
        f"<h1>{title}</h1><p>Worst first. Scores run from 0 to 1, and higher is better. Blue boundary looks right, "
        "yellow is doubtful and red is probably wrong. This is a research tool, not a medical device.</p>",
        _table(["Rank", "Case", "Score", "Worst region"], ranking),
        *(_section(rank, each.name, each.summary) for rank, each in enumerate(outcomes, 1) if each.summary),
    ]
    with replacing(path) as scratch:
        scratch.write_text("\n".join([*lines, "</html>"]), encoding="utf-8")


def headline(outcome: Outcome) -> list[str]:
    """The score and the worst region, or else why there are none."""
    if not outcome.summary:
        return [outcome.status, outcome.message]
    return [
        f"{outcome.summary['score']:.3f}",
        next((region_cells(each)[0] for each in outcome.summary["regions"]), "none"),
    ]


def region_cells(region: dict[str, Any]) -> list[str]:
    """How the boundary is drawn, the area in square millimetres, the suspicion and the place."""
    drawn, place = f"{abs(region['distance_mm']):.3g} mm {region['direction']}", region["position_lps_mm"]
    return [drawn, f"{region['area_mm2']:.4g}", f"{region['suspicion']:.0%}", ", ".join(f"{x:.1f}" for x in place)]


def _section(rank: int, name: str, summary: dict[str, Any]) -> str:
    figures = "".join(
        f'<figure><img alt="{view}" src="data:image/png;base64,{escape(picture)}">'
        f"<figcaption>{view}</figcaption></figure>"
        for view, picture in zip(_VIEWS, summary["pictures"], strict=True)
    )
    rows = [[str(n), *map(escape, region_cells(each))] for n, each in enumerate(summary["regions"][:_REGIONS_SHOWN], 1)]
    regions = _table(["Region", "Boundary", "Area, mm²", "Suspicion", "Place (L, P, S in mm)"], rows) if rows else ""
    return (
        f'<section id="case-{rank}"><h2>{rank}. {escape(name)}: {summary["score"]:.3f}</h2>{figures}{regions}</section>'
    )


def _table(header: list[str], rows: list[list[str]]) -> str:
    """The cells are HTML already."""
    lines = [f"<tr><th>{'<th>'.join(header)}", *(f"<tr><td>{'<td>'.join(row)}" for row in rows)]
    return f"<table>{''.join(lines)}</table>"
