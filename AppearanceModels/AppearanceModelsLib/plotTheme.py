"""Slicer's plot view is white in every theme. While it shows one of our charts, it takes the theme's colours."""

import qt
import slicer

from appearance_models.scene.cache import cached
from appearance_models.scene.plots import set_dark
from appearance_models.scene.state import OUTPUT

_LIGHT = {"paper": (1.0, 0.992, 0.965), "ink": (0.0, 0.0, 0.0), "grid": (0.95, 0.95, 0.95)}  # Slicer's own.
_DARK = {"paper": (0.13, 0.13, 0.13), "ink": (0.9, 0.9, 0.9), "grid": (0.24, 0.24, 0.24)}


def followTheme(view: slicer.vtkMRMLPlotViewNode) -> None:
    """From now on: another module's chart gets Slicer's colours back."""
    cached(view, "theme", None, lambda: view.AddObserver("ModifiedEvent", _paint))
    _paint(view)


def _paint(view: slicer.vtkMRMLPlotViewNode, *event: str) -> None:
    manager, node = slicer.app.layoutManager(), view.GetPlotChartNode()
    if manager is None or (widget := manager.viewWidget(view)) is None:
        return
    isOurs = bool(node and node.GetAttribute(OUTPUT))
    isDark = isOurs and slicer.app.palette().color(qt.QPalette.Window).lightness() < 128
    if isOurs:
        set_dark(node, isDark)
    chart, colours = widget.plotView().chart(), _DARK if isDark else _LIGHT
    legend, axes = chart.GetLegend(), [chart.GetAxis(side) for side in range(4)]
    for brush in (chart.GetBackgroundBrush(), legend.GetBrush()):
        brush.SetColorF(*colours["paper"])
    texts = [each for axis in axes for each in (axis.GetTitleProperties(), axis.GetLabelProperties())]
    for text in (chart.GetTitleProperties(), legend.GetLabelProperties(), *texts):
        text.SetColor(colours["ink"])
    for axis in axes:
        axis.GetPen().SetColorF(*colours["ink"])
        axis.GetGridPen().SetColorF(*colours["grid"])
    widget.plotView().scene().SetDirty(True)
