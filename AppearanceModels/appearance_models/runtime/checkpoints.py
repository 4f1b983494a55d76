"""Finished stages of long work, kept on disk so that an interrupted run resumes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError
from .progress import Steps

T = TypeVar("T")


@dataclass(frozen=True)
class Checkpoints:
    """`format_of` takes a stage and a digest of its inputs, and gives a file format that opens no other's files."""

    folder: Path
    format_of: Callable[[str, str], Any]

    def run(self, stage: str, inputs: str, steps: Steps[T]) -> Steps[T]:
        """The kept result of a stage, or else that of `steps`, which is then kept."""
        path, form = self.folder / f"{stage}.checkpoint", self.format_of(stage, inputs)
        with suppress(InputError):
            return form.load(path)
        result = yield from steps
        form.save(result, path)
        return result

    def clear(self) -> None:
        """Remove the kept stages, and the folder unless something else is in it."""
        for path in self.folder.glob("*.checkpoint"):
            path.unlink()
        with suppress(OSError):
            self.folder.rmdir()
