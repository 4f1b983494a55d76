"""Segmenting a folder of scans."""

from collections.abc import Callable
from typing import Any

from slicer.i18n import tr as _

from appearance_models.scene.segmenting.batch import Batch
from AppearanceModelsLib.CasesSection import CasesSection

from .wording import names


class BatchSection(CasesSection):
    def __init__(self, batch: Batch, onOpen: Callable[[], None]) -> None:
        super().__init__(batch, onOpen)
        self.batch = batch
        self.ui.section.text, self.ui.runButton.text = _("Segment a folder"), _("Segment all")
        self.ui.folderEdit.toolTip = _("A folder of scans, a folder with images/, or a Decathlon or nnU-Net folder.")
        self.ui.outputLabel.visible = self.ui.outputEdit.visible = True

    def needs(self) -> list[tuple[object, str]]:
        return [
            (self.batch.results.models.chosen, _("Choose a model above.")),
            (self.batch.folder, _("Choose the folder of scans.")),
            (self.batch.output_folder, _("Choose a folder for the results.")),
        ]

    def describe(self, summary: dict[str, Any]) -> str:
        return _("doubtful: {names}").format(names=names(summary["doubtful"])) if summary["doubtful"] else ""
