"""The archive that holds every format: a zip of ``.npy`` arrays and a JSON manifest."""

import json
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import numpy as np

from ..errors import InputError
from ..io.atomic import replacing
from .packing import packed, unpacked
from .schema import Schema, SchemaError, Transfer

T = TypeVar("T")

Upgrade = Callable[[Any, Callable[[str], np.ndarray]], None]
"""Changes a manifest's content, in place, into that of the next version. It is given a reader of arrays."""

MAX_BYTES, _MOST_PACKING = 2 << 30, 10  # A file may unpack to that size, or to so many times its own.
_MANIFEST = "manifest.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),  # From the zip.
    *(SyntaxError, tokenize.TokenError),  # From an array's header.
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),  # From the manifest.
)


@dataclass(frozen=True)
class Format(Generic[T]):
    """One kind of file: its name, the schema of its newest version, and the `upgrades` from version 1 to that."""

    name: str
    schema: Schema
    upgrades: tuple[Upgrade, ...] = ()

    @property
    def version(self) -> int:
        return len(self.upgrades) + 1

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
        """Equal values give equal bytes. One that could not be read again raises `SchemaError`."""

        def put(place: str, array: np.ndarray) -> tuple[np.ndarray, str]:
            name, (stored, how) = f"{place}.npy", packed(array)
            packing.update({name: how} if how else {})
            entry = zipfile.ZipInfo(name) if stored.dtype.kind == "f" else name  # Floats would hardly compress.
            with archive.open(entry, "w", force_zip64=array.nbytes > 1 << 30) as member:
                np.lib.format.write_array(member, stored, version=(1, 0), allow_pickle=False)
            return array, name

        packing: dict[str, Any] = {}
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
            content = self.schema.convert(value, "content", {}, Transfer(True, put))
            manifest = {"format": self.name, "version": self.version, "content": content, "packed": packing}
            archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1), zipfile.ZIP_DEFLATED)

    def read(self, file: IO[bytes], source: str) -> T:
        """`source` names the file in messages."""
        try:
            with zipfile.ZipFile(file) as archive:
                return self._content(archive)
        except InputError as error:
            raise InputError(f"{source}: {error}") from error
        except SchemaError as error:
            raise InputError(f"{source}: is damaged at {error}. Get a new copy.") from error
        except _DAMAGE as error:
            raise InputError(f"{source}: is damaged, or is no {self.name} file. Get a new copy.") from error

    def _content(self, archive: zipfile.ZipFile) -> T:
        manifest, unread = _manifest(archive), {member.filename: member for member in archive.infolist()}
        if manifest["format"] != self.name:
            raise InputError(f"is of the kind {manifest['format']!r}. Choose a file of the kind {self.name!r}.")
        if manifest["version"] > self.version:
            raise InputError(f"has the newer format version {manifest['version']}. Update AppearanceModels.")

        def get(name: str) -> np.ndarray:
            array = _read_array(archive, unread.pop(name))  # Only once, so that the size limit holds for memory too.
            return unpacked(array, how) if (how := manifest.get("packed", {}).get(name)) else array

        for upgrade in self.upgrades[manifest["version"] - 1 :]:
            upgrade(manifest["content"], get)
        return self.schema.convert(
            manifest["content"], "content", {}, Transfer(False, lambda _, name: (each := get(name), each))
        )


def format_name(path: Path) -> str | None:
    """The name of the format that a file claims, if it is readable and claims one."""
    try:
        with zipfile.ZipFile(path) as archive:
            return str(_manifest(archive)["format"])
    except (InputError, *_DAMAGE):
        return None


def _manifest(archive: zipfile.ZipFile) -> Any:
    members = archive.infolist()
    own_size = archive.fp.seek(0, os.SEEK_END) if archive.fp else 0
    if sum(member.file_size for member in members) > max(MAX_BYTES, _MOST_PACKING * own_size):
        raise InputError(f"unpacks to more than the limit of {MAX_BYTES >> 30} GiB. Get a new copy.")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("unknown compression")
    return json.loads(archive.read(_MANIFEST))


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> np.ndarray:
    """The header is held against the member's size first, so that it cannot ask for a large allocation."""
    with archive.open(entry) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize != entry.file_size - member.tell():
            raise ValueError("the array does not match its header")
    with archive.open(entry) as member:
        return np.lib.format.read_array(member, allow_pickle=False)
