"""``export``: a prior's surface, tables and figures."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from . import prior_info
from .console import Summary, follow
from .options import add_executor, add_output, executor_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("prior", type=Path, metavar="X.mpam", help="the prior file")
    add_output(parser, "DIR", "the folder for the page, the surface, the tables and the figures")
    prior_info.add_arguments(parser)
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..reports.prior_export import export

    prior = prior_info.opened(arguments.prior, arguments)
    with executor_from(arguments) as executor:
        files = follow(export(prior, arguments.output, executor), arguments)
    data = {"output": arguments.output, "j": prior.j, "beta": prior.settings.beta, "modes": len(prior.modes)}
    return Summary(data | {"files": files}, f"Wrote {len(files)} files. See {files[0]}.")
