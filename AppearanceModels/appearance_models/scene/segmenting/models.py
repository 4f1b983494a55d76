"""Parts-and-appearance models in the scene: the chosen one, its choice of parts, and training another."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import slicer

from ...parts.settings import PartSettings
from ...runtime.progress import Steps
from ...segmentation.model import MODEL_FORMAT, AppearanceModel
from ...segmentation.settings import TrainingSettings
from ..state import Reference, SettingsValue, State
from ..stored import Stored
from ..subjects import Subjects
from ..text import _
from .training_tasks import training

MODULE = "PartsGeometryInit"
MODELS = Stored(MODEL_FORMAT)

_PARTS = "AppearanceModels.Parts"


class Models(State):
    """The model that every section of the panel works with, and the settings for the next one."""

    module = MODULE
    chosen = Reference()
    settings = SettingsValue(TrainingSettings)

    def __init__(self, scene: slicer.vtkMRMLScene) -> None:
        super().__init__(scene)
        self.subjects = Subjects(scene, MODULE)

    @property
    def model(self) -> AppearanceModel:
        """The chosen model with its present parts: the same object until they change."""
        stored, parts = MODELS.get(self.chosen), self.chosen.GetAttribute(_PARTS)
        if getattr(self.chosen, "reselected_from", None) != (stored, parts):
            self.chosen.reselected = stored.with_parts(PartSettings(**json.loads(parts))) if parts else stored
            self.chosen.reselected_from = (stored, parts)
        return self.chosen.reselected

    @property
    def part_settings(self) -> PartSettings:
        """Setting them selects the chosen model's parts anew. If too few fit, `InputError` leaves it as it was."""
        settings = self.model.settings if self.chosen else self.settings
        return PartSettings(settings.parts, settings.part_spacing)

    @part_settings.setter
    def part_settings(self, settings: PartSettings) -> None:
        self.model.with_parts(settings)
        self.chosen.SetAttribute(_PARTS, json.dumps(asdict(settings)))

    def open(self, path: Path) -> slicer.vtkMRMLTextNode:
        self.chosen = MODELS.load(self.scene, path)
        return self.chosen

    def save(self, path: Path) -> None:
        MODEL_FORMAT.save(self.model, path)

    def training(self, checkpoints: Path) -> Callable[..., Steps[AppearanceModel]]:
        """Of the ticked structures, or else of all. An interrupted run resumes from the folder `checkpoints`."""
        return partial(training, self.subjects.cases(), self.subjects.structures(), self.settings, checkpoints)

    def keep(self, model: AppearanceModel) -> None:
        """Add a new model to the scene, and choose it."""
        first, *others = (label.name for label in model.labels)
        name = _("{first} and {count} more") if others else _("{first} model")
        self.chosen = MODELS.add(self.scene, model, name.format(first=first, count=len(others)))
