"""``audit``: which of a cohort's segmentations look wrong, with no model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..settings import ScanSettings
from .build_prior import add_labels
from .console import Summary, follow
from .inspect import FILES, ranked
from .options import add_executor, add_output, add_settings, executor_from, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cohort", type=Path, metavar="COHORT", help="segmented scans: a folder or a CSV of pairs")
    parser.add_argument(
        "segmentation", type=Path, nargs="?", metavar="SEGMENTATIONS", help="their folder, if it is apart"
    )
    add_labels(parser, "the structures to judge (default: those in half of the cases)")
    add_output(parser, "DIR", "the folder for ranking.csv and report.html")
    add_settings(parser, ScanSettings)
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..cohort.finding import cohort_files, find_scans, read_cohort
    from ..io.atomic import refuse_overwriting
    from ..reports.triage import audit

    cases = (
        find_scans(arguments.cohort, arguments.segmentation)
        if arguments.segmentation
        else read_cohort(arguments.cohort)
    )
    refuse_overwriting([arguments.output / name for name in FILES], cohort_files(arguments.cohort))
    with executor_from(arguments) as executor:
        steps = audit(cases, arguments.label, settings_from(arguments, ScanSettings).modality, executor)
        return ranked(follow(steps, arguments), arguments.output)
