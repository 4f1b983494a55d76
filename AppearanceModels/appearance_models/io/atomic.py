"""Writing a file so that a failure leaves the earlier one intact, and no input is lost."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path with the same name as `path`; what is written there replaces `path` on success.

    What an earlier writer of `path` left, because it was killed, is removed.
    """
    prefix = f".partial-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]}-"
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        for leftover in path.parent.glob(f"{prefix}*"):
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=path.parent) as folder:
            scratch = Path(folder) / path.name
            yield scratch
            scratch.replace(path)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn the system's refusals into an `InputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Free some space or choose another place."
        ) from error


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is one of the inputs, under whatever name or link."""
    sources = set(map(_identity, inputs))
    for output in outputs:
        if (identity := _identity(output)) and identity in sources:
            raise InputError(f"{output}: is also an input, which would be lost. Choose another output.")


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = Path(os.path.realpath(path)).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
