"""How each kind of widget reports, gives and takes its value."""

import html
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import qt

_PLACEHOLDER = "placeholderLabel"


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
        lambda box, value: _choose(box, value),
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
    _showPlaceholder(box)


def _choose(box: qt.QComboBox, value: str | int) -> None:
    box.setCurrentIndex(box.findData(value))
    _showPlaceholder(box)


def _showPlaceholder(box: qt.QComboBox) -> None:
    """Qt 5.15.2 paints no placeholder, so on every Qt a label over the box takes its text."""
    label = next((each for each in box.children() if each.objectName == _PLACEHOLDER), None)
    if label is None and box.placeholderText:
        label, layout = qt.QLabel(box.placeholderText, box), qt.QHBoxLayout(box)
        label.objectName, label.enabled = _PLACEHOLDER, False
        label.setAttribute(qt.Qt.WA_TransparentForMouseEvents)
        label.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Ignored)
        layout.setContentsMargins(6, 0, 24, 0)  # Clear of the frame and the arrow.
        layout.addWidget(label)
        box.placeholderText = " "  # With none, the box would choose its first item by itself.
        connect(box, "currentIndexChanged(int)", lambda index: label.setVisible(index < 0))
    if label is not None:
        label.setVisible(box.currentIndex < 0)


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


def plainTip(text: str) -> str:
    """A tooltip that shows text as it is."""
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>") if text else ""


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
