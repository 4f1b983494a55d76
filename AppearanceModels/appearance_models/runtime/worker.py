"""Long work in a process of its own, which has the package but no scene, and does one job after another.

The caller starts Python with `ARGUMENTS` in `WORKING_FOLDER`, and writes each `WorkerJob`'s `greeting` to the process's
standard input. Progress comes back on standard output, and the outcome in the job's folder. Closing standard input
cancels the job and ends the process. That also happens when the caller dies, and it reaches through launchers such as
PythonSlicer, whose child would survive a kill.
"""

import _thread
import inspect
import json
import multiprocessing
import os
import pickle
import queue
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

from ..errors import InputError, NotFoundError
from .executors import local_executor, use_one_blas_thread
from .progress import Progress, Steps, finish

T = TypeVar("T")

ARGUMENTS = ("-m", "appearance_models.runtime.worker")
WORKING_FOLDER = Path(__file__).resolve().parents[2]

_TASK, _SHELVED, _OUTCOME = "task.pickle", "shelved.pickle", "outcome.pickle"
_PROGRESS, _DONE = b"progress ", b"job done"
_GRACE = 2.0  # Seconds for a cancelled task to remove its partial files.


class WorkerError(Exception):
    """The process ended without an outcome: it met a bug, ran out of memory or was killed."""


@dataclass
class Shelf:
    """What one process keeps between jobs: the last value of each of the `kinds`, with all that it has worked out.

    A task that holds that very value again only names it. Values of these kinds must never change.
    """

    kinds: Collection[type] = ()
    held: dict[str, object] = field(default_factory=dict)


class WorkerJob(Generic[T]):
    """The caller's side of one task: a `functools.partial` of a `Steps` generator function, which can be pickled.

    If the function has a parameter named `executor` that the task leaves open, it is given a local one.
    """

    def __init__(self, task: Callable[..., Steps[T]], shelf: Shelf | None = None) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="AppearanceModels-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)
        self.done, self._unread = False, b""
        try:
            _pack(task, self.folder, shelf or Shelf())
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
        self.done |= _DONE in lines
        return [Progress(*json.loads(line.removeprefix(_PROGRESS))) for line in lines if line.startswith(_PROGRESS)]

    def result(self) -> T:
        """Once it is `done` or its process has ended: the result, or the task's `InputError` or `NotFoundError`."""
        if not (self.folder / _OUTCOME).exists():
            raise WorkerError
        outcome = _load(self.folder / _OUTCOME)
        if isinstance(outcome, InputError | NotFoundError):
            raise outcome
        return outcome

    def close(self) -> None:
        self._temporary.cleanup()


def main() -> None:
    use_one_blas_thread()
    waiting, shelved = queue.SimpleQueue[Path | None](), dict[str, object]()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_listen, args=(_private_input(), waiting), daemon=True).start()
    folder = None
    with suppress(KeyboardInterrupt, BrokenPipeError):
        for folder in iter(waiting.get, None):
            _dump(_outcome(_unpack(folder, shelved)), folder / "partial")
            (folder / "partial").replace(folder / _OUTCOME)
            os.write(1, b"\n" + _DONE + b"\n")
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The interrupt that came with the end must not fall later.
    _remove(folder)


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


def _listen(lifeline: IO[bytes], waiting: queue.SimpleQueue[Path | None]) -> None:
    folder = None
    for line in lifeline:
        waiting.put(folder := Path(json.loads(line)))
    _thread.interrupt_main()
    waiting.put(None)
    for child in multiprocessing.active_children():  # This also wakes the main thread, if it waits for one.
        child.kill()
    time.sleep(_GRACE)
    _remove(folder)
    os._exit(1)


def _remove(folder: Path | None) -> None:
    if folder:
        shutil.rmtree(folder, ignore_errors=True)


def _pack(task: object, folder: Path, shelf: Shelf) -> None:
    used: dict[str, object] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            kind = type(value).__name__
            return kind if type(value) in shelf.kinds and used.setdefault(kind, value) is value else None

    with (folder / _TASK).open("wb") as file:
        Packer(file, pickle.HIGHEST_PROTOCOL).dump(task)
    _dump({kind: value for kind, value in used.items() if shelf.held.get(kind) is not value}, folder / _SHELVED)
    shelf.held |= used


def _unpack(folder: Path, shelved: dict[str, object]) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, kind: str) -> object:
            return shelved[kind]

    shelved |= _load(folder / _SHELVED)
    with (folder / _TASK).open("rb") as file:
        return Unpacker(file).load()


def _dump(value: object, path: Path) -> None:
    with path.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def _load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


if __name__ == "__main__":
    main()
