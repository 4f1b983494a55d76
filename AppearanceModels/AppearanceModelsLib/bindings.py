"""How each kind of widget reports, gives and takes its value."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import qt


@dataclass(frozen=True)
class Access:
    signal: str
    read: Callable[[qt.QWidget], Any]
    write: Callable[[qt.QWidget, Any], None]


def _property(signal: str, name: str) -> Access:
    def write(widget: qt.QWidget, value: Any) -> None:
        if getattr(widget, name) != value:  # Setting a text again would move the cursor in it.
            setattr(widget, name, value)

    return Access(signal, lambda widget: getattr(widget, name), write)


_ACCESS = {
    "qMRMLNodeComboBox": Access(
        "currentNodeChanged(vtkMRMLNode*)", lambda box: box.currentNode(), lambda box, node: box.setCurrentNode(node)
    ),
    "QComboBox": Access(
        "currentIndexChanged(int)",
        lambda box: box.itemData(box.currentIndex),
        lambda box, value: box.setCurrentIndex(box.findData(value)),
    ),
    "ctkSliderWidget": _property("valueChanged(double)", "value"),
    "ctkPathLineEdit": _property("currentPathChanged(QString)", "currentPath"),
    "QDoubleSpinBox": _property("valueChanged(double)", "value"),
    "QSpinBox": _property("valueChanged(int)", "value"),
    "QAbstractSlider": _property("valueChanged(int)", "value"),
    "QAbstractButton": _property("toggled(bool)", "checked"),
}


def accessOf(widget: qt.QWidget) -> Access:
    return next(access for name, access in _ACCESS.items() if widget.inherits(name))


def connect(widget: qt.QObject, signal: str, slot: Callable[..., None]) -> None:
    """PythonQt answers a misspelt signal with False alone."""
    if not widget.connect(signal, slot):
        raise ValueError(f"{widget.objectName} has no signal {signal}")


@contextmanager
def silenced(widget: qt.QObject) -> Iterator[None]:
    before = widget.blockSignals(True)
    try:
        yield
    finally:
        widget.blockSignals(before)


def setChoices(box: qt.QComboBox, choices: Sequence[tuple[str, str | int]]) -> None:
    """Offer pairs of text and value. An open list is left alone if nothing changed."""
    if [(box.itemText(index), box.itemData(index)) for index in range(box.count)] != list(choices):
        with silenced(box):
            box.clear()
            for text, value in choices:
                box.addItem(text, value)


def setRows(table: qt.QTableWidget, rows: Sequence[Sequence[str]], current: int = -1, mostRows: int = 6) -> None:
    """Show rows of plain text that cannot be edited, and select one of them."""
    with silenced(table):
        table.setRowCount(len(rows))
        for row, texts in enumerate(rows):
            for column, text in enumerate(texts):
                if table.item(row, column) is None:
                    table.setItem(row, column, qt.QTableWidgetItem())
                    table.item(row, column).setFlags(qt.Qt.ItemIsEnabled | qt.Qt.ItemIsSelectable)
                table.item(row, column).setText(text)
        fitTable(table, mostRows)
        table.setCurrentCell(current, 0)


def fitTable(table: qt.QTableWidget, mostRows: int = 6) -> None:
    """Make the table as high as its rows, up to a number beyond which it scrolls. The last column takes the rest."""
    rowHeight = table.fontMetrics().height() + 8
    table.verticalHeader().defaultSectionSize = rowHeight
    table.verticalHeader().hide()
    table.selectionBehavior = qt.QAbstractItemView.SelectRows
    table.selectionMode = qt.QAbstractItemView.SingleSelection
    table.horizontalScrollBarPolicy = qt.Qt.ScrollBarAlwaysOff
    header = table.horizontalHeader()
    header.setSectionResizeMode(qt.QHeaderView.ResizeToContents)
    header.stretchLastSection, header.highlightSections = True, False
    table.setFixedHeight(header.sizeHint.height() + rowHeight * min(table.rowCount, mostRows) + 2 * table.frameWidth)
