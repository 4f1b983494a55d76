"""The row at the top of a panel: which model or prior is used, and its file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from appearance_models.scene.state import nodes_of
from appearance_models.scene.stored import KIND, Choice

from .dialogs import askSavePath
from .Section import RESOURCES, Section


class ModelSection(Section):
    """`noun` is what the panel calls its models, and `describe` gives a line on the chosen one, or else `hint` does."""

    uiFile = "AppearanceModelsModel.ui"

    def __init__(self, choice: Choice, noun: str, describe: Callable[[Any], str], hint: str) -> None:
        super().__init__(RESOURCES, choice)
        self.choice, self._noun, self._describe, self._hint = choice, noun, describe, hint
        self.ui.modelLabel.text = f"{noun.capitalize()}:"
        self.ui.modelSelector.noneEnabled = True
        self.ui.modelSelector.nodeTypes = ["vtkMRMLTextNode"]
        self.ui.modelSelector.addAttribute("vtkMRMLTextNode", KIND)
        self.ui.modelSelector.setNodeTypeLabel(noun, "vtkMRMLTextNode")
        self.bind(self.ui.modelSelector, choice, "chosen")
        self.onClick(self.ui.openButton, self.open)
        self.onClick(self.ui.saveButton, self.save)

    def refresh(self) -> None:
        others = [
            node
            for node in nodes_of(self.choice.scene, "vtkMRMLTextNode")
            if node.GetAttribute(KIND) not in self.choice.kinds
        ]
        self.ui.modelSelector.sortFilterProxyModel().hiddenNodeIDs = [node.GetID() for node in others]
        self.watch(self.choice.chosen)
        if self.require(self.ui.saveButton, (self.choice.chosen, _("Choose a {} first.").format(self._noun))):
            self.feedback.hint(self._hint)
        else:
            self.feedback.hint(self._describe(self.choice.model))

    def open(self) -> None:
        title, kinds = (
            _("Open a {}").format(self._noun),
            f"{self._noun.capitalize()} (*{' *'.join(self.choice.suffixes)})",
        )
        if path := qt.QFileDialog.getOpenFileName(self.widget, title, "", kinds):
            self.choice.open(Path(path))

    def save(self) -> None:
        title, kinds = _("Save the {}").format(self._noun), {self.choice.suffix: self._noun.capitalize()}
        if path := askSavePath(self.widget, title, self.choice.chosen.GetName(), kinds):
            self.choice.save(path)
            self.feedback.say(_("Saved as {path}").format(path=path))
