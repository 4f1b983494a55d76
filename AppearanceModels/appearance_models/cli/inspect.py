"""``inspect``: where one segmentation looks wrong, or which of a cohort's do."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..settings import ScanSettings
from .console import Summary, batch_summary, follow, table
from .judging import add_inputs, cases_from, inputs_of
from .options import add_executor, add_output, executor_from, settings_from

if TYPE_CHECKING:
    from ..cohort.finding import FileCase
    from ..inspection.inspecting import Model
    from ..runtime.batch import Outcome

FILES = _TABLE, _PAGE, _MAP, _POINTS = "ranking.csv", "report.html", "suspicion.vtp", "regions.mrk.json"
_ROWS_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser, "DIR", f"the folder for {_TABLE} and {_PAGE}, and for one scan also {_MAP} and {_POINTS}")
    help = "judge each of the prior's own subjects without what was learnt from it, to find bad labels"
    parser.add_argument("--leave-one-out", action="store_true", help=help)
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..formats.models import load_either
    from ..io.atomic import refuse_overwriting
    from ..reports.triage import triage

    model, output = load_either(arguments.model), arguments.output
    cases, is_batch = cases_from(arguments, model.channels)
    refuse_overwriting([output / name for name in FILES], inputs_of(arguments, cases))
    modality = settings_from(arguments, ScanSettings).modality
    if not is_batch:
        return _one(model, cases[0], modality, arguments)
    with executor_from(arguments) as executor:
        steps = triage(model, cases, arguments.leave_one_out, arguments.label, modality, output, executor)
        return ranked(follow(steps, arguments), output)


def ranked(outcomes: "list[Outcome]", output: Path) -> Summary:
    """Write the ranking and the report."""
    from ..reports.ranking import headline, write_csv, write_html

    summaries = [each.summary for each in outcomes if each.summary]
    write_csv(outcomes, output / _TABLE)
    write_html(
        outcomes,
        ", ".join(sorted({own["name"] for each in summaries[:1] for own in each["structures"]})),
        output / _PAGE,
    )
    rows = [[each.name, *headline(each)] for each in outcomes if each.summary][:_ROWS_SHOWN]
    summary = batch_summary(outcomes, output, "inspected", table(["worst first", "score", "what is wrong"], rows))
    return replace(summary, data={**summary.data, "score": summaries[0]["score"] if summaries else None})


def _one(model: "Model", case: "FileCase", modality: str, arguments: Namespace) -> Summary:
    import numpy as np

    from ..inspection.inspecting import assess
    from ..inspection.maps import Inspection
    from ..io.markups import write_points
    from ..io.surface_writing import write_surface
    from ..reports.ranking import REGION_COLUMNS, STRUCTURE_COLUMNS, region_rows, structure_rows
    from ..reports.triage import summary_of
    from ..runtime.batch import Outcome

    if arguments.leave_one_out:
        raise InputError(f"{arguments.image}: is one scan. Give --leave-one-out the prior's own cohort.")
    (scan, segmentation), output = case.load(), arguments.output
    shown = Inspection.of(assess(model, scan, segmentation, arguments.label, modality))
    found = summary_of(scan, shown)
    ranked([Outcome(case.name, "inspected", "", found)], output)
    if shown.surface:
        write_surface(
            shown.surface, {"Suspicion": shown.suspicion, "Distance": shown.distance}, output / _MAP, scan.grid
        )
    rows, points = region_rows(found), np.array([each.position for each in shown.regions])
    write_points(
        output / _POINTS,
        points,
        [f"Region {row[0]}" for row in rows],
        [f"{row[1]}: {row[2]}" for row in rows],
        scan.grid,
    )
    regions = table(REGION_COLUMNS, rows[:_ROWS_SHOWN]) if rows else "No region looks wrong."
    lines = [table(STRUCTURE_COLUMNS, structure_rows(found)), regions, f"Wrote {output / _PAGE}."]
    data = {"output": output, "segment": found["structures"][0]["name"]} | found
    return Summary({key: value for key, value in data.items() if key != "pictures"}, "\n\n".join(lines), [shown.remark])
