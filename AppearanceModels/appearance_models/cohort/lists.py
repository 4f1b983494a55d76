"""A cohort's list: a CSV with a row for each case."""

import csv
import io
import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..imaging.limits import MAX_LIST_BYTES
from ..imaging.segmentation import name_key
from ..io.file_names import MESHES, VOLUMES

_COLUMNS = {
    "image": ("image", "images", "scan", "volume", "channel"),
    "segmentation": ("segmentation", "label", "labels", "mask"),
    "name": ("name", "case", "id", "subject"),
}
_FILES = (*VOLUMES, *MESHES, ".dcm")


@dataclass(frozen=True)
class Entry:
    """One row of a cohort list. A missing cell is empty. `further` are the channels after the first."""

    line: int
    image: str
    segmentation: str
    name: str
    further: tuple[str, ...] = ()

    @property
    def is_case(self) -> bool:
        return bool(self.image or self.segmentation or self.name or self.further)


def read_entries(path: Path) -> list[Entry]:
    """The rows below the header, but for blank ones and copies of the header.

    The header is the first row that names the most known columns, of those above the first file's name.
    """
    text = read_text(path)
    try:
        readings = [_rows(text, delimiter) for delimiter in ",;\t|"]
    except csv.Error as error:
        raise InputError(f"{path}: is no CSV file ({error}). Save it again as CSV UTF-8.") from error
    headers = [(columns, rows, line) for rows in readings for line, columns in _headers(rows).items()]
    if not headers:
        raise InputError(f"{path}: has no header row. Start it with a row that names the columns: image,segmentation.")
    columns, rows, start = max(headers, key=lambda header: sum(map(len, header[0].values())))
    below = {line: row for line, row in rows.items() if line > start and any(row) and _keys(row) != _keys(rows[start])}
    return [_entry(line, row, columns) for line, row in below.items()]


def listed(path: Path, cell: str) -> Path:
    """The file that a cell of the list at `path` names. macOS writes accents in another form than others do."""
    forms = [cell, *(unicodedata.normalize(form, cell) for form in ("NFC", "NFD"))]
    files = [path.parent / each.replace("\\", "/") for each in forms]
    return next(filter(os.path.exists, files), files[0])


def _rows(text: str, delimiter: str) -> dict[int, list[str]]:
    """The cells by line number."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return {reader.line_num: [cell.strip() for cell in row] for row in reader}  # noqa: B035


def _headers(rows: dict[int, list[str]]) -> dict[int, dict[str, list[int]]]:
    """The columns that each row would give as the header."""
    found: dict[int, dict[str, list[int]]] = {}
    for line, row in rows.items():
        if found and any(cell.lower().endswith(_FILES) for cell in row):
            break
        if (columns := _columns(row))["image"]:
            found[line] = columns
    return found


def _columns(row: list[str]) -> dict[str, list[int]]:
    """Where each known column is. Several of images are channels, in the order of their numbers, as in ``image 2``."""
    keys = _keys(row)
    columns = {role: [keys.index(name) for name in names if name in keys][:1] for role, names in _COLUMNS.items()}
    for name in _COLUMNS["image"]:
        matches = {index: re.fullmatch(f"{name}[ -]?([0-9]{{0,4}})", key) for index, key in enumerate(keys)}
        if numbered := sorted((int(match[1] or -1), index) for index, match in matches.items() if match):
            return columns | {"image": [index for _, index in numbered]}
    return columns


def _keys(row: list[str]) -> list[str]:
    """Also without the byte-order mark that joining two lists leaves in the middle."""
    return [name_key(cell.lstrip("\ufeff")) for cell in row]


def _entry(line: int, row: list[str], columns: dict[str, list[int]]) -> Entry:
    cells = {role: [row[each] if each < len(row) else "" for each in own] or [""] for role, own in columns.items()}
    image, *further = cells["image"]
    return Entry(line, image, cells["segmentation"][0], cells["name"][0], tuple(filter(None, further)))


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise InputError(f"{path}: is larger than the limit of {MAX_LIST_BYTES >> 20} MiB. Choose a cohort's list.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text. Save it again as UTF-8 (in a spreadsheet: CSV UTF-8).") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
