"""Curves as a Slicer plot chart."""

import numpy as np
import slicer

from ..reports.curves import Curve, Plot, finite, round_range
from ..reports.drawing import INK
from .outputs import write_table

_TABLE, _SERIES = "AppearanceModels.Table", "AppearanceModels.Series"
_DARK, _IN_INK = "AppearanceModels.Dark", "AppearanceModels.Ink"
_Series = slicer.vtkMRMLPlotSeriesNode
_STYLES = {  # Line, its width, and marker.
    "line": (_Series.LineStyleSolid, 3, _Series.MarkerStyleNone),
    "bold": (_Series.LineStyleSolid, 5, _Series.MarkerStyleNone),
    "dashed": (_Series.LineStyleDash, 1.5, _Series.MarkerStyleNone),
    "band": (_Series.LineStyleDash, 1.5, _Series.MarkerStyleNone),
    "thin": (_Series.LineStyleSolid, 1.5, _Series.MarkerStyleNone),
    "marks": (_Series.LineStyleNone, 1, _Series.MarkerStyleCircle),
}


def write_plot(chart: slicer.vtkMRMLPlotChartNode, plot: Plot) -> None:
    """Points that are not finite are left out. The chart's table and series are kept for the next plot."""
    curves = [curve for curve in map(finite, plot.curves) if len(curve.x)]
    length = max((len(curve.x) for curve in curves), default=0)
    columns = {
        f"{axis}{index}": values[np.minimum(np.arange(length), len(values) - 1)]  # Short curves repeat their end.
        for index, curve in enumerate(curves)
        for axis, values in (("x", curve.x), ("y", curve.y))
    }
    with slicer.util.NodeModify(chart):
        table = _part(chart, _TABLE, 0, "vtkMRMLTableNode")
        while chart.GetNumberOfPlotSeriesNodes() > len(curves):
            chart.RemoveNthPlotSeriesNodeID(chart.GetNumberOfPlotSeriesNodes() - 1)
        write_table(table, columns)
        for index, curve in enumerate(curves):
            series = _part(chart, _SERIES, index, "vtkMRMLPlotSeriesNode")
            _write_series(series, table, index, curve)
            series.SetAttribute(_IN_INK, "true" if curve.colour == INK else None)
            chart.SetAndObserveNthPlotSeriesNodeID(index, series.GetID())
        set_dark(chart, bool(chart.GetAttribute(_DARK)))
        chart.SetTitle(plot.title)
        chart.SetXAxisTitle(plot.x_title)
        chart.SetYAxisTitle(plot.y_title)
        if curves:  # A plot view does not fit its axes again when only the values change.
            low, high = round_range([curve.x for curve in curves])
            chart.SetXAxisRange(low, high + plot.spare * (high - low))
            chart.SetYAxisRange(round_range([curve.y for curve in curves]))
        chart.SetXAxisRangeAuto(False)
        chart.SetYAxisRangeAuto(False)
        chart.SetTitleFontSize(16)
        chart.SetAxisTitleFontSize(14)
        chart.SetLegendFontSize(12)


def set_dark(chart: slicer.vtkMRMLPlotChartNode, dark: bool) -> None:
    """On a dark ground, the curves that are drawn in ink are light."""
    chart.SetAttribute(_DARK, "true" if dark else None)
    for series in map(chart.GetNthPlotSeriesNode, range(chart.GetNumberOfPlotSeriesNodes())):
        if series and series.GetAttribute(_IN_INK):
            series.SetColor(*(1 - each if dark else each for each in INK))


def _part(chart: slicer.vtkMRMLPlotChartNode, role: str, index: int, node_class: str) -> slicer.vtkMRMLNode:
    """A node that serves only this chart, and so is hidden from the user's lists."""
    if chart.GetNthNodeReference(role, index) is None:
        node = getattr(slicer, node_class)()
        node.SetName(f"{chart.GetName()} data")
        node.HideFromEditorsOn()
        chart.SetNthNodeReferenceID(role, index, chart.GetScene().AddNode(node).GetID())
    return chart.GetNthNodeReference(role, index)


def _write_series(
    series: slicer.vtkMRMLPlotSeriesNode, table: slicer.vtkMRMLTableNode, index: int, curve: Curve
) -> None:
    line, width, marker = _STYLES[curve.style]
    with slicer.util.NodeModify(series):
        series.SetName(curve.name)
        series.SetAttribute("AppearanceModels.Nameless", None if curve.name else "true")  # See the hidden module.
        series.SetPlotType(series.PlotTypeScatter)
        series.SetXColumnName(f"x{index}")
        series.SetYColumnName(f"y{index}")
        series.SetAndObserveTableNodeID(table.GetID())
        series.SetColor(*curve.colour)
        series.SetLineStyle(line)
        series.SetLineWidth(width)
        series.SetMarkerStyle(marker)
        series.SetMarkerSize(12)
