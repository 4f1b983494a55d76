"""``inspect``: where one segmentation looks wrong, or which of a cohort's do."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ..errors import InputError
from ..settings import ScanSettings
from .console import Summary, batch_summary, follow, table
from .judging import add_inputs, cases_from, inputs_of
from .options import add_executor, add_output, executor_from, settings_from

_FILES = _TABLE, _PAGE, _MAP, _POINTS = "ranking.csv", "report.html", "suspicion.vtp", "regions.mrk.json"
_ROWS_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser, "DIR", f"the folder for {_TABLE} and {_PAGE}, and for one scan also {_MAP} and {_POINTS}")
    help = "judge each of the prior's own subjects without what was learnt from it, to find bad labels"
    parser.add_argument("--leave-one-out", action="store_true", help=help)
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    import numpy as np

    from ..formats.mpam import PRIOR_FORMAT
    from ..io.atomic import refuse_overwriting
    from ..io.markups import write_points
    from ..io.surface_writing import write_surface
    from ..reports.ranking import headline, region_cells, write_csv, write_html
    from ..reports.triage import InspectJob, summary_of, triage
    from ..runtime.batch import Outcome

    prior, (cases, is_batch), output = PRIOR_FORMAT.load(arguments.prior), cases_from(arguments), arguments.output
    refuse_overwriting([output / name for name in _FILES], inputs_of(arguments, cases))
    modality = settings_from(arguments, ScanSettings).modality
    if is_batch:
        with executor_from(arguments) as executor:
            outcomes = follow(
                triage(prior, cases, arguments.leave_one_out, arguments.label, modality, output, executor), arguments
            )
        rows = [[each.name, *headline(each)] for each in outcomes if each.summary][:_ROWS_SHOWN]
        summary = batch_summary(
            outcomes, output, InspectJob.words[1], table(["worst first", "score", "worst region"], rows)
        )
        summary = replace(
            summary,
            data={**summary.data, "score": next((each.summary["score"] for each in outcomes if each.summary), None)},
        )
    elif arguments.leave_one_out:
        raise InputError(f"{arguments.image}: is one scan. Give --leave-one-out the prior's own cohort.")
    else:
        scan, _, segment = InspectJob(prior.classifier, arguments.label).load(cases[0])
        errors = prior.classifier.checked(scan, segment, modality)
        outcomes = [Outcome(cases[0].name, InspectJob.words[1], "", found := summary_of(scan, errors))]
        rows = [[f"Region {number}", *region_cells(each)[:3]] for number, each in enumerate(found["regions"], 1)]
        write_surface(
            errors.outline.surface, {"Suspicion": errors.suspicion, "Distance": errors.distance}, output / _MAP
        )
        write_points(
            output / _POINTS,
            np.array([each["position_lps_mm"] for each in found["regions"]]),
            [row[0] for row in rows],
            [row[1] for row in rows],
        )
        listed = (
            table(["", "boundary", "area, mm2", "suspicion"], rows[:_ROWS_SHOWN]) if rows else "No region looks wrong."
        )
        data = {"output": output, "segment": segment.label.name, "score": errors.score, "regions": found["regions"]}
        summary = Summary(
            data, f"{segment.label.name} scores {errors.score:.3f} out of 1.\n{listed}\nWrote {output / _PAGE}."
        )
    write_csv(outcomes, output / _TABLE)
    write_html(outcomes, prior.label.name, output / _PAGE)
    return summary
