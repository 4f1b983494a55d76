"""Doing a section's chores in workers."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial

from appearance_models.runtime.chores import LANES, Chore
from appearance_models.runtime.progress import Progress

from .JobProcess import JobProcess


class Background:
    """`onEnd` gets each finished job with what is to keep its result, and says whether it succeeded."""

    def __init__(self, onEnd: Callable[[JobProcess, Callable], bool], onProgress: Callable[[], None]) -> None:
        self._onEnd, self._onProgress = onEnd, onProgress
        self._running: dict[Hashable, tuple[Chore, JobProcess]] = {}
        self._failed: dict[Hashable, object] = {}
        self.progress: dict[str, Progress] = {}  # By lane.

    def __bool__(self) -> bool:
        return bool(self._running)

    def start(self, wanted: Iterable[Chore]) -> None:
        """The first of them for which there is room."""
        for chore in wanted:
            taken = sum(each.lane == chore.lane for each, _ in self._running.values())
            if taken < LANES[chore.lane] and chore.subject not in self._running and not self.hasFailed(chore):
                job = JobProcess(chore.task, partial(self._report, chore), partial(self._end, chore), chore.lane)
                self._running[chore.subject] = chore, job
                job.start()

    def isBusy(self, lane: str) -> bool:
        return any(chore.lane == lane for chore, _ in self._running.values())

    def hasFailed(self, chore: Chore) -> bool:
        return chore.subject in self._failed and self._failed[chore.subject] == chore.inputs

    def stop(self) -> None:
        for _, job in self._running.values():
            job.cancel()
        self._running, self._failed, self.progress = {}, {}, {}

    def _report(self, chore: Chore, progress: Progress) -> None:
        self.progress[chore.lane] = progress
        self._onProgress()

    def _end(self, chore: Chore, job: JobProcess) -> None:
        del self._running[chore.subject]
        self.progress.pop(chore.lane, None)
        self._failed[chore.subject] = chore.inputs  # Also if keeping the result meets a bug.
        if self._onEnd(job, chore.keep):
            self._failed.pop(chore.subject, None)
