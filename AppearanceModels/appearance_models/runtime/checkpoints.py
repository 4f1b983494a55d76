"""Finished stages of long work, kept on disk so that an interrupted run resumes."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from ..formats.archive import Format
from .progress import Steps

T = TypeVar("T")


@dataclass(frozen=True)
class Checkpoints:
    """Without a folder nothing is kept. `key` stands for the inputs, so that a stale stage is never used."""

    folder: Path | None
    key: str

    @classmethod
    def of(cls, folder: Path | None, inputs: str) -> "Checkpoints":
        return cls(folder, hashlib.sha256(inputs.encode()).hexdigest())

    def run(self, stage: str, kind: type[T], steps: Steps[T]) -> Steps[T]:
        """The kept result of a stage, or else that of `steps`, which is then kept."""
        if self.folder is None:
            return (yield from steps)
        path, form = self.folder / f"{stage}.checkpoint", Format(f"checkpoint {self.key}", 1, kind)
        with suppress(InputError):
            return form.load(path)
        result = yield from steps
        form.save(result, path)
        return result


def clear_checkpoints(folder: Path) -> None:
    """Remove the kept stages, and the folder unless something else is in it."""
    for path in folder.glob("*.checkpoint"):
        path.unlink()
    with suppress(OSError):
        folder.rmdir()
