"""``inspect``: where one segmentation looks wrong, or which of a cohort's do."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .console import Summary, follow, table
from .judging import add_inputs, cases_from, chosen_segment, inputs_of, is_batch
from .options import add_executor, add_output, executor_from

if TYPE_CHECKING:
    from ..cohort.finding import FileCase
    from ..inspection.regions import Region
    from ..prior.model import Prior
    from ..reports.triage import Triage

_FILES = _TABLE, _PAGE, _MAP, _POINTS = "ranking.csv", "report.html", "suspicion.vtp", "regions.mrk.json"
_ROWS_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser, "DIR", f"the folder for {_TABLE} and {_PAGE}, and for one scan also {_MAP} and {_POINTS}")
    help = "judge each of the prior's own subjects without what was learnt from it, to find bad labels"
    parser.add_argument("--leave-one-out", action="store_true", help=help)
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..io.atomic import refuse_overwriting
    from ..prior.model import PRIOR_FORMAT
    from ..reports.ranking import write_csv, write_html

    prior, cases = PRIOR_FORMAT.load(arguments.prior), cases_from(arguments)
    refuse_overwriting([arguments.output / name for name in _FILES], inputs_of(arguments, cases))
    ranked, summary = _many(prior, cases, arguments) if is_batch(arguments) else _one(prior, cases[0], arguments)
    write_csv(ranked, arguments.output / _TABLE)
    write_html(ranked, arguments.output / _PAGE)
    return summary


def _one(prior: "Prior", case: "FileCase", arguments: Namespace) -> "tuple[Triage, Summary]":
    import numpy as np

    from ..io.markups import write_points
    from ..io.surface_writing import write_surface
    from ..reports.triage import Triage, finding

    if arguments.leave_one_out:
        raise InputError(
            f"{arguments.image}: is one scan. Give --leave-one-out the cohort that the prior was built from."
        )
    scan, segmentation = case.load()
    segment = chosen_segment(prior.protocol, segmentation, arguments)
    verdict = prior.judge.checked(scan, segment)
    found, output = finding(case.name, scan, verdict), arguments.output
    write_surface(
        verdict.outline.surface, {"Suspicion": verdict.suspicion, "Distance": verdict.distance}, output / _MAP
    )
    names = [f"Region {number}" for number in range(1, len(found.regions) + 1)]
    positions = np.reshape([each.position for each in found.regions], (-1, 3))
    write_points(output / _POINTS, positions, names, [each.description for each in found.regions])
    rows = [
        [name, each.description, f"{each.area:.4g}", f"{each.suspicion:.0%}"]
        for name, each in zip(names, found.regions, strict=True)
    ]
    listed = table(["", "boundary", "area, mm2", "suspicion"], rows[:_ROWS_SHOWN]) if rows else "No region looks wrong."
    data = {
        "output": output,
        "segment": segment.label.name,
        "score": found.score,
        "regions": [_plain(each) for each in found.regions],
    }
    text = f"{segment.label.name} scores {found.score:.3f} out of 1.\n{listed}\nWrote {output / _PAGE}."
    return Triage(segment.label.name, (found,), ()), Summary(data, text)


def _many(prior: "Prior", cases: "list[FileCase]", arguments: Namespace) -> "tuple[Triage, Summary]":
    from ..reports.triage import leave_one_out, triage

    with executor_from(arguments) as executor:
        steps = (leave_one_out if arguments.leave_one_out else triage)(prior, cases, executor, arguments.label)
        ranked = follow(steps, arguments)
    findings = [
        {"name": each.name, "score": each.score, "regions": [_plain(region) for region in each.regions]}
        for each in ranked.findings
    ]
    data = {"output": arguments.output, "score": ranked.findings[0].score, "cases": findings, "skipped": ranked.skipped}
    rows = [[each.name, f"{each.score:.3f}", each.headline] for each in ranked.findings[:_ROWS_SHOWN]]
    listed = table(["worst first", "score", "worst region"], rows)
    text = f"{listed}\nRanked {len(findings)} cases in {arguments.output / _PAGE}."
    return ranked, Summary(data, text, ranked.skipped)


def _plain(region: "Region") -> dict[str, Any]:
    return {
        "position_lps_mm": region.position,
        "area_mm2": region.area,
        "direction": region.direction,
        "distance_mm": region.distance,
        "suspicion": region.suspicion,
    }
