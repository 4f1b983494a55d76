"""A worklist's cases as rows, and one line on how far it has come."""

import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.formats.scene import Run
from appearance_models.runtime.progress import Progress
from appearance_models.scene.reviewing.desk import Desk
from appearance_models.worklist.preparing import Survey
from appearance_models.worklist.record import ACCEPTED, REJECTED

from .bindings import fitTable, plainTip, setRows, silenced
from .verdicts import caseDetails, caseRow, trouble
from .wording import warningIcon

Line = tuple[tuple[str, str, str], str, str]  # The cells, the tooltip, and a decision, "trouble" or nothing.


class CasesTable:
    """`names` are those of its rows."""

    def __init__(self, table: qt.QTableWidget) -> None:
        self._table, self._lines, self._current = table, list[Line](), ("", -1)
        self.names: list[str] = []

    def show(self, desk: Desk, mostRows: int) -> None:
        worklist, lines = desk.worklist, []
        given = set(worklist.ledger.given()) if worklist.labelling else ()
        for name in worklist.ranked():
            state, survey = worklist.ledger.state(name), desk.survey(name)
            usual = (
                _("labelled; accept to learn from it")
                if name in given
                else _("proposed") * (survey.learnt_from is not None)
            )
            warning = worklist.judges.warning(name)
            mark = (
                state if state in (ACCEPTED, REJECTED) and not warning else "trouble" * bool(warning or trouble(survey))
            )
            lines.append(
                (
                    caseRow(name, state, survey, usual),
                    caseDetails(survey, warning, worklist.ledger.row(name).note),
                    mark,
                )
            )
        self._fill(lines, worklist.wanted or worklist.current, mostRows)

    def showEarlier(self, run: Run) -> None:
        """Its scores were no Dice."""
        surveys = {each.name: Survey([], each.status, each.message, each.summary) for each in run.outcomes}
        self._fill([((name, "", trouble(each)), each.message, "") for name, each in surveys.items()], "")

    def _fill(self, lines: list[Line], current: str, mostRows: int = 4) -> None:
        """The user's scrolling is left alone for as long as the same case is open, in the same row."""
        table, style, bar = self._table, slicer.app.style(), self._table.verticalScrollBar()
        self.names, scrolled = [cells[0] for cells, *_rest in lines], bar.value
        if lines != self._lines:
            icons = {
                ACCEPTED: style.standardIcon(qt.QStyle.SP_DialogApplyButton),
                REJECTED: style.standardIcon(qt.QStyle.SP_DialogCancelButton),
            }
            setRows(table, [cells for cells, *_rest in lines], mostRows=mostRows)
            for row, (_cells, details, mark) in enumerate(lines):
                table.item(row, 2).setIcon(icons.get(mark) or warningIcon(bool(mark)))
                table.item(row, 2).setToolTip(plainTip(details))
        fitTable(table, mostRows)
        place = current, self.names.index(current) if current in self.names else -1
        with silenced(table):
            table.setCurrentCell(place[1], 0)
        if place == self._current:
            bar.value = scrolled
        self._lines, self._current = lines, place


def status(desk: Desk, training: Progress | None) -> str:
    worklist, count = desk.worklist, len(desk.worklist.ledger.cases)
    decided = sum(worklist.ledger.state(name) in (ACCEPTED, REJECTED) for name in worklist.ledger.cases)
    waiting, learnt = len(worklist.outstanding()), len(worklist.judges.learnt)
    if training:
        doing = _("Learning") if worklist.labelling else _("Auditing")
        state = f"{doing}: {training.stage[:1].lower()}{training.stage[1:]}…"
    elif waiting and worklist.judges.of(""):
        state = (_("Proposing: {count} to go…") if worklist.labelling else _("Inspecting: {count} to go…")).format(
            count=waiting
        )
    elif worklist.judges.uses_given:
        state = _("Model: {name}.").format(name=worklist.judges.given)
    elif learnt:
        state = _("Cases learnt: {count}.").format(count=learnt)
    else:
        state = _("Judged by each other.") if worklist.judges.of("") else _("No model yet.")
    return _("{decided} of {count} done. {state}").format(decided=decided, count=count, state=state)
