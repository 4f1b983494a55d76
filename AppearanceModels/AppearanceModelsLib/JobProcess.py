"""A task that runs in PythonSlicer while the window stays alive."""

from collections.abc import Callable
from typing import Any, ClassVar

from appearance_models.errors import InputError
from appearance_models.runtime.chores import PROMPT
from appearance_models.runtime.progress import Progress, Steps
from appearance_models.runtime.worker import WorkerJob

from .WorkerProcess import WorkerProcess


class JobProcess:
    """`onEnd` is called once, with this object, unless the job is cancelled. It may ask for `job.result()`."""

    alive: ClassVar[list["JobProcess"]] = []

    def __init__(
        self,
        task: Callable[..., Steps[Any]],
        onProgress: Callable[[Progress], None],
        onEnd: Callable[["JobProcess"], None],
        lane: str = PROMPT,
    ) -> None:
        self.worker = WorkerProcess.take(lane)
        try:
            self.job = WorkerJob(task, self.worker.shelf)
        except InputError:
            self.worker.end()
            raise
        self._onProgress, self._onEnd, self._cancelled = onProgress, onEnd, False

    def start(self) -> None:
        self.alive.append(self)
        self.worker.onOutput, self.worker.onExit = self._read, self._finish
        self.worker.send(self.job.greeting)

    def cancel(self) -> None:
        """The worker ends with its job."""
        self._cancelled = True
        self.worker.end()

    def _read(self, output: bytes) -> None:
        reports = self.job.progress(output)
        if self._cancelled:
            return
        if self.job.done:
            self.worker.rest()
            self._finish()
        elif reports:
            self._onProgress(reports[-1])

    def _finish(self) -> None:
        self.alive.remove(self)
        try:
            if not self._cancelled:
                self._onEnd(self)
        finally:
            self.job.close()
