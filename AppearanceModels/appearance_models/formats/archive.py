"""Frozen dataclasses as a zip of ``.npy`` arrays and a JSON manifest.

The dataclasses' type hints are the schema: a file can only ever fill in the classes that its reader asked for. Fields
may be bool, int, float, str, arrays, other dataclasses, ``X | None``, tuples and ``dict[str, X]``.
"""

import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import IO, Any, Generic, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from ..errors import InputError
from ..io.atomic import replacing

T = TypeVar("T")

MAX_BYTES = 2 << 30
_MANIFEST = "manifest.json"
_MAX_MANIFEST_BYTES = 64 << 20
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),  # From the zip.
    *(SyntaxError, tokenize.TokenError),  # From an array's header.
    *(ArithmeticError, LookupError, TypeError, ValueError),  # From the manifest, and the dataclasses' own checks.
)


@dataclass(frozen=True)
class Format(Generic[T]):
    """One kind of file: its name in the manifest, its newest version and the dataclass that it holds."""

    name: str
    version: int
    root: type[T]

    def save(self, value: T, path: Path) -> None:
        with replacing(path) as scratch, scratch.open("wb") as file:
            self.write(value, file)

    def load(self, path: Path) -> T:
        try:
            with path.open("rb") as file:
                return self.read(file, str(path))
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error

    def write(self, value: T, file: IO[bytes]) -> None:
        """Equal values give equal bytes."""
        with zipfile.ZipFile(file, "w") as archive:
            manifest = {"format": self.name, "version": self.version, "content": _encode(value, "arrays", archive)}
            archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))

    def read(self, file: IO[bytes], source: str) -> T:
        """`source` names the file in messages."""
        try:
            with zipfile.ZipFile(file) as archive:
                return self._content(archive)
        except InputError as error:
            raise InputError(f"{source}: {error}") from error
        except _DAMAGE as error:
            raise InputError(f"{source}: is damaged, or is no {self.name} file. Get a new copy.") from error

    def _content(self, archive: zipfile.ZipFile) -> T:
        manifest = _manifest(archive)
        if manifest["format"] != self.name:
            raise InputError(f"is of the kind {manifest['format']!r}. Choose a file of the kind {self.name!r}.")
        if manifest["version"] > self.version:
            raise InputError(f"has the newer format version {manifest['version']}. Update AppearanceModels.")
        unread = {member.filename: member for member in archive.infolist()}
        # An array can be named only once, so that the size limit holds for memory too.
        return _decode(manifest["content"], self.root, lambda name: _read_array(archive, unread.pop(name)))


def format_name(path: Path) -> str | None:
    """The name of the format that a file claims, if it is readable and claims one."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _checked(_manifest(archive)["format"], str)
    except (InputError, *_DAMAGE):
        return None


def _manifest(archive: zipfile.ZipFile) -> Any:
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise InputError(f"unpacks to more than the limit of {MAX_BYTES >> 30} GiB. Get a new copy.")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("unknown compression")
    with archive.open(_MANIFEST) as member:
        return json.loads(member.read(_MAX_MANIFEST_BYTES))


def _encode(value: Any, place: str, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, np.ndarray):
        with archive.open(zipfile.ZipInfo(f"{place}.npy"), "w") as member:
            np.lib.format.write_array(member, value, version=(1, 0), allow_pickle=False)
        return f"{place}.npy"
    if is_dataclass(value):
        return {
            each.name: _encode(getattr(value, each.name), f"{place}/{each.name}", archive) for each in fields(value)
        }
    if isinstance(value, dict):
        return {key: _encode(item, f"{place}/{index}", archive) for index, (key, item) in enumerate(value.items())}
    if isinstance(value, tuple):
        return [_encode(item, f"{place}/{index}", archive) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _decode(data: Any, hint: Any, array: Callable[[str], np.ndarray]) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        (kind,) = set(arguments) - {NoneType}
        return None if data is None else _decode(data, kind, array)
    if origin is tuple:
        kinds = arguments[:1] * len(_checked(data, list)) if arguments[-1] is ... else arguments
        return tuple(_decode(item, kind, array) for item, kind in zip(data, kinds, strict=True))
    if origin is dict:
        return {key: _decode(item, arguments[1], array) for key, item in _checked(data, dict).items()}
    if np.ndarray in (hint, origin):
        return array(_checked(data, str))
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint)
        return hint(**{each.name: _decode(data[each.name], hints[each.name], array) for each in fields(hint)})
    return _checked(float(data) if hint is float and type(data) is int else data, hint)


def _checked(data: Any, kind: type) -> Any:
    if type(data) is not kind:
        raise TypeError(f"expected {kind.__name__}")
    return data


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> np.ndarray:
    """The header is held against the member's size first, so that it cannot ask for a large allocation."""
    with archive.open(entry) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize != entry.file_size - member.tell():
            raise ValueError("the array does not match its header")
    with archive.open(entry) as member:
        return np.lib.format.read_array(member, allow_pickle=False)
