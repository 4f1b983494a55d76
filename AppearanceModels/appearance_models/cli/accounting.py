"""Naming the files and rows that a command was given, and that belong to no case."""

from argparse import Namespace
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from ..errors import InputError
from .console import Summary


def run_accounted(arguments: Namespace) -> Summary:
    """Run the command. Its inputs are listed first, since it may write beside them."""
    unused: dict[str, str] = {}
    if source := getattr(arguments, "cohort", None) or getattr(arguments, "image", None):
        from ..cohort.finding import passed_over

        with suppress(InputError):  # The command meets the same, and says it in its turn.
            unused = passed_over(source, getattr(arguments, "segmentation", None))
    summary = arguments.run(arguments)
    if not unused:
        return summary
    by_reason = defaultdict(list)
    for place, reason in unused.items():
        by_reason[reason].append(place)
    lines = [f"passed over ({reason}): {', '.join(places)}." for reason, places in by_reason.items()]
    return replace(summary, data={**summary.data, "passed_over": unused}, warnings=[*lines, *summary.warnings])
