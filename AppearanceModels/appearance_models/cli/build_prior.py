"""``build-prior``: a multimodal prior from a cohort."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..prior.settings import PriorSettings
from .console import Summary, follow
from .options import add_executor, add_output, add_settings, executor_from, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cohort", type=Path, metavar="COHORT", help="labelled scans: a folder or a CSV of pairs")
    add_labels(parser, "a name or label value; several make one structure (default: those in half of the cases)")
    add_output(parser, "X.mpam", "the prior file")
    add_settings(parser, PriorSettings)
    add_executor(parser)


def add_labels(parser: ArgumentParser, help: str) -> None:
    parser.add_argument("--label", action="extend", nargs="+", default=[], metavar="NAME", help=help)


def run(arguments: Namespace) -> Summary:
    from ..cohort.finding import cohort_files, read_cohort
    from ..formats.mpam import PRIOR_FORMAT
    from ..inspection.prior import build_prior
    from ..io.atomic import refuse_overwriting

    settings, cases, output = settings_from(arguments, PriorSettings), read_cohort(arguments.cohort), arguments.output
    refuse_overwriting([output], cohort_files(arguments.cohort))
    with executor_from(arguments) as executor:
        prior = follow(build_prior(cases, arguments.label, settings, executor), arguments)
    PRIOR_FORMAT.save(prior, output)
    name, subjects, modes = prior.label.name, len(prior.subjects), len(prior.modes)
    return Summary(
        {"output": output, "structure": name, "subjects": subjects, "modes": modes, "skipped": prior.skipped},
        f"Learnt {modes} modes of {name} from {subjects} subject{'s' * (subjects > 1)}, and wrote {output}.",
        prior.skipped,
    )
