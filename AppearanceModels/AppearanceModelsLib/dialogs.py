"""Asking where to save."""

from collections.abc import Mapping
from pathlib import Path

import qt


def askSavePath(parent: qt.QWidget, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
    """`kinds` describes each suffix. The dialog adds the chosen one before it asks about overwriting."""
    suffixes = {f"{description} (*{suffix})": suffix for suffix, description in kinds.items()}
    dialog = qt.QFileDialog(parent, title)
    dialog.acceptMode = qt.QFileDialog.AcceptSave
    dialog.setNameFilters(list(suffixes))
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.connect("filterSelected(QString)", lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.selectFile(name)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path
