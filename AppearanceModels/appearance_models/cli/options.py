"""Options that several commands share."""

import argparse
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError
from ..settings import Declaration, Settings

S = TypeVar("S", bound=Settings)


def add_output(parser: argparse.ArgumentParser, metavar: str, help: str) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=metavar, help=help)


def add_settings(
    parser: argparse.ArgumentParser, kind: type[Settings], names: Sequence[str] = (), default: str = ""
) -> None:
    """One option for each of the named settings, by default all. `default` replaces the declared ones in the help."""
    group = parser.add_argument_group("settings")
    for declaration in kind.declarations().values():
        if declaration.name in names or not names:
            group.add_argument(
                f"--{declaration.name.replace('_', '-')}",
                default=argparse.SUPPRESS,
                help=_help(declaration, default).replace("%", "%%"),
                **_parsing(declaration),
            )


def given_settings(arguments: argparse.Namespace, kind: type[Settings]) -> dict[str, Any]:
    """The settings that were given on the command line."""
    return {name: value for name, value in vars(arguments).items() if name in kind.declarations()}


def settings_from(arguments: argparse.Namespace, kind: type[S]) -> S:
    return kind(**given_settings(arguments, kind))


def add_executor(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where the work runs").add_mutually_exclusive_group()
    group.add_argument("--workers", type=int, metavar="N", help="processes on this computer (default: one per core)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler whose workers see the same files")


def executor_from(arguments: argparse.Namespace) -> AbstractContextManager[Executor | None]:
    """With one worker the work stays in this process."""
    from ..runtime.cluster import cluster_executor
    from ..runtime.executors import core_count, local_executor

    if arguments.scheduler:
        return cluster_executor(arguments.scheduler)
    workers = core_count() if arguments.workers is None else arguments.workers
    if workers < 1:
        raise InputError(f"--workers is {workers}; choose 1 or more.")
    return local_executor(workers) if workers > 1 else nullcontext()


def _parsing(declaration: Declaration) -> dict[str, Any]:
    if declaration.kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if declaration.choices:
        return {"choices": declaration.choices}

    def value(text: str) -> object:
        return None if text == "auto" and declaration.default is None else declaration.kind(text)

    value.__name__ = declaration.kind.__name__  # argparse names the type in its message.
    return {"type": value, "metavar": "N" if declaration.kind is int else "X"}


def _help(declaration: Declaration, default: object) -> str:
    limits = "{:g} to {:g}; ".format(*declaration.limits) if declaration.limits else ""
    default = default or ("auto" if declaration.default is None else declaration.default)
    return f"{declaration.help.rstrip('.')} ({limits}default: {default})"
