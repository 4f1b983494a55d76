"""Writing a file so that a failure leaves the earlier one intact, and no input is lost."""

import errno
import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError
from .file_names import suffix_of

_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO), "Free some space or choose another place."),
    **dict.fromkeys(
        (errno.EACCES, errno.EPERM, errno.EBUSY),
        "Close it in any program that has it open, or choose a place where you may write.",
    ),
    **dict.fromkeys((errno.ENAMETOOLONG, errno.ENOENT), "Check the path, or choose a shorter one."),
    errno.EINVAL: 'Choose a name without any of <>:"?*|.',
}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give an empty, hidden file beside `path`, with its suffix in lower case, which replaces `path` on success.

    What an earlier writer of `path` left, because it was killed, is removed. `tempfile` is of no use here: it makes
    its files private, and on Windows it retries almost for ever in a folder that may not be written.
    """
    with writing_to(path):
        prefix = f".~{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:8]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        for leftover in path.parent.glob(f"{prefix}*"):
            with suppress(OSError):
                leftover.unlink()
        scratch = path.with_name(prefix + secrets.token_hex(2) + suffix_of(path))
        scratch.touch(exist_ok=False)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn the system's refusals into an `InputError` that names `path`."""
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Choose another place.")
        raise InputError(f"{path}: cannot be written ({error.strerror}). {remedy}") from error
    except UnicodeEncodeError as error:
        raise InputError(
            f"{path}: cannot be written, as the encoding {error.encoding} lacks {error.object[error.start]!a}. "
            "Use a UTF-8 locale, or another name."
        ) from error


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is one of the inputs, under whatever name or link."""
    sources = set(map(_identity, inputs))
    for output in outputs:
        if (identity := _identity(output)) and identity in sources:
            raise InputError(f"{output}: is also an input, which would be lost. Choose another output.")


def _identity(path: Path) -> tuple[int, int] | str | None:
    """Some network drives give every file the number 0. There the real path stands in."""
    try:
        real = os.path.realpath(path)
        status = Path(real).stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(real)
