"""Steering the application's views."""

from collections.abc import Callable

import numpy as np
import qt
import slicer
from vtkmodules.vtkRenderingCore import vtkCamera

from appearance_models.scene.frames import flipped
from appearance_models.scene.pairing import outline_nodes, outputs_elsewhere, scans_of

_STANDING_IN = "AppearanceModels.StandingIn"
_hiders: dict[str, Callable[[], None]] = {}  # By module.


def share(module: str, hide: Callable[[], None]) -> None:
    """Say what takes all of a panel's drawings out of the views."""
    _hiders[module] = hide


def take(module: str) -> None:
    """Hide the other panel's drawings, unless the user is elsewhere and may be looking at them."""
    for other, hide in _hiders.items():
        if other != module == slicer.util.selectedModule():
            hide()


def isShown(scan: slicer.vtkMRMLScalarVolumeNode) -> bool:
    composites = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    return any(scan.GetID() in (each.GetBackgroundVolumeID(), each.GetForegroundVolumeID()) for each in composites)


def showScan(scan: slicer.vtkMRMLScalarVolumeNode) -> None:
    """Put the scan behind the slices, without other scans' outlines and maps. The zoom stays if it is there."""
    for node in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        node.SetUseLabelOutline(True)  # A filled label map would hide the scan.
    composites = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    if any(composite.GetBackgroundVolumeID() != scan.GetID() for composite in composites):
        slicer.util.setSliceViewerLayers(background=scan, foreground=None, label=None, fit=True)
    outlines = outline_nodes(scan.GetScene())
    for outline, own in zip(outlines, scans_of(outlines), strict=True):
        if own not in (None, scan):
            outline.SetDisplayVisibility(False)
    for node in outputs_elsewhere(scan):
        node.SetDisplayVisibility(False)


def showSlicesIn3D(shown: bool) -> None:
    """For as long as there is nothing else to see there. Slices that the user has put there stay."""
    for node in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        if shown != bool(node.GetSliceVisible()) and (shown or node.GetAttribute(_STANDING_IN)):
            node.SetSliceVisible(shown)
            node.SetAttribute(_STANDING_IN, "true" if shown else None)


def jumpSlices(point: np.ndarray) -> None:
    """Take every slice through an LPS point (3,)."""
    slicer.modules.markups.logic().JumpSlicesToLocation(*flipped(point).tolist(), False)


def fitSlices(points: np.ndarray) -> None:
    """Centre the slices on LPS points (N, 3), and zoom to them with some of their surroundings."""
    slicer.app.processEvents(qt.QEventLoop.ExcludeUserInputEvents)  # A new layout must have sized its views.
    corners = flipped(points)
    for node in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        axes = slicer.util.arrayFromVTKMatrix(node.GetSliceToRAS())[:3, :3]
        along, pixels = corners @ axes, np.array(node.GetDimensions()[:2])
        node.SetFieldOfView(*(1.4 * max(np.ptp(along[:, :2], axis=0) / pixels) * pixels), node.GetFieldOfView()[2])
        node.SetXYZOrigin(0, 0, 0)
        node.JumpSliceByCentering(*axes @ (along.min(axis=0) + along.max(axis=0)) / 2)


def frame(points: np.ndarray, direction: np.ndarray | None = None) -> None:
    """Fill the 3D views with LPS points (N, 3), seen from `direction` (3,) or from where they are seen now."""
    corners = flipped(points)
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    radius = float(np.linalg.norm(corners - centre, axis=1).max())
    for node in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        camera = vtkCamera()  # The views must not see the steps in between.
        camera.DeepCopy(node.GetCamera())
        towards = np.array(camera.GetViewPlaneNormal()) if direction is None else flipped(direction)
        towards = towards / np.linalg.norm(towards)
        camera.SetFocalPoint(centre)
        camera.SetPosition(centre + towards * 1.1 * radius / np.sin(np.radians(camera.GetViewAngle() / 2)))
        camera.SetViewUp((0, 0, 1) if abs(towards[2]) < 0.9 else (0, 1, 0))
        camera.OrthogonalizeViewUp()
        camera.SetParallelScale(radius)
        node.GetCamera().DeepCopy(camera)
        node.GetCamera().Modified()
        node.ResetClippingRange()
    for view in slicer.util.getNodesByClass("vtkMRMLViewNode"):
        view.SetBoxVisible(False)
        view.SetAxisLabelsVisible(False)
        view.SetOrientationMarkerType(view.GetOrientationMarkerType() or view.OrientationMarkerTypeHuman)


def edit(scan: slicer.vtkMRMLScalarVolumeNode, segmentation: slicer.vtkMRMLSegmentationNode, segmentId: str) -> None:
    """Open a segment in Segment Editor."""
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(scan)
    editor.setCurrentSegmentID(segmentId)


def scrollTo(widget: qt.QWidget) -> None:
    """Bring a widget's top to the top of the module panel, as far as that scrolls."""
    area = widget.parent()
    while area is not None and not area.inherits("QScrollArea"):
        area = area.parent()
    if area is not None:
        slicer.app.processEvents(qt.QEventLoop.ExcludeUserInputEvents)  # The panel must have its new height.
        area.verticalScrollBar().value = widget.mapTo(area.widget(), qt.QPoint(0, 0)).y()
