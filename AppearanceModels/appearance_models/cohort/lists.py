"""The two text files that describe a cohort: a CSV of pairs, and ``dataset.json``."""

import csv
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..imaging.limits import MAX_LIST_BYTES
from ..imaging.segmentation import Label, distinct_color, name_key

_COLUMNS = {
    "image": ("image", "images", "scan", "volume"),
    "segmentation": ("segmentation", "label", "labels", "mask"),
    "name": ("name", "case", "id", "subject"),
}


@dataclass(frozen=True)
class Entry:
    """One row of a cohort list. A missing cell is empty."""

    line: int
    image: str
    segmentation: str
    name: str


@dataclass(frozen=True)
class Dataset:
    """What a ``dataset.json`` says: the labels by value, and the name of the first channel."""

    labels: Mapping[int, Label] = field(default_factory=dict)
    modality: str = ""


def read_entries(path: Path) -> list[Entry]:
    """The rows below the header, which is the first row that names the most known columns. Blank rows are skipped."""
    text = _read_text(path)
    try:
        readings = [_rows(text, delimiter) for delimiter in ",;\t"]
    except csv.Error as error:
        raise InputError(f"{path}: is no CSV file ({error}). Save it again as CSV UTF-8.") from error
    headers = [(columns, rows, line) for rows in readings for line, row in rows.items() if (columns := _columns(row))]
    if not headers:
        raise InputError(f"{path}: has no header row. Start it with a row that names the columns: image,segmentation.")
    columns, rows, start = max(headers, key=lambda header: len(header[0]))
    entries = [_entry(line, row, columns) for line, row in rows.items() if line > start and not _columns(row)]
    return [entry for entry in entries if entry.image or entry.segmentation]


def read_dataset(path: Path) -> Dataset:
    """A ``dataset.json``, with labels as ``{"liver": 1}`` (nnU-Net) or ``{"1": "liver"}`` (Decathlon)."""
    if not path.is_file():
        return Dataset()
    try:
        described = json.loads(_read_text(path))
        pairs, channels = described.get("labels", {}).items(), described.get("channel_names", described.get("modality"))
        singles = [(key, item[0] if isinstance(item, list) and len(item) == 1 else item) for key, item in pairs]
        named = [
            (int(key), item) if isinstance(item, str) and key.isdigit() else (int(item), key)
            for key, item in singles
            if not isinstance(item, list)  # nnU-Net's regions are unions of labels.
        ]
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(
            f'{path}: is not understood ({error}). Give the labels as {{"labels": {{"liver": 1}}}}.'
        ) from error
    modality = channels.get("0") if isinstance(channels, dict) else channels
    return Dataset(labels_named({value: name for value, name in named if 0 < value < 2**31}), str(modality or ""))


def labels_named(names: Mapping[int, str]) -> dict[int, Label]:
    return {value: Label(name.strip() or str(value), value, distinct_color(value)) for value, name in names.items()}


def _rows(text: str, delimiter: str) -> dict[int, list[str]]:
    """The cells by line number."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return {reader.line_num: [cell.strip() for cell in row] for row in reader}  # noqa: B035


def _columns(row: list[str]) -> dict[str, int]:
    """Where each known column is, if this row is a header."""
    keys = [name_key(cell) for cell in row]
    found = {role: keys.index(name) for role, names in _COLUMNS.items() for name in reversed(names) if name in keys}
    return found if "image" in found else {}


def _entry(line: int, row: list[str], columns: dict[str, int]) -> Entry:
    cells = {role: row[column] for role, column in columns.items() if column < len(row)}
    return Entry(line, **{role: cells.get(role, "") for role in _COLUMNS})


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise InputError(f"{path}: is larger than the limit of {MAX_LIST_BYTES >> 20} MiB. Choose a cohort's list.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text. Save it again as UTF-8 (in a spreadsheet: CSV UTF-8).") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
