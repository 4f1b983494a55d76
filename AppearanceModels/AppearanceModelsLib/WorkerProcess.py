"""A PythonSlicer that does one job after another, and keeps the last model and scan in between."""

import shutil
from collections.abc import Callable
from typing import ClassVar

import qt

from appearance_models.imaging.volume import Scan
from appearance_models.inspection.prior import Prior
from appearance_models.runtime import worker
from appearance_models.segmentation.model import AppearanceModel

_IDLE_MILLISECONDS = 15 * 60 * 1000


class WorkerProcess:
    """`onOutput` and `onExit` belong to its present job. `errors` is what it has written to its standard error."""

    idle: ClassVar[list["WorkerProcess"]] = []
    alive: ClassVar[list["WorkerProcess"]] = []  # One that is told to end needs a moment, and must not be collected.

    def __init__(self) -> None:
        self.shelf = worker.Shelf((AppearanceModel, Prior, Scan))
        self.lane, self.errors, self.isEnding = "", "", False
        self.onOutput: Callable[[bytes], None] | None = None
        self.onExit: Callable[[], None] | None = None
        self.process, self._timer = qt.QProcess(), qt.QTimer()
        self.process.setWorkingDirectory(str(worker.WORKING_FOLDER))
        self.process.connect("readyReadStandardOutput()", self._read)
        self.process.connect("finished(int,QProcess::ExitStatus)", self._finish)
        self.process.connect("errorOccurred(QProcess::ProcessError)", self._onError)
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self.end)

    @classmethod
    def take(cls, lane: str) -> "WorkerProcess":
        """An idle one, best the last that did such work, or else a new one."""
        taken = max(reversed(cls.idle), key=lambda each: each.lane == lane, default=None) or cls()
        taken._wake()
        taken.lane, taken.errors = lane, ""
        return taken

    @classmethod
    def endIdle(cls) -> None:
        for each in list(cls.idle):
            each.end()

    @classmethod
    def awaitEnding(cls) -> None:
        """Wait until every process that was told to end is gone."""
        for each in list(cls.alive):
            if each.isEnding:
                each.process.waitForFinished(5000)

    def send(self, line: str) -> None:
        if self not in self.alive:
            self.alive.append(self)
            self.process.start(shutil.which("PythonSlicer") or "PythonSlicer", list(worker.ARGUMENTS))
        if not self.isEnding:
            self.process.write(qt.QByteArray(line.encode()))

    def rest(self) -> None:
        self.onOutput = self.onExit = None
        self.process.readAllStandardError()
        self.idle.append(self)
        self._timer.start(_IDLE_MILLISECONDS)

    def end(self) -> None:
        self._wake()
        self.isEnding = True
        self.process.closeWriteChannel()

    def _wake(self) -> None:
        self._timer.stop()
        if self in self.idle:
            self.idle.remove(self)

    def _read(self) -> None:
        output = self.process.readAllStandardOutput().data()
        if self.onOutput:
            self.onOutput(output)

    def _onError(self, error: int) -> None:
        if error == qt.QProcess.FailedToStart:  # Then `finished` never comes.
            self.errors = self.process.errorString()
            self._finish()

    def _finish(self) -> None:
        self._wake()
        self.isEnding = True
        self.errors += self.process.readAllStandardError().data().decode(errors="replace")
        qt.QTimer.singleShot(0, self._release)  # Not while the process is still sending its signal.
        if self.onExit:
            self.onExit()

    def _release(self) -> None:
        self.alive.remove(self)
        self.process.deleteLater()
