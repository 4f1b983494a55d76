"""Work that nobody has asked for, and that is done in the background for as long as it is of use."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from .executors import core_count
from .progress import Steps, finish

PROMPT, AHEAD, LEARNING = "prompt", "ahead", "learning"
LANES = {PROMPT: 1, AHEAD: min(max(core_count() // 3, 1), 4), LEARNING: 1}
"""How many chores may run at a time: those that the user waits for, those that look ahead, and training."""


@dataclass(frozen=True)
class Chore:
    """Two chores on one `subject` never run at once, and one that has failed is not tried again with the same `inputs`.

    `keep` takes the task's result, and drops it if it has been overtaken.
    """

    lane: str
    subject: Hashable
    inputs: object
    task: Callable[..., Steps[Any]]
    keep: Callable[[Any], object]


def do_all(wanted: Callable[[], Iterable[Chore]]) -> None:
    """In this process, the most urgent first, until none is left."""
    while chore := next(iter(wanted()), None):
        chore.keep(finish(chore.task()))
