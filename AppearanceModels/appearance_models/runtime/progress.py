"""Long work is a generator: it yields progress, returns its result, and is cancelled by closing it."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """`done` of the `total` units of the named stage are finished."""

    stage: str
    done: int = 0
    total: int = 1


Steps = Generator[Progress, None, T]


def finish(steps: Steps[T], report: Callable[[Progress], object] | None = None) -> T:
    """Run `steps` to the end and return its result."""
    with closing(steps):
        while True:
            try:
                progress = next(steps)
            except StopIteration as stop:
                return stop.value
            if report:
                report(progress)
