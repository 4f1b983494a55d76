"""The models of a worklist, kept in its folder: one that the user gave, an audit's, or the one that is being learnt."""

import io
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

from ..cohort.case import Case
from ..cohort.files import FileCase
from ..formats.aam import MODEL_FORMAT
from ..formats.mpam import PRIOR_FORMAT
from ..inspection.inspecting import Model
from ..inspection.prior import Prior
from ..io.atomic import replacing, writing_to
from ..reports.triage import audit
from ..runtime.chores import LEARNING, Chore
from ..runtime.progress import Steps
from ..segmentation.model import AppearanceModel
from ..segmentation.settings import TrainingSettings
from ..segmentation.training import train
from .folder import INNER, LEARNT, WorkFolder, read_json, stamp, write_json
from .judging import ModelFile

_GIVEN = "given model"


class Judges:
    """`given` names the user's model, if there is one. A subclass says which judges a case, and how to get a better."""

    def __init__(self, folder: WorkFolder) -> None:
        self.folder, self._inner = folder, folder.path / INNER
        self._notes: dict[str, Any] = read_json(self._inner / "models.json")
        self._files: dict[Path, ModelFile | None] = {}

    @property
    def given(self) -> str:
        return self._notes.get("given", "") if self._file(self._inner / _GIVEN) else ""

    @property
    def channels(self) -> int:
        return self._notes.get("channels", 1)

    @property
    def structures(self) -> list[str]:
        """Those that the present model can segment."""
        return self._notes.get("given_structures", [])

    def give(self, model: Model | None, name: str = "") -> None:
        """The same model again changes nothing."""
        path, content = self._inner / _GIVEN, io.BytesIO()
        if model is None:
            with writing_to(path):
                path.unlink(missing_ok=True)
        else:
            PRIOR_FORMAT.write(model, content) if isinstance(model, Prior) else MODEL_FORMAT.write(model, content)
            with writing_to(path):
                is_same = path.is_file() and path.read_bytes() == content.getbuffer()
            if not is_same:
                with replacing(path) as scratch:
                    scratch.write_bytes(content.getbuffer())
        self._note(given=name, channels=model.channels if model else 1, given_structures=_structures(model))

    def of(self, case: str) -> ModelFile | None:
        raise NotImplementedError

    def chore(self, cases: Sequence[FileCase], accepted: Mapping[str, str], settings: TrainingSettings) -> Chore | None:
        """`cases` have their accepted segmentation or else the given one. `accepted` has the former's stamps."""
        raise NotImplementedError

    def _file(self, path: Path) -> ModelFile | None:
        if path not in self._files:
            self._files[path] = ModelFile(path, found) if (found := stamp(path)) else None
        return self._files[path]

    def _note(self, **notes: object) -> None:
        self._notes, self._files = self._notes | notes, {}
        write_json(self._inner / "models.json", self._notes)


class Checkers(Judges):
    """The user's model, or else for each case a model of the others."""

    def of(self, case: str) -> ModelFile | None:
        if self.given or "folds" not in self._notes:
            return self._file(self._inner / _GIVEN)
        return self._file(_fold_file(self._inner, self._notes["folds"].get(case, 0)))

    def chore(self, cases: Sequence[FileCase], accepted: Mapping[str, str], settings: TrainingSettings) -> Chore | None:
        if self.of(""):
            return None
        task = partial(auditing, [case for case in cases if case.segmentation], settings.modality, self._inner)
        return Chore(LEARNING, "audit", settings.modality, task, lambda folds: self._note(folds=folds))


class Learner(Judges):
    """The model of the accepted cases, and until there is one, the user's."""

    @property
    def learnt(self) -> dict[str, str]:
        """The stamps of the cases that the model was trained on."""
        file = self._file(self.folder.path / LEARNT)
        return self._notes.get("learnt", {}) if file and file.stamp == self._notes.get("stamp") else {}

    @property
    def warnings(self) -> list[str]:
        return self._notes.get("warnings", []) if self.learnt else []

    @property
    def structures(self) -> list[str]:
        return self._notes["structures"] if self.learnt else super().structures

    def of(self, case: str) -> ModelFile | None:
        return self._file(self.folder.path / LEARNT if self.learnt else self._inner / _GIVEN)

    def chore(self, cases: Sequence[FileCase], accepted: Mapping[str, str], settings: TrainingSettings) -> Chore | None:
        """A model that has learnt what is no longer accepted is not built on."""
        if accepted == self.learnt:
            return None
        earlier = self.of("") if self.learnt.items() <= accepted.items() else self._file(self._inner / _GIVEN)
        chosen = [case for case in cases if case.name in accepted]
        task = partial(learning, chosen, settings, earlier, self.folder.path / LEARNT)
        return Chore(LEARNING, "learning", (dict(accepted), settings), task, partial(self._keep, dict(accepted)))

    def _keep(self, accepted: dict[str, str], notes: dict[str, list[str]]) -> None:
        self._note(**notes, learnt=accepted, stamp=stamp(self.folder.path / LEARNT))


def auditing(
    cases: Sequence[Case], modality: str, folder: Path, executor: Executor | None = None
) -> Steps[dict[str, int]]:
    """Saves the audit's models, and returns the number of each case's."""
    folds: dict[str, int] = {}

    def keep(model: AppearanceModel, judged: Sequence[Case]) -> None:
        number = len(set(folds.values()))
        MODEL_FORMAT.save(model, _fold_file(folder, number))
        folds.update({case.name: number for case in judged})

    yield from audit(cases, (), modality, executor, keep)
    return folds


def learning(
    cases: Sequence[Case],
    settings: TrainingSettings,
    earlier: ModelFile | None,
    path: Path,
    executor: Executor | None = None,
) -> Steps[dict[str, list[str]]]:
    """Saves the model of the cases, or with none removes it. Returns its structures and its warnings."""
    if not cases:
        with writing_to(path):
            path.unlink(missing_ok=True)
        return {}
    before = earlier and earlier.load()
    assert before is None or isinstance(before, AppearanceModel)
    model = yield from train(cases, (), settings, executor, earlier=before)
    MODEL_FORMAT.save(model, path)
    return {"structures": _structures(model), "warnings": list(model.report.warnings)}


def _structures(model: Model | None) -> list[str]:
    return [label.name for label in model.labels] if isinstance(model, AppearanceModel) else []


def _fold_file(folder: Path, number: int) -> Path:
    return folder / f"audit-{number}.aam"
