"""The demo's results as a scene that opens in Slicer, with or without this extension."""

import tempfile
from pathlib import Path

import numpy as np
import slicer

from ..imaging.affine import compose
from ..reports.pictures import suspicion_colors
from ..samples.demo import UNSEEN_INDEX, Demonstration
from ..samples.torso import sample_case, with_leak
from .colouring import Scale, colour_by
from .frames import flipped
from .headless import new_scene
from .outputs import add_segmentation, write_points, write_scalars, write_surface
from .sample_data import add_sample_scan
from .state import nodes_of

_ASIDE = [290, 0, 0]  # Millimetres in LPS from the inspected liver to the prior's, which stands beside the scan.
_TO_CAMERA = np.array([0, 780, 120])  # In RAS.


def write_scene(shown: Demonstration, path: Path) -> None:
    """The scene's own files go into the folder ``scene`` beside it."""
    with tempfile.TemporaryDirectory() as home:
        scene, _logics = new_scene(Path(home))
        _fill(scene, shown)
        scene.SetRootDirectory(str(path.absolute().parent))
        (folder := path.absolute().with_suffix("")).mkdir(exist_ok=True)
        for node in nodes_of(scene, "vtkMRMLStorableNode"):
            if node.GetSaveWithScene() and node.AddDefaultStorageNode() and (storage := node.GetStorageNode()):
                storage.SetFileName(str(folder / f"{node.GetName()}.{storage.GetDefaultWriteFileExtension()}"))
                storage.WriteData(node)
        scene.Commit(str(path.absolute()))


def _fill(scene: slicer.vtkMRMLScene, shown: Demonstration) -> None:
    scan = add_sample_scan(scene, shown.scan, sample_case(UNSEEN_INDEX).name)
    add_segmentation(scan, shown.result.segmentation.segments, "segmentation").GetDisplayNode().SetOpacity2DFill(0.25)
    add_segmentation(scan, with_leak(shown.truth).segments, "true labels with a leak").SetDisplayVisibility(False)
    match = shown.result.fitting.location.match
    parts = scene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode", "parts")
    write_points(parts, match.points[match.seen], [str(n + 1) for n in np.flatnonzero(match.seen)])
    parts.GetDisplayNode().SetPointLabelsVisibility(False)
    for view in ("Red", "Green", "Yellow"):
        composite = slicer.vtkMRMLSliceCompositeNode()
        composite.SetLayoutName(view)
        scene.AddNode(composite).SetBackgroundVolumeID(scan.GetID())

    prior, surface = shown.prior, shown.inspection.surface
    assert surface
    reference = prior.reference.moved(compose(np.eye(3), surface.centre - prior.reference.centre + _ASIDE))
    suspicion = Scale.ramp("Suspicion", 0, 1, suspicion_colors(np.linspace(0, 1, 9)).tolist())
    modes = Scale.categories("Mode", [mode.name for mode in prior.modes], [mode.color for mode in prior.modes])
    for name, mesh, values, scale in (
        ("liver with the leak", surface, shown.inspection.suspicion, suspicion),
        ("liver prior", reference, prior.probabilities().argmax(axis=1), modes),
    ):
        write_surface(model := scene.AddNewNodeByClass("vtkMRMLModelNode", name), mesh)
        write_scalars(model, scale.title, values)
        colour_by(model, scale.title, scale)
        scene.RemoveNode(slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(model))
    camera, middle = slicer.vtkMRMLCameraNode(), flipped((surface.centre + reference.centre) / 2)
    camera.SetLayoutName("1")
    camera.SetFocalPoint(middle)
    camera.SetPosition(middle + _TO_CAMERA)
    scene.AddNode(camera)
