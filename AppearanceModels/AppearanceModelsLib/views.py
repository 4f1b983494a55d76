"""Steering the application's views."""

import numpy as np
import qt
import slicer
from vtkmodules.vtkRenderingCore import vtkCamera

from appearance_models.scene.frames import flipped
from appearance_models.scene.pairing import scans_of


def showScan(scan: slicer.vtkMRMLScalarVolumeNode) -> None:
    """Put the scan behind the slices, without other scans' segmentations. The zoom stays if it is there already."""
    for node in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        node.SetUseLabelOutline(True)  # A filled label map would hide the scan.
    composites = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    if any(composite.GetBackgroundVolumeID() != scan.GetID() for composite in composites):
        slicer.util.setSliceViewerLayers(background=scan, foreground=None, label=None, fit=True)
        segmentations = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
        for segmentation, own in zip(segmentations, scans_of(segmentations), strict=True):
            if own not in (None, scan):
                segmentation.SetDisplayVisibility(False)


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


def showChart(chart: slicer.vtkMRMLPlotChartNode) -> None:
    """Show a chart beside the 3D view and above the slices, unless the layout has a plot view already."""
    logic, manager = slicer.modules.plots.logic(), slicer.app.layoutManager()
    if logic.GetLayoutWithPlot(manager.layout) != manager.layout:
        manager.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalPlotView)
    logic.ShowChartInLayout(chart)


def edit(scan: slicer.vtkMRMLScalarVolumeNode, segmentation: slicer.vtkMRMLSegmentationNode, segmentId: str) -> None:
    """Open a segment in Segment Editor."""
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(scan)
    editor.setCurrentSegmentID(segmentId)
