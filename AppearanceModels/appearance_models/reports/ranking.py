"""A ranked cohort as a spreadsheet, and as one web page that needs no other file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any

from ..io.atomic import replacing
from ..runtime.batch import Outcome, worst_first, write_table

_VIEWS = ("surface", "axial", "coronal", "sagittal")
_WORST = ("direction", "distance_mm", "l_mm", "p_mm", "s_mm")
_REGIONS_SHOWN = 8
STRUCTURE_COLUMNS, REGION_COLUMNS = (
    ["structure", "mL", "score", ""],
    ["region", "structure", "what is wrong", "suspicion"],
)
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68em; margin: 2em auto; padding: 0 1em; color: #1d232a }
table { border-collapse: collapse; margin: .6em 0 }
th, td { padding: .2em 1.4em .2em 0; text-align: left; border-bottom: 1px solid #dde1e6 }
figure { display: inline-block; margin: 0 4px 0 0; color: #5c6670; font-size: 13px }
img { display: block; border-radius: 4px }
section { margin-top: 2.2em; break-inside: avoid }
"""


@dataclass(frozen=True)
class Reviewed:
    """What a person has made of a case, and the millilitres of each of its segments."""

    decision: str = ""
    note: str = ""
    volumes: Mapping[str, float] = field(default_factory=dict)


def write_report(outcomes: Sequence[Outcome], subject: str, path: Path, reviews: Mapping[str, Reviewed]) -> None:
    """Worst first, as a CSV file or else as a page. In the former, a decision is the status and a note the message."""
    ranked = worst_first(outcomes)
    if path.suffix.lower() != ".csv":
        write_html(ranked, subject, path, reviews)
        return
    pairs = ((each, reviews.get(each.name, Reviewed())) for each in ranked)
    write_csv(
        [replace(each, status=own.decision or each.status, message=own.note or each.message) for each, own in pairs],
        path,
    )


def write_csv(outcomes: Sequence[Outcome], path: Path) -> None:
    """Positions are in LPS."""

    def cells(summary: dict[str, Any]) -> dict[str, object]:
        regions, structures = summary["regions"], sorted(summary["structures"], key=lambda each: each["name"])
        row = {"score": summary["score"], "doubtful": ", ".join(doubtful(summary)), "worst": worst(summary)}
        row |= {"regions": len(regions), "suspect_area_mm2": sum(each["area_mm2"] for each in regions)}
        first = [
            cell
            for each in regions[:1]
            for cell in (each["direction"], abs(each["distance_mm"]), *each["position_lps_mm"])
        ]
        row |= {f"worst_{name}": cell for name, cell in zip(_WORST, first or [None] * len(_WORST), strict=True)}
        return row | {f"{each['name']} (score)": each["score"] for each in structures}

    write_table(path, outcomes, cells)


def write_html(
    outcomes: Sequence[Outcome], subject: str, path: Path, reviews: Mapping[str, Reviewed] | None = None
) -> None:
    title, reviews = f"Inspection of {escape(subject)}", reviews or {}
    said = {name: [each.decision, each.note] for name, each in reviews.items()}
    ranking = [
        [
            str(rank),
            f'<a href="#case-{rank}">{escape(each.name)}</a>',
            *map(escape, headline(each) + said.get(each.name, [])),
        ]
        for rank, each in enumerate(outcomes, 1)
    ]
    lines = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{STYLE}</style>',
        f"<h1>{title}</h1><p>Worst first. A score is the Dice to expect with the true outline; a case has that of its "
        "worst structure. Blue boundary looks right, yellow is doubtful and red is probably wrong. This is a research "
        "tool, not a medical device.</p>",
        _table(["Rank", "Case", "Score", "What is wrong", *(["Decision", "Note"] if reviews else [])], ranking),
        *(_section(rank, each, reviews.get(each.name, Reviewed())) for rank, each in enumerate(outcomes, 1)),
    ]
    with replacing(path) as scratch:
        scratch.write_text("\n".join([*lines, "</html>"]), encoding="utf-8")


def doubtful(summary: dict[str, Any]) -> list[str]:
    return [each["name"] for each in summary["structures"] if each["doubtful"]]


def worst(summary: dict[str, Any]) -> str:
    """The first finding of a doubtful structure, or else that structure's name."""
    names = doubtful(summary)
    found = (f"{each['structure']}: {each['description']}" for each in summary["regions"] if each["structure"] in names)
    return next(found, f"{names[0]}: doubtful" if names else "")


def headline(outcome: Outcome) -> list[str]:
    """The score and what is wrong, or else why there are none."""
    return (
        [f"{outcome.summary['score']:.2f}", worst(outcome.summary)]
        if outcome.summary
        else [outcome.status, outcome.message]
    )


def structure_rows(summary: dict[str, Any]) -> list[list[str]]:
    """Under `STRUCTURE_COLUMNS`."""
    return [
        [
            each["name"],
            f"{each['volume_ml']:.4g}",
            f"{each['score']:.2f}",
            "doubtful" if each["doubtful"] else each["remark"],
        ]
        for each in summary["structures"]
    ]


def region_rows(summary: dict[str, Any]) -> list[list[str]]:
    """Under `REGION_COLUMNS`."""
    regions = enumerate(summary["regions"], 1)
    return [
        [str(number), each["structure"], each["description"], f"{each['suspicion']:.0%}"] for number, each in regions
    ]


def _section(rank: int, outcome: Outcome, review: Reviewed) -> str:
    if not (outcome.summary or review.volumes):
        return ""
    summary = outcome.summary or {"structures": [], "regions": [], "pictures": [], "remark": outcome.message}
    figures = "".join(
        f'<figure><img alt="{view}" src="data:image/png;base64,{escape(picture)}">'
        f"<figcaption>{view}</figcaption></figure>"
        for view, picture in zip(_VIEWS, summary["pictures"], strict=False)
    )
    structures = structure_rows(summary)
    judged = [row[0] for row in structures]
    structures += [[name, f"{volume:.4g}", "", ""] for name, volume in review.volumes.items() if name not in judged]
    tables = (STRUCTURE_COLUMNS, structures), (REGION_COLUMNS, region_rows(summary)[:_REGIONS_SHOWN])
    listed = "".join(_table(header, [list(map(escape, row)) for row in rows]) for header, rows in tables if rows)
    score = f": {summary['score']:.2f}" if outcome.summary else ""
    remark = ". ".join(filter(None, (review.decision.capitalize(), review.note, summary["remark"])))
    heading = f"<h2>{rank}. {escape(outcome.name)}{score}</h2><p>{escape(remark)}</p>"
    return f'<section id="case-{rank}">{heading}{figures}{listed}</section>'


def _table(header: list[str], rows: list[list[str]]) -> str:
    """The cells are HTML already."""
    lines = [f"<tr><th>{'<th>'.join(header)}", *(f"<tr><td>{'<td>'.join(row)}" for row in rows)]
    return f"<table>{''.join(lines)}</table>"
