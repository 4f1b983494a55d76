"""A task that runs in PythonSlicer while the window stays alive."""

import shutil
from collections.abc import Callable
from typing import Any, ClassVar

import qt

from appearance_models.runtime import worker
from appearance_models.runtime.progress import Progress, Steps


class JobProcess:
    """`onEnd` is called once, with this object, unless the job is cancelled. It may ask for `job.result()`."""

    alive: ClassVar[list["JobProcess"]] = []  # A cancelled process needs a moment, and must not be collected before.

    def __init__(
        self,
        task: Callable[..., Steps[Any]],
        onProgress: Callable[[Progress], None],
        onEnd: Callable[["JobProcess"], None],
    ) -> None:
        self.job = worker.WorkerJob(task)
        self.errors = ""
        self._onProgress, self._onEnd = onProgress, onEnd
        self._cancelled = False
        self.process = qt.QProcess()
        self.process.setWorkingDirectory(str(worker.WORKING_FOLDER))
        self.process.connect("started()", self._greet)
        self.process.connect("readyReadStandardOutput()", self._readProgress)
        self.process.connect("finished(int,QProcess::ExitStatus)", self._finish)
        self.process.connect("errorOccurred(QProcess::ProcessError)", self._onError)

    def start(self) -> None:
        self.alive.append(self)
        self.process.start(shutil.which("PythonSlicer") or "PythonSlicer", list(worker.ARGUMENTS))

    def cancel(self) -> None:
        self._cancelled = True
        self.process.closeWriteChannel()

    @classmethod
    def awaitCancelled(cls) -> None:
        """Wait until the process of every cancelled job is gone."""
        for each in list(cls.alive):
            if each._cancelled:
                each.process.waitForFinished(5000)

    def _greet(self) -> None:
        if not self._cancelled:
            self.process.write(qt.QByteArray(self.job.greeting.encode()))

    def _readProgress(self) -> None:
        reports = self.job.progress(self.process.readAllStandardOutput().data())
        if reports and not self._cancelled:
            self._onProgress(reports[-1])

    def _onError(self, error: int) -> None:
        if error == qt.QProcess.FailedToStart:  # Then `finished` never comes.
            self.errors = self.process.errorString()
            self._finish()

    def _finish(self) -> None:
        self.errors += self.process.readAllStandardError().data().decode(errors="replace")
        try:
            if not self._cancelled:
                self._onEnd(self)
        finally:
            self.job.close()
            qt.QTimer.singleShot(0, self._release)  # Not while the process is still sending its signal.

    def _release(self) -> None:
        self.alive.remove(self)
        self.process.deleteLater()
