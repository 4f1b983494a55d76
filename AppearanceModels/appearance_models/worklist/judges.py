"""The models of a worklist, kept in its folder: one that the user gave, an audit's, or the one that is being learnt."""

import io
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..cohort.case import Case
from ..cohort.check import check_cohort
from ..cohort.files import FileCase
from ..formats.aam import MODEL_FORMAT
from ..formats.models import format_of
from ..inspection.inspecting import Model
from ..io.atomic import replacing, writing_to
from ..reports.triage import audit
from ..runtime.chores import LEARNING, Chore
from ..runtime.progress import Steps
from ..segmentation.model import AppearanceModel
from ..segmentation.settings import TrainingSettings
from ..segmentation.training import train
from .folder import INNER, LEARNT, WorkFolder, read_json, stamp, write_json
from .judging import ModelFile


class Judges:
    """`given` names the user's model, if there is one. A subclass says which judges a case, and how to get a better."""

    def __init__(self, folder: WorkFolder) -> None:
        self._inner = folder.path / INNER
        self.given_path, self._learnt_path = self._inner / "given model", folder.path / LEARNT
        self._notes: dict[str, Any] = read_json(self._inner / "models.json")
        self._files: dict[Path, ModelFile | None] = {}

    @property
    def given(self) -> str:
        return self._of_given("name", "")

    @property
    def uses_given(self) -> bool:
        return bool(self.given)

    @property
    def channels(self) -> int:
        return self._of_given("channels", 1)

    @property
    def structures(self) -> list[str]:
        """Those that the present model can segment."""
        return self._of_given("structures", []) if self.uses_given else self._notes.get("structures", [])

    @property
    def learnt(self) -> dict[str, str]:
        """The stamps of the accepted cases that the folder's own model was trained on."""
        file = self._file(self._learnt_path)
        return self._notes.get("learnt", {}) if file and file.stamp == self._notes.get("stamp") else {}

    def warning(self, case: str) -> str:
        """What training has to say of a case."""
        warnings = self._notes["warnings"] if case in self.learnt else ()
        return " ".join(each for each in warnings if each.startswith(f"{case}: "))

    def give(self, model: Model | None, name: str = "") -> None:
        """The same model again leaves its file, and so all verdicts, as they are."""
        path, content = self.given_path, io.BytesIO()
        if model is None:
            with writing_to(path):
                path.unlink(missing_ok=True)
            self._note(given={})
            return
        format_of(model).write(model, content)
        with writing_to(path):
            is_same = path.is_file() and path.read_bytes() == content.getbuffer()
        if not is_same:
            with replacing(path) as scratch:
                scratch.write_bytes(content.getbuffer())
        count = model.report.case_count if isinstance(model, AppearanceModel) else len(model.subjects)
        self._note(given={"name": name, "channels": model.channels, "cases": count, "structures": _structures(model)})

    def of(self, case: str) -> ModelFile | None:
        raise NotImplementedError

    def chore(self, cases: Sequence[FileCase], accepted: Mapping[str, str], settings: TrainingSettings) -> Chore | None:
        """`cases` have their accepted segmentation or else the given one. `accepted` has the former's stamps."""
        raise NotImplementedError

    def _of_given(self, key: str, default: Any) -> Any:
        return self._notes.get("given", {}).get(key, default) if self._file(self.given_path) else default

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
        if self.given:
            return self._file(self.given_path)
        return self._file(_fold_file(self._inner, folds.get(case, 0))) if (folds := self._notes.get("folds")) else None

    def chore(self, cases: Sequence[FileCase], accepted: Mapping[str, str], settings: TrainingSettings) -> Chore | None:
        if self.of(""):
            return None
        task = partial(auditing, [case for case in cases if case.segmentation], settings.modality, self._inner)
        return Chore(LEARNING, "audit", settings.modality, task, lambda folds: self._note(folds=folds))


class Learner(Judges):
    """The model of the accepted cases. The user's proposes for as long as it has learnt from more."""

    @property
    def uses_given(self) -> bool:
        return self._of_given("cases", 0) > len(self.learnt)

    def of(self, case: str) -> ModelFile | None:
        return self._file(self.given_path) if self.uses_given else self._own()

    def chore(self, cases: Sequence[FileCase], accepted: Mapping[str, str], settings: TrainingSettings) -> Chore | None:
        if accepted == self.learnt:
            return None
        chosen = [case for case in cases if case.name in accepted]
        task = partial(learning, chosen, settings, self._own(), self._learnt_path)
        return Chore(LEARNING, "learning", (dict(accepted), settings), task, partial(self._keep, dict(accepted)))

    def _own(self) -> ModelFile | None:
        return self._file(self._learnt_path) if self.learnt else None

    def _keep(self, accepted: dict[str, str], notes: dict[str, list[str]]) -> None:
        self._note(**notes, learnt=accepted, stamp=stamp(self._learnt_path))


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
    """Saves the model of the cases, or with none removes it. Returns its structures and its warnings.

    It has the structures that the cases have now, which may be more than the `earlier` model's.
    """
    if not cases:
        with writing_to(path):
            path.unlink(missing_ok=True)
        return {}
    before = earlier and earlier.load()
    assert before is None or isinstance(before, AppearanceModel)
    drawn = yield from check_cohort(cases, (), settings.modality, executor, partial_cases=True)
    model = yield from train(cases, drawn.labels, settings, executor, earlier=before)
    MODEL_FORMAT.save(model, path)
    return {"structures": _structures(model), "warnings": list(model.report.warnings)}


def _structures(model: Model | None) -> list[str]:
    return [label.name for label in model.labels] if isinstance(model, AppearanceModel) else []


@cache
def _fold_file(folder: Path, number: int) -> Path:
    return folder / f"audit-{number}.aam"
