"""What every benchmark reports, and how it is timed."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path

KEPT = Path(__file__).parents[2] / "build" / "benchmarks"


@dataclass(frozen=True)
class Row:
    """One line of the table. `quality` describes our result beside the peer's."""

    work: str
    seconds: float | None = None
    peer: str = ""
    peer_seconds: float | None = None
    quality: str = ""


def timed(function, repeats=1):
    """The last result of `function` and the median of its wall times in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, statistics.median(times)
