"""A real MRML scene without the application, from the slicer-core wheel."""

from pathlib import Path

import slicer


def new_scene(home: Path) -> tuple[slicer.vtkMRMLScene, list[slicer.vtkMRMLAbstractLogic]]:
    """The scene, and the logics that must be kept for as long as it is used. `home` is an empty scratch folder."""
    scene, application = slicer.vtkMRMLScene(), slicer.vtkSlicerApplicationLogic()
    (home / "ColorFiles").mkdir()
    application.SetHomeDirectory(str(home))
    application.SetShareDirectory(".")
    application.SetMRMLScene(scene)
    logics = {
        name: getattr(slicer, f"vtkSlicer{kind}Logic")()
        for name, kind in (("Segmentations", "SegmentationsModule"), ("Markups", "Markups"), ("Colors", "Color"))
    }
    for name, logic in logics.items():
        logic.SetMRMLApplicationLogic(application)
        application.SetModuleLogic(name, logic)
        logic.SetMRMLScene(scene)
    return scene, [application, *logics.values()]
