"""The table of decisions. People open it in spreadsheets, so whatever they add to it stays."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..cohort.lists import read_text
from ..errors import InputError
from ..io.tables import FORMULA_STARTS, write_csv

ACCEPTED, REJECTED, SKIPPED = "accepted", "rejected", "skipped"
_COLUMNS = ("case", "decision", "note", "corrected", "time", "proposal_dice", "learnt_from")


@dataclass(frozen=True)
class Decision:
    """One row. `proposal_dice` is the Dice between what was accepted and the proposal that the user started from,
    which came from a model of `learnt_from` cases.
    """

    case: str
    decision: str = ""
    note: str = ""
    corrected: bool = False
    time: str = ""
    proposal_dice: float | None = None
    learnt_from: int | None = None
    others: Mapping[str, str] = field(default_factory=dict)


def read_record(path: Path) -> dict[str, Decision]:
    """By case, the latest last."""
    if not path.exists():
        return {}
    text = read_text(path)
    readers = (csv.DictReader(io.StringIO(text, newline=""), delimiter=each, restval="") for each in ",;\t")
    try:
        reader = next((each for each in readers if {"case", "decision"} <= set(each.fieldnames or ())), None)
        if reader is None:
            raise ValueError("it lacks the columns case and decision")
        rows = [_decision({key: _as_typed(cell) for key, cell in row.items() if key}) for row in reader if row["case"]]
    except (csv.Error, ValueError) as error:
        raise InputError(f"{path}: is not understood ({error}). Undo what was changed in it.") from error
    return {row.case: row for row in rows}


def write_record(path: Path, rows: Mapping[str, Decision]) -> None:
    added = list(dict.fromkeys(key for row in rows.values() for key in row.others))
    lines = (
        [row.case, row.decision, row.note, "yes" * row.corrected, row.time, row.proposal_dice, row.learnt_from]
        + [row.others.get(key) for key in added]
        for row in rows.values()
    )
    write_csv(path, [*_COLUMNS, *added], lines)


def _decision(cells: dict[str, str]) -> Decision:
    case, decision, note, corrected, time, dice, count = (cells.pop(key, "") for key in _COLUMNS)
    if (decision := decision.strip().lower()) not in ("", ACCEPTED, REJECTED, SKIPPED):
        raise ValueError(f"{decision!r} is no decision")
    numbers = float(dice.replace(",", ".")) if dice else None, int(count) if count else None
    return Decision(case, decision, note, corrected == "yes", time, *numbers, cells)


def _as_typed(cell: str) -> str:
    """Without the apostrophe that keeps it from being a formula."""
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip().startswith(FORMULA_STARTS) else cell
