"""``train``: parts, geometry and appearance models from a cohort."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..segmentation.settings import TrainingSettings
from .console import Summary, follow
from .options import add_executor, add_output, add_settings, executor_from, given_settings


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cohort", type=Path, metavar="COHORT", help="labelled scans: a folder or a CSV of pairs")
    parser.add_argument("--labels", nargs="+", default=[], metavar="NAME", help="the structures (default: all)")
    add_output(parser, "X.aam", "the model file; an interrupted run resumes from X.aam.checkpoints beside it")
    parser.add_argument(
        "--from",
        dest="earlier",
        type=Path,
        metavar="OLD.aam",
        help="go on from this model, with its structures and settings; COHORT holds its cases and the further ones",
    )
    add_settings(parser, TrainingSettings)
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..cohort.finding import cohort_files, read_cohort
    from ..formats.aam import MODEL_FORMAT, checkpoints_in
    from ..io.atomic import refuse_overwriting
    from ..segmentation.training import train

    earlier, output = arguments.earlier and MODEL_FORMAT.load(arguments.earlier), arguments.output
    settings = replace(
        earlier.settings if earlier else TrainingSettings(), **given_settings(arguments, TrainingSettings)
    )
    cases = read_cohort(arguments.cohort)
    refuse_overwriting([output], cohort_files(arguments.cohort))
    checkpoints = checkpoints_in(output.with_name(f"{output.name}.checkpoints"))
    with executor_from(arguments) as executor:
        model = follow(train(cases, arguments.labels, settings, executor, checkpoints, earlier), arguments)
    MODEL_FORMAT.save(model, output)
    checkpoints.clear()
    names, report = [label.name for label in model.labels], model.report
    return Summary(
        {"output": output, "cases": report.case_count, "structures": names, "warnings": report.warnings},
        f"Learnt {', '.join(names)} from {report.case_count} case{'s' * (report.case_count > 1)}, and wrote {output}.",
        report.warnings,
    )
