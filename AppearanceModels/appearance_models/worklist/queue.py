"""The order of the cases, and the work that keeps it true and has the next case ready."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from ..imaging.grid import Grid
from ..imaging.segmentation import Segmentation
from ..inspection.inspecting import Model
from ..runtime.batch import FAILED
from ..runtime.chores import AHEAD, PROMPT, Chore
from ..segmentation.settings import TrainingSettings
from .folder import INNER, LABELLING, PROPOSALS, WorkFolder, read_json, write_json
from .judges import Checkers, Learner
from .judging import ModelFile
from .ledger import DRAFTED, REOPENED, Ledger
from .preparing import Order, Prepared, Survey, preparing, stamps_of
from .record import ACCEPTED, REJECTED, SKIPPED

_READY = 2  # So many of the next cases wait in memory.
_OFFERED = 32  # Chores at a time: more than ever run at once, even if some have failed.


class Worklist:
    """`current` is the case on the screen, and `wanted` the one that is to come as soon as it is ready.

    Whoever holds a worklist does its `chores`. The `settings` are those of what it trains, and name the modality.
    """

    def __init__(self, folder: WorkFolder, model: Model | None = None, name: str = "") -> None:
        """With no `model`, one that was given on an earlier day stays."""
        self.folder, self.labelling = folder, folder.job == LABELLING
        self.judges = (Learner if self.labelling else Checkers)(folder)
        self.ledger = Ledger(folder, folder.cases(model.channels if model else self.judges.channels))
        folder.begin()
        if model:
            self.judges.give(model, name)
        self.settings, self.current, self.wanted = TrainingSettings(), "", ""
        self.surveys = {name: self._stored_survey(name) for name in self.ledger.cases}
        self._ready: dict[str, Prepared] = {}

    def order(self, name: str) -> Order:
        proposals = self.folder.path / PROPOSALS if self.labelling else None
        return Order(*self.ledger.latest(name), self._judge(name), self.settings.modality, proposals)

    def is_surveyed(self, name: str) -> bool:
        return self.surveys[name].stamps == stamps_of(
            self.ledger.source(name), self._judge(name), self.settings.modality
        )

    def survey(self, name: str) -> Survey:
        """An empty one unless it still holds. A proposal's does until the next is made."""
        known = self.surveys[name]
        is_proposal = known.learnt_from is not None and not self.ledger.source(name)
        return known if is_proposal or self.is_surveyed(name) else Survey(volumes=known.volumes, cut=known.cut)

    def ranked(self) -> list[str]:
        """The undecided cases, the most urgent first. Then the skipped and the decided, each in the order of that."""
        turns = {name: turn for turn, name in enumerate(self.ledger.record)}
        groups = {SKIPPED: 1, ACCEPTED: 2, REJECTED: 2}

        def key(name: str) -> tuple[float, ...]:
            group = groups.get(self.ledger.state(name), 0)
            return (group, turns[name]) if group else (0, *self._urgency(name))

        return sorted(self.ledger.cases, key=key)

    def undecided(self) -> list[str]:
        """But for those that cannot be read."""
        open_states = ("", DRAFTED, REOPENED, SKIPPED)
        return [
            name
            for name in self.ranked()
            if self.ledger.state(name) in open_states and self.survey(name).status != FAILED
        ]

    def upcoming(self) -> str:
        """The case to offer next. While the order is still being worked out, one that is ready goes first."""
        names = [name for name in self.undecided() if name != self.current]
        fresh = [name for name in names if self.ledger.state(name) != SKIPPED]
        ready = [] if all(map(self.is_surveyed, fresh)) else [name for name in fresh if name in self._ready]
        return next(iter(ready + names), "")

    def outstanding(self) -> list[str]:
        """The cases whose place or verdict is still to be worked out. A rejected one needs no better proposal."""
        return [
            name
            for name in self.ranked()
            if not (self.is_surveyed(name) or name == self.current)
            and not (self.ledger.state(name) == REJECTED and self.survey(name).stamps)
        ]

    def is_ranked(self) -> bool:
        """Whether the worst case is known."""
        return bool(self.judges.of("")) and not set(self.outstanding()) & set(self.undecided())

    def awaits_proposal(self) -> bool:
        """Whether the current case came bare, before there was the model that there is now."""
        order = self.order(self.current)
        return (
            bool(self.labelling and order.judge and not order.source)
            and self.surveys[self.current].learnt_from is None
            and not self.is_surveyed(self.current)
        )

    def training(self) -> Chore | None:
        return self.judges.chore(self.ledger.settled(), self.ledger.accepted, self.settings)

    def chores(self) -> Iterator[Chore]:
        """The most urgent first. With no judge yet, there is nothing to learn from reading every case."""
        if self.wanted and not self._is_ready(self.wanted):
            yield self._preparing(self.wanted, PROMPT, whole=True)
        if training := self.training():
            yield training
        ahead = [name for name in self.undecided() if name not in (self.current, self.wanted)][:_READY]
        if self.current and ahead and not any(map(self._is_ready, self._ready)):
            yield self._preparing(ahead[0], AHEAD, whole=True)
        worthwhile = (name for name in self.outstanding() if self.judges.of(name) or self.ledger.source(name))
        for name in itertools.islice((name for name in worthwhile if name != self.wanted), _OFFERED):
            yield self._preparing(name, AHEAD, whole=name in ahead or not self.current)
        for name in ahead:
            if not self._is_ready(name):
                yield self._preparing(name, AHEAD, whole=True)

    def take_wanted(self) -> Prepared | None:
        """Once it is ready. Unless it has failed, it is then the current one."""
        if not self._is_ready(self.wanted):
            return None
        name, self.wanted = self.wanted, ""
        prepared = self._ready.pop(name)
        self.current = name if prepared.scan else self.current
        return prepared

    def measure(self, name: str, drawn: Segmentation, scan: Grid) -> None:
        """Take the volumes of a segmentation that was just saved. Its verdict follows once it has left the screen."""
        self._keep_survey(name, replace(self.surveys[name], learnt_from=None).measured(drawn, scan))

    def curve(self) -> list[tuple[str, int, float]]:
        """Each accepted case, how many its proposal had learnt from, and that proposal's Dice. The earliest first."""
        rows = [self.ledger.row(name) for name in self.ledger.record if name in self.ledger.accepted]
        points = [(row.case, row.learnt_from or 0, row.proposal_dice) for row in rows if row.proposal_dice is not None]
        return sorted(points, key=lambda point: point[1])

    def _judge(self, name: str) -> ModelFile | None:
        """A model is no judge of a case that it has learnt."""
        return None if self.labelling and self.ledger.state(name) == ACCEPTED else self.judges.of(name)

    def _urgency(self, name: str) -> tuple[float, float]:
        """Begun work comes first. In labelling given labels follow, and then the scan that is least certain."""
        survey = self.survey(name)
        if self.ledger.has_draft(name) or (self.labelling and self.ledger.source(name)):
            return -1, not self.ledger.has_draft(name)
        if survey.summary is None:
            return (0 if survey.status else 2), 0
        scores = [each["score"] for each in survey.summary["structures"]]
        if self.labelling:
            return 1, fmean(scores)
        return 1, min(scores) + (not any(each["doubtful"] for each in survey.summary["structures"]))

    def _is_ready(self, name: str) -> bool:
        """An earlier model's proposal is better than a wait."""
        if name not in self._ready:
            return False
        survey, order = self._ready[name].survey, self.order(name)
        return survey.stamps == order.stamps or (survey.learnt_from is not None and not order.source)

    def _preparing(self, name: str, lane: str, whole: bool) -> Chore:
        order = self.order(name)
        return Chore(lane, ("case", name), order, partial(preparing, order, whole), partial(self._keep, name, whole))

    def _keep(self, name: str, whole: bool, prepared: Prepared) -> None:
        if prepared.survey.stamps[0] != self.ledger.source(name):
            return
        self._keep_survey(name, prepared.survey)
        self._ready.pop(name, None)
        if whole:
            self._ready[name] = prepared
        usable = [each for each in self.undecided() if each != self.current and self._is_ready(each)]
        self._ready = {each: own for each, own in self._ready.items() if each in (self.wanted, *usable[:_READY])}

    def _keep_survey(self, name: str, survey: Survey) -> None:
        """A failure is not stored, so that the case is tried again another day."""
        self.surveys[name] = survey
        if survey.status != FAILED:
            write_json(self._survey_file(name), asdict(survey))

    def _stored_survey(self, name: str) -> Survey:
        with suppress(TypeError):
            return Survey(**read_json(self._survey_file(name)))
        return Survey()

    def _survey_file(self, name: str) -> Path:
        return self.folder.path / INNER / "surveys" / f"{name}.json"
