"""``tune``: the J and beta at which a prior finds its own subjects' boundaries best."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .console import Summary, follow, table
from .options import add_executor, add_output, executor_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("prior", type=Path, metavar="X.mpam", help="a prior of two subjects or more; it is not changed")
    add_output(parser, "DIR", "the folder for tuned.mpam, and for all that export writes of it")
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..formats.mpam import PRIOR_FORMAT
    from ..io.atomic import refuse_overwriting
    from ..prior.tuning import tune
    from ..reports.prior_export import export

    output = arguments.output / "tuned.mpam"
    refuse_overwriting([output], [arguments.prior])
    prior = PRIOR_FORMAT.load(arguments.prior)
    with executor_from(arguments) as executor:
        prior = follow(tune(prior, executor), arguments)
        found = prior.tuning
        assert found
        PRIOR_FORMAT.save(prior := prior.tuned(found.j, found.beta), output)
        files = follow(export(prior, arguments.output, executor), arguments)
    data = {"j": found.j, "beta": found.beta, "error_mm": found.error, "grid": found.grid, "auto_j": found.auto_j}
    data |= {"start_error_mm": found.start_error, "held_out": found.held_out, "baselines": found.by_subjects}
    grid = [
        [f"beta {beta:g}", *(f"{each:.3f}" for each in row)]
        for beta, row in zip(found.betas, found.errors, strict=True)
    ]
    curves = [
        [str(count), *(f"{each:.3f}" for each in errors)] for count, *errors in map(dict.values, found.by_subjects)
    ]
    lines = [
        table(["mm at J", *(f"{j:g}" for j in found.js)], grid),
        table(["subjects", "modes", "pooled Gaussian", "Gaussian per vertex"], curves),
        f"Best: J = {found.j:g} and beta = {found.beta:g}, which bring boundaries from {found.start_error:.3g} mm away "
        f"to {found.error:.3g} mm. Wrote {output}. See {files[0]}.",
    ]
    return Summary(data | {"output": output, "files": files}, "\n\n".join(lines))
