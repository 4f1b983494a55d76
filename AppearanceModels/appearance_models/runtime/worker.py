"""Long work in a process of its own, which has the package but no scene.

The caller makes a `WorkerJob`, starts Python with `ARGUMENTS` in `WORKING_FOLDER`, and writes its `greeting` to the
process's standard input. Progress comes back on standard output, and the outcome in the job's folder. Closing standard
input cancels. That also happens when the caller dies, and it reaches through launchers such as PythonSlicer, whose
child would survive a kill.
"""

import _thread
import inspect
import json
import multiprocessing
import os
import pickle
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

from ..errors import InputError, NotFoundError
from .executors import local_executor
from .progress import Progress, Steps, finish

T = TypeVar("T")

ARGUMENTS = ("-m", "appearance_models.runtime.worker")
WORKING_FOLDER = Path(__file__).resolve().parents[2]

_TASK, _OUTCOME = "task.pickle", "outcome.pickle"
_PROGRESS = b"progress "
_GRACE = 2.0  # Seconds for a cancelled task to remove its partial files.


class WorkerError(Exception):
    """The process ended without an outcome: it met a bug, ran out of memory or was killed."""


class WorkerJob(Generic[T]):
    """The caller's side of one task: a `functools.partial` of a `Steps` generator function, which can be pickled.

    If the function has a parameter named `executor` that the task leaves open, it is given a local one.
    """

    def __init__(self, task: Callable[..., Steps[T]]) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="AppearanceModels-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)
        self._unread = b""
        try:
            _dump(task, self.folder / _TASK)
        except OSError as error:
            self.close()
            raise InputError(f"{self.folder.parent}: cannot be written ({error.strerror}). Free some space.") from error

    @property
    def greeting(self) -> str:
        """One line of ASCII, whatever the characters of the folder's path."""
        return json.dumps(str(self.folder)) + "\n"

    def progress(self, output: bytes) -> list[Progress]:
        """What the next piece of the process's standard output reports."""
        *lines, self._unread = (self._unread + output).split(b"\n")
        return [Progress(*json.loads(line.removeprefix(_PROGRESS))) for line in lines if line.startswith(_PROGRESS)]

    def result(self) -> T:
        """Once the process has ended: the task's result, or its `InputError` or `NotFoundError` raised again."""
        if not (self.folder / _OUTCOME).exists():
            raise WorkerError
        outcome = _load(self.folder / _OUTCOME)
        if isinstance(outcome, InputError | NotFoundError):
            raise outcome
        return outcome

    def close(self) -> None:
        self._temporary.cleanup()


def main() -> None:
    lifeline = _private_input()
    folder = Path(json.loads(lifeline.readline()))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_stop_when_closed, args=(lifeline, folder), daemon=True).start()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _dump(_outcome(_load(folder / _TASK)), folder / "partial")
        (folder / "partial").replace(folder / _OUTCOME)
        return
    shutil.rmtree(folder, ignore_errors=True)


def _outcome(task: Callable[..., Steps[Any]]) -> Any:
    wants_executor = "executor" in inspect.signature(task).parameters.keys() - getattr(task, "keywords", {}).keys()
    try:
        if not wants_executor:
            return finish(task(), _report)
        with local_executor() as executor:
            return finish(task(executor=executor), _report)
    except (InputError, NotFoundError) as error:
        return error


def _report(progress: Progress) -> None:
    os.write(1, b"\n" + _PROGRESS + json.dumps(astuple(progress), default=int).encode() + b"\n")


def _private_input() -> IO[bytes]:
    """Standard input, moved out of others' reach: on Windows a pending read of it blocks every library that loads."""
    private = os.fdopen(os.dup(0), "rb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return private


def _stop_when_closed(lifeline: IO[bytes], folder: Path) -> None:
    lifeline.read()
    _thread.interrupt_main()
    for child in multiprocessing.active_children():  # This also wakes the main thread, if it waits for one.
        child.kill()
    time.sleep(_GRACE)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def _dump(value: object, path: Path) -> None:
    with path.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def _load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


if __name__ == "__main__":
    main()
