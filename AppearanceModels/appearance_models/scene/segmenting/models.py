"""Parts-and-appearance models in the scene: the chosen one, its choice of parts, and training another."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from ...formats.aam import MODEL_FORMAT
from ...parts.settings import PartSettings
from ...runtime.progress import Steps
from ...segmentation.model import AppearanceModel
from ...segmentation.settings import TrainingSettings
from ..state import Value
from ..stored import ModelChoice, Stored
from ..text import _
from .training_tasks import training

MODULE = "PartsGeometryInit"
MODELS = Stored(MODEL_FORMAT)


class Models(ModelChoice[AppearanceModel]):
    """The chosen model, and the settings for the next one."""

    module, section, stored, suffix, attribute = MODULE, "training", MODELS, ".aam", "AppearanceModels.Parts"
    settings = Value(TrainingSettings())

    def adjusted(self, model: AppearanceModel, adjustment: dict[str, Any]) -> AppearanceModel:
        return model.with_parts(PartSettings(**adjustment))

    @property
    def part_settings(self) -> PartSettings:
        """Setting them selects the chosen model's parts anew. If too few fit, `InputError` leaves it as it was."""
        settings = self.model.settings if self.chosen else self.settings
        return PartSettings(settings.parts, settings.part_spacing)

    @part_settings.setter
    def part_settings(self, settings: PartSettings) -> None:
        self.model.with_parts(settings)
        self.adjust(asdict(settings))

    def training(self, checkpoints: Path) -> Callable[..., Steps[AppearanceModel]]:
        """Of the ticked structures, or else of all. An interrupted run resumes from the folder `checkpoints`."""
        return partial(training, self.subjects.cases(), self.subjects.structures(), self.settings, checkpoints)

    def keep(self, model: AppearanceModel) -> None:
        """Add a new model to the scene, and choose it."""
        first, *others = (label.name for label in model.labels)
        name = _("{first} and {count} more") if others else _("{first} model")
        self.chosen = MODELS.add(self.scene, model, name.format(first=first, count=len(others)))
