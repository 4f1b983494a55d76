"""The ``appearance-models`` command.

Each command is a module with ``add_arguments(parser)`` and ``run(arguments) -> Summary``. A module imports the logic
inside `run`, so that help comes at once.
"""

import argparse
import importlib
import signal
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor

from ..errors import InputError, NotFoundError
from ..runtime.executors import use_one_blas_thread
from .accounting import run_accounted
from .console import BAD_INPUT, FAILED, INTERRUPTED, NOT_FOUND, Summary, show

COMMANDS = {
    "demo": "run the whole job on generated sample scans",
    "train": "train parts, geometry and appearance models on a cohort",
    "segment": "segment a scan, or every scan in a folder",
    "locate": "find a model's parts in a scan",
    "evaluate": "measure Dice and surface distances against reference labels",
    "build-prior": "learn what a structure's boundary looks like from a cohort",
    "tune": "find the J and beta at which a prior finds boundaries best",
    "export": "write a prior's surface, tables and figures, and a page with them all",
    "inspect": "say what is wrong with a segmentation, and the Dice to expect of it",
    "audit": "judge a cohort's segmentations by each other, with no model",
    "refine": "mend what is wrong with a segmentation",
    "info": "describe a model file",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    use_one_blas_thread()
    argv = sys.argv[1:] if argv is None else argv
    arguments = build_parser(argv[:1]).parse_args(argv)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # Being stopped cleans up as Ctrl-C does.
    try:
        summary = _outcome(arguments)
    finally:
        signal.signal(signal.SIGTERM, before)
    show(summary, arguments.json)
    return summary.status


def build_parser(commands: Sequence[str]) -> argparse.ArgumentParser:
    """A parser that lists every command, and knows the options of those named."""
    parser = argparse.ArgumentParser(
        prog="appearance-models",
        description="Learn a structure from a few labelled scans, then find it, segment it and check its boundary.",
        epilog="Exit status: 0 done, 2 bad input, 3 structure not found. A research tool, not a medical device.",
    )
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = choices.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if name in commands:
            module = importlib.import_module(f".{name.replace('-', '_')}", __package__)
            module.add_arguments(command)
            command.add_argument("--json", action="store_true", help="print only a JSON summary")
            command.set_defaults(run=module.run)
    return parser


def _outcome(arguments: argparse.Namespace) -> Summary:
    try:
        return run_accounted(arguments)
    except InputError as error:
        return _failure(str(error), BAD_INPUT)
    except NotFoundError as error:
        return Summary({"found": False, "reason": str(error)}, warnings=(f"not found: {error}",), status=NOT_FOUND)
    except OSError as error:
        return _failure(f"{error}. Check the path and its permissions.", BAD_INPUT)
    except UnicodeEncodeError as error:
        return _failure(f"{error.object}: cannot be named in {error.encoding}. Use a UTF-8 locale.", BAD_INPUT)
    except KeyboardInterrupt:
        return _failure("interrupted. Finished files are kept.", INTERRUPTED)
    except (MemoryError, BrokenExecutor):
        return _failure("memory ran out, or a worker was killed. Try again with fewer --workers.", FAILED)


def _failure(message: str, status: int) -> Summary:
    return Summary({"error": message}, warnings=(f"error: {message}",), status=status)
