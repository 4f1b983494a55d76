"""Steering the application's views."""

import numpy as np
import slicer

from appearance_models.scene.frames import flipped


def showScan(scan: slicer.vtkMRMLScalarVolumeNode) -> None:
    """Put the scan behind the slices. The views keep their zoom if it is there already."""
    composites = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    if any(composite.GetBackgroundVolumeID() != scan.GetID() for composite in composites):
        slicer.util.setSliceViewerLayers(background=scan, foreground=None, label=None, fit=True)


def jumpSlices(point: np.ndarray) -> None:
    """Take every slice through an LPS point (3,)."""
    slicer.modules.markups.logic().JumpSlicesToLocation(*flipped(point).tolist(), False)


def frame(points: np.ndarray, direction: np.ndarray | None = None) -> None:
    """Fill the 3D views with LPS points (N, 3), seen from `direction` (3,) or from where they are seen now."""
    corners = flipped(points)
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    radius = float(np.linalg.norm(corners - centre, axis=1).max())
    for node in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        camera = node.GetCamera()
        towards = np.array(camera.GetViewPlaneNormal()) if direction is None else flipped(direction)
        towards = towards / np.linalg.norm(towards)
        camera.SetFocalPoint(centre)
        camera.SetPosition(centre + towards * 1.05 * radius / np.sin(np.radians(camera.GetViewAngle() / 2)))
        camera.SetViewUp((0, 0, 1) if abs(towards[2]) < 0.9 else (0, 1, 0))
        camera.OrthogonalizeViewUp()
        camera.SetParallelScale(radius)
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
