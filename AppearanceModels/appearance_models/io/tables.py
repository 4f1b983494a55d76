"""CSV files in which users' text stays text."""

import csv
import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from pathlib import Path

from .atomic import replacing

FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """UTF-8 that spreadsheets recognise. None and NaN are empty cells."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([_cell(value) for value in row] for row in (header, *rows))


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value
    if isinstance(value, Real) and not isinstance(value, Integral):
        return "" if math.isnan(value) else f"{float(value):.6g}"
    return value
