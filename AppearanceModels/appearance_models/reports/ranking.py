"""A ranked cohort as a spreadsheet, and as one web page that needs no other file."""

import base64
from html import escape
from pathlib import Path

from ..io import tables
from ..io.atomic import replacing
from .triage import Finding, Triage

_COLUMNS = ("rank", "case", "score", "regions", "suspect_area_mm2", "worst_direction", "worst_distance_mm")
_POSITION = ("worst_l_mm", "worst_p_mm", "worst_s_mm")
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


def write_csv(triage: Triage, path: Path) -> None:
    """A row for each case, worst first, then one for each that could not be judged. Positions are in LPS."""
    rows: list[list[object]] = []
    for rank, finding in enumerate(triage.findings, 1):
        worst = [cell for each in finding.regions[:1] for cell in (each.direction, abs(each.distance), *each.position)]
        area = sum(region.area for region in finding.regions)
        rows.append([rank, finding.name, finding.score, len(finding.regions), area, *(worst or [None] * 5), None])
    rows += [[None] * (len(_COLUMNS) + len(_POSITION)) + [message] for message in triage.skipped]
    tables.write_csv(path, (*_COLUMNS, *_POSITION, "problem"), rows)


def write_html(triage: Triage, path: Path) -> None:
    title = f"Inspection of {escape(triage.structure)}"
    ranking = [
        [str(rank), f'<a href="#case-{rank}">{escape(each.name)}</a>', f"{each.score:.3f}", each.headline]
        for rank, each in enumerate(triage.findings, 1)
    ]
    lines = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{STYLE}</style>',
        f"<h1>{title}</h1><p>Worst first. Scores run from 0 to 1, and higher is better. Blue boundary looks right, "
        "yellow is doubtful and red is probably wrong. This is a research tool, not a medical device.</p>",
        *(f"<p><strong>{escape(message)}</strong></p>" for message in triage.skipped),
        _table(["Rank", "Case", "Score", "Worst region"], ranking),
        *(_section(rank, finding) for rank, finding in enumerate(triage.findings, 1)),
    ]
    with replacing(path) as scratch:
        scratch.write_text("\n".join([*lines, "</html>"]), encoding="utf-8")


def _section(rank: int, finding: Finding) -> str:
    figures = "".join(
        f'<figure><img alt="{view}" src="data:image/png;base64,{base64.b64encode(picture.tobytes()).decode()}">'
        f"<figcaption>{view}</figcaption></figure>"
        for view, picture in zip(_VIEWS, finding.pictures, strict=True)
    )
    rows = [
        [
            str(number),
            each.description,
            f"{each.area:.4g} mm²",
            f"{each.suspicion:.0%}",
            ", ".join(f"{x:.1f}" for x in each.position),
        ]
        for number, each in enumerate(finding.regions[:_REGIONS_SHOWN], 1)
    ]
    regions = _table(["Region", "Boundary", "Area", "Suspicion", "Place (L, P, S in mm)"], rows) if rows else ""
    heading = f"<h2>{rank}. {escape(finding.name)}: {finding.score:.3f}</h2>"
    return f'<section id="case-{rank}">{heading}{figures}{regions}</section>'


def _table(header: list[str], rows: list[list[str]]) -> str:
    """The cells are HTML already."""
    lines = [f"<tr><th>{'<th>'.join(header)}", *(f"<tr><td>{'<td>'.join(row)}" for row in rows)]
    return f"<table>{''.join(lines)}</table>"
