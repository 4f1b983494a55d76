"""The hidden module that both panels depend on: model files by drag and drop, and the synthetic sample scans.

Slicer runs this file at every start, so the logic is imported only where it is used.
"""

from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModule
from vtkmodules.vtkCommonCore import vtkCommand


class AppearanceModels(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("Appearance Models")
        parent.hidden = True
        parent.dependencies = ["SampleData"]
        parent.contributors = ["AppearanceModels contributors"]
        parent.helpText = _("Reads .mpam and .aam model files, and adds synthetic scans to Sample Data.")
        parent.acknowledgementText = ""

    def setup(self) -> None:
        """Slicer calls this once Sample Data is loaded."""
        import SampleData

        slicer.mrmlScene.AddObserver(slicer.mrmlScene.EndImportEvent, restoreLegends)
        samples = {  # With the picture that each has.
            "Check": (_("Synthetic folder to check"), "Leak"),
            "Label": (_("Synthetic folder to label"), "Training"),
            "Training": (_("Synthetic training set"), "Training"),
            "Unseen": (_("Synthetic scan"), "Unseen"),
            "Leak": (_("Synthetic scan with a leak"), "Leak"),
        }
        for kind, (name, picture) in samples.items():
            SampleData.SampleDataLogic.registerCustomSampleDataSource(
                category="AppearanceModels",
                sampleName=name,
                uris=[],
                fileNames=[],
                thumbnailFileName=self.resourcePath(f"Icons/AppearanceModels{picture}.png"),
                customDownloader=lambda source, kind=kind: (offerFolder if kind in ("Check", "Label") else loadSample)(
                    kind
                ),
            )


def restoreLegends(scene: slicer.vtkMRMLScene, event: str) -> None:
    """A curve stays out of its plot's legend by having no name, but loading a scene gives every node one."""
    for series in slicer.util.getNodesByClass("vtkMRMLPlotSeriesNode"):
        if series.GetAttribute("AppearanceModels.Nameless"):
            series.SetName("")


def offerFolder(kind: str) -> None:
    """Write the folder unless it is there from an earlier day, and open its job's panel on it."""
    from appearance_models.scene import sample_data

    module, write = {
        "Check": ("MultimodalAppearance", sample_data.write_folder_to_check),
        "Label": ("PartsGeometryInit", sample_data.write_folder_to_label),
    }[kind]
    folder = Path(slicer.app.temporaryPath, "AppearanceModels samples", f"to-{kind.lower()}")
    if not (folder / "dataset.json").exists():
        with slicer.util.WaitCursor():
            write(folder)
    slicer.util.selectModule(module)
    slicer.util.getModuleWidget(module).panel.worklist.offer(folder)


def loadSample(kind: str) -> None:
    from appearance_models.scene import sample_data
    from AppearanceModelsLib import views

    with slicer.util.WaitCursor():
        if kind == "Training":
            scan = sample_data.add_training_scans(slicer.mrmlScene)[0]
        elif kind == "Unseen":
            scan = sample_data.add_unseen_scan(slicer.mrmlScene)
        else:
            scan = sample_data.add_scan_with_leak(slicer.mrmlScene)[0]
        views.showScan(scan)


class AppearanceModelsFileReader:
    def __init__(self, parent: Any) -> None:
        self.parent = parent

    def description(self) -> str:
        return _("Appearance model")

    def fileType(self) -> str:
        return "AppearanceModel"

    def extensions(self) -> list[str]:
        return [_("Appearance model") + " (*.mpam *.aam)"]

    def canLoadFileConfidence(self, filePath: str) -> float:
        return 0.9 if self.parent.supportedNameFilters(filePath) else 0.0

    def load(self, properties: dict[str, Any]) -> bool:
        from appearance_models.errors import InputError
        from appearance_models.scene.priors.choice import Priors
        from appearance_models.scene.segmenting.models import Models

        path = Path(properties["fileName"])
        try:
            node = (Priors if path.suffix.lower() == Priors.suffix else Models)(slicer.mrmlScene).open(path)
        except InputError as error:
            self.parent.userMessages().AddMessage(vtkCommand.ErrorEvent, str(error))
            return False
        self.parent.loadedNodes = [node.GetID()]
        return True
