"""Working through a worklist in the scene: its folders, opening a case, and deciding it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...errors import InputError
from ...formats.scene import BATCH_FORMAT, TRIAGE_FORMAT, Run
from ...runtime.chores import Chore
from ...runtime.progress import Steps
from ...segmentation.settings import TrainingSettings
from ...settings import ScanSettings
from ...worklist.folder import LABELLING, WorkFolder
from ...worklist.ledger import accepting_given
from ...worklist.preparing import Survey
from ...worklist.queue import Worklist
from ...worklist.record import ACCEPTED, SKIPPED
from ...worklist.reporting import write_tables
from ..state import Reference, State, Value
from ..stored import Choice, Stored
from .open_case import OpenCase


class Desk(State):
    """`running` is the folder of results that is being worked on. It has all the work, and the scene only says where.

    `followed` is the model of the `choice` that the list has last been given. `result` is a list that release 0.1.0
    kept in the scene, and can only be read.
    """

    section = "cases"
    folder = Value("")
    segmentations = Value("")
    output_folder = Value("")
    settings = Value(ScanSettings())
    running = Value("")
    followed = Reference()
    result = Reference()

    def __init__(
        self, job: str, module: str, choice: Choice, training: Callable[[], TrainingSettings] = TrainingSettings
    ) -> None:
        super().__init__(choice.scene)
        self.job, self.module, self.choice, self._training = job, module, choice, training
        self.case = OpenCase(self.scene, f"{module}.Case", lambda: self.worklist)
        self._worklist: Worklist | None = None
        self._is_arriving = self._owes_tables = self._was_busy = False

    @property
    def is_running(self) -> bool:
        return self._worklist is not None and str(self._worklist.folder.path) == self.running

    @property
    def worklist(self) -> Worklist:
        assert self._worklist, "no list is running"
        return self._worklist

    @property
    def earlier(self) -> Run | None:
        return (
            Stored(BATCH_FORMAT if self.job == LABELLING else TRIAGE_FORMAT).get(self.result) if self.result else None
        )

    @property
    def is_deciding(self) -> bool:
        """Whether a case is on the screen, and no other is about to take its place."""
        return self.is_running and self.case.is_open and not self.worklist.wanted

    def start(self) -> None:
        """Begin or resume, with the chosen model. If none is, that of an earlier day is chosen again."""
        self.stop()
        segmentations, output = (Path(each) if each else None for each in (self.segmentations, self.output_folder))
        folder, chosen = WorkFolder.open(self.job, Path(self.folder), segmentations, output), self.choice.chosen
        self._begin(Worklist(folder, *((self.choice.model, chosen.GetName()) if chosen else ())))
        if not chosen and (judges := self.worklist.judges).given:
            self.choice.open(judges.given_path)
            self.choice.chosen.SetName(judges.given)
        self.followed = self.choice.chosen
        self.discard("result")

    def stop(self) -> None:
        if self.is_running:
            self.case.save()
            self.case.close()
        self.running = ""
        self.leave()

    def leave(self) -> None:
        """Before the scene or the application closes."""
        if self._worklist:
            self.case.save()
            worklist, self._worklist = self._worklist, None
            write_tables(worklist)

    def accepting_given(self) -> Callable[..., Steps[None]]:
        """A task that accepts the labels which came with undecided cases. The list is stopped for it."""
        task = partial(accepting_given, self.worklist.folder, list(self.worklist.ledger.cases.values()))
        self.stop()
        return task

    def want(self, name: str) -> None:
        """Open a case, as soon as it is ready."""
        self.case.save()
        self.worklist.wanted, self._is_arriving = name, False

    def arrive(self) -> None:
        """Open the first case without waiting any longer for the order, unless the user has opened one."""
        if self._is_arriving:
            self.want(self.worklist.upcoming())

    def advance(self) -> bool:
        """Follow the scene and the work that was done meanwhile. Says whether another case has come on the screen."""
        if not self.is_running and not self._resume():
            return False
        worklist, case = self.worklist, self.case
        worklist.settings = replace(self._training(), modality=self.settings.modality)
        if (chosen := self.choice.chosen) is not self.followed:
            self.followed = chosen
            worklist.judges.give(*((self.choice.model, chosen.GetName()) if chosen else (None,)))
        case.save()
        if worklist.current and not case.is_open:
            case.close()
            worklist.current = ""
        if self._is_arriving and (worklist.labelling or worklist.is_ranked()):
            self.arrive()
        elif self.is_deciding and worklist.awaits_proposal() and case.is_blank and case.is_untouched:
            worklist.wanted = case.name
        if worklist.wanted == worklist.current and case.is_open and not case.is_untouched:
            worklist.wanted = ""
        return self._show_wanted()

    def update_tables(self) -> None:
        """After a decision, and once the background work has caught up. One that is open elsewhere is tried again."""
        if not self.is_running:
            return
        is_busy = bool(self.worklist.outstanding())
        if self._owes_tables or (self._was_busy and not is_busy):
            self._owes_tables = True
            write_tables(self.worklist)
        self._owes_tables, self._was_busy = False, is_busy

    def chores(self) -> Iterator[Chore]:
        if self.is_running:
            yield from self.case.chores() if self.is_deciding else ()
            yield from self.worklist.chores()

    def survey(self, name: str) -> Survey:
        """The open case's is as on the screen."""
        case = self.case
        if case.is_open and name == case.name and case.judged and not case.stale:
            learnt_from = self.worklist.surveys[name].learnt_from if case.is_proposal else None
            return replace(Survey.of(case.volume, case.judged), learnt_from=learnt_from)
        return self.worklist.survey(name)

    def note(self, text: str) -> None:
        """Keep a note on the open case, decided or not."""
        if self.is_running and self.case.is_open and text != self.worklist.ledger.row(self.case.name).note:
            self.worklist.ledger.note(self.case.name, note=text)

    def decide(self, decision: str, note: str) -> None:
        """Then go on to the next case. Skipping a decided case leaves its decision."""
        case, worklist, ledger = self.case, self.worklist, self.worklist.ledger
        case.save()
        if decision == ACCEPTED:
            case.keep_proposal()
            ledger.accept(case.name, case.drawn, case.volume.grid, note)
            case.settle()
            worklist.measure(case.name, case.drawn, case.volume.grid)
        elif decision == SKIPPED and (case.name in ledger.accepted or case.name not in worklist.undecided()):
            self.note(note)
        else:
            ledger.decide(case.name, decision, note)
        self.want(worklist.upcoming())
        self._owes_tables = True

    def _begin(self, worklist: Worklist) -> None:
        self._worklist, self.running, self._is_arriving = worklist, str(worklist.folder.path), True

    def _resume(self) -> bool:
        """After a scene was loaded. The case comes from the folder again; nodes that were edited since stay too."""
        self.leave()
        if not (path := self.running):
            self.case.release()
            return False
        try:
            self._begin(Worklist(WorkFolder.planned(Path(path))))
        except InputError as error:
            self.running = ""
            self.case.release()
            raise InputError(f"The list in {path} cannot be resumed: {error}") from error
        if self.case.name in self.worklist.ledger.cases:
            self.want(self.case.name)
        if self.case.outline and self.case.scan and not self.case.is_saved:
            self.case.release()
        self.case.close()
        return True

    def _show_wanted(self) -> bool:
        name = self.worklist.wanted
        if (prepared := self.worklist.take_wanted()) is None:
            return False
        if prepared.scan is None:
            raise InputError(prepared.survey.message)
        self.case.open(name, prepared)
        return True
