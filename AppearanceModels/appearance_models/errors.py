"""The two failures that users are meant to see. Anything else is a bug."""

from collections.abc import Sequence


class InputError(Exception):
    """Bad input. The message names the file or node, the cause and what to do."""


class NotFoundError(Exception):
    """The structure is not in the scan. The message gives the reason."""


def listing(source: object, problems: Sequence[str]) -> str:
    """One message for all of a source's problems."""
    return problems[0] if len(problems) == 1 else "\n  ".join([f"{source}: has {len(problems)} problems.", *problems])
