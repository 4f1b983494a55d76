"""``train``: parts, geometry and appearance models from a cohort."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..segmentation.settings import TrainingSettings
from .console import Summary, follow
from .options import add_executor, add_output, add_settings, executor_from, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cohort", type=Path, metavar="COHORT", help="labelled scans: a folder or a CSV of pairs")
    parser.add_argument("--labels", nargs="+", default=[], metavar="NAME", help="the structures (default: all)")
    add_output(parser, "X.aam", "the model file; an interrupted run resumes from X.aam.checkpoints beside it")
    add_settings(parser, TrainingSettings)
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..cohort.finding import cohort_files, read_cohort
    from ..formats.aam import MODEL_FORMAT, checkpoints_in
    from ..io.atomic import refuse_overwriting
    from ..segmentation.training import train

    settings, output = settings_from(arguments, TrainingSettings), arguments.output
    cases = read_cohort(arguments.cohort)
    refuse_overwriting([output], cohort_files(arguments.cohort))
    checkpoints = checkpoints_in(output.with_name(f"{output.name}.checkpoints"))
    with executor_from(arguments) as executor:
        model = follow(train(cases, arguments.labels, settings, executor, checkpoints), arguments)
    MODEL_FORMAT.save(model, output)
    checkpoints.clear()
    names, report = [label.name for label in model.labels], model.report
    return Summary(
        {"output": output, "cases": report.case_count, "structures": names, "warnings": report.warnings},
        f"Learnt {', '.join(names)} from {report.case_count} cases, and wrote {output}.",
        report.warnings,
    )
