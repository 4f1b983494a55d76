"""The row at the top of a panel: which model or prior is used, and its file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from appearance_models.scene.stored import KIND, ModelChoice

from .dialogs import askSavePath
from .Section import RESOURCES, Section


class ModelSection(Section):
    """`noun` is what the panel calls its models, and `describe` gives a line on the chosen one."""

    uiFile = "AppearanceModelsModel.ui"

    def __init__(self, choice: ModelChoice[Any], noun: str, describe: Callable[[Any], str]) -> None:
        super().__init__(RESOURCES, choice)
        self.choice, self._noun, self._describe = choice, noun, describe
        self.ui.modelLabel.text = f"{noun.capitalize()}:"
        self.ui.modelSelector.nodeTypes = ["vtkMRMLTextNode"]
        self.ui.modelSelector.addAttribute("vtkMRMLTextNode", KIND, choice.stored.format.name)
        self.ui.modelSelector.setNodeTypeLabel(noun, "vtkMRMLTextNode")
        self.bind(self.ui.modelSelector, choice, "chosen")
        self.onClick(self.ui.openButton, self.open)
        self.onClick(self.ui.saveButton, self.save)

    def refresh(self) -> None:
        self.watch(self.choice.chosen)
        if self.require(self.ui.saveButton, (self.choice.chosen, _("Choose a {} first.").format(self._noun))):
            self.feedback.hint(_("Open a {}, or make one below from your own labelled scans.").format(self._noun))
        else:
            self.feedback.hint(self._describe(self.choice.model))

    def open(self) -> None:
        title, kinds = _("Open a {}").format(self._noun), f"{self._noun.capitalize()} (*{self.choice.suffix})"
        if path := qt.QFileDialog.getOpenFileName(self.widget, title, "", kinds):
            self.choice.open(Path(path))

    def save(self) -> None:
        title, kinds = _("Save the {}").format(self._noun), {self.choice.suffix: self._noun.capitalize()}
        if path := askSavePath(self.widget, title, self.choice.chosen.GetName(), kinds):
            self.choice.save(path)
            self.feedback.say(_("Saved as {path}").format(path=path))
