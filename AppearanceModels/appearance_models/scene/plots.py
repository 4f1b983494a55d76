"""Curves as a Slicer plot chart."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import slicer

from .colouring import Colour
from .outputs import write_table

_TABLE, _SERIES = "AppearanceModels.Table", "AppearanceModels.Series"
_Series = slicer.vtkMRMLPlotSeriesNode
_STYLES = {  # Line, its width, and marker.
    "line": (_Series.LineStyleSolid, 3, _Series.MarkerStyleNone),
    "bold": (_Series.LineStyleSolid, 5, _Series.MarkerStyleNone),
    "dashed": (_Series.LineStyleDash, 1.5, _Series.MarkerStyleNone),
    "marks": (_Series.LineStyleNone, 1, _Series.MarkerStyleCircle),
}


@dataclass(frozen=True)
class Curve:
    """Points `x` (N,) and `y` (N,). A curve without a name stays out of the legend."""

    name: str
    x: np.ndarray
    y: np.ndarray
    colour: Colour
    style: Literal["line", "bold", "dashed", "marks"] = "line"


@dataclass(frozen=True)
class Plot:
    title: str
    x_title: str
    y_title: str
    curves: tuple[Curve, ...]


def band(name: str, x: np.ndarray, mean: np.ndarray, deviation: np.ndarray, colour: Colour) -> tuple[Curve, Curve]:
    """The mean (N,), and a dashed outline one deviation (N,) to either side of it."""
    upper, lower = mean + deviation, mean - deviation
    outline = Curve("", np.r_[x, x[::-1], x[0]], np.r_[upper, lower[::-1], upper[0]], colour, "dashed")
    return Curve(name, x, mean, colour), outline


def write_plot(chart: slicer.vtkMRMLPlotChartNode, plot: Plot) -> None:
    """Points that are not finite are left out. The chart's table and series are kept for the next plot."""
    curves = [curve for curve in map(_finite, plot.curves) if len(curve.x)]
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
            chart.SetAndObserveNthPlotSeriesNodeID(index, series.GetID())
        chart.SetTitle(plot.title)
        chart.SetXAxisTitle(plot.x_title)
        chart.SetYAxisTitle(plot.y_title)
        if curves:  # A plot view does not fit its axes again when only the values change.
            chart.SetXAxisRange(_range([curve.x for curve in curves]))
            chart.SetYAxisRange(_range([curve.y for curve in curves]))
        chart.SetXAxisRangeAuto(False)
        chart.SetYAxisRangeAuto(False)
        chart.SetTitleFontSize(16)
        chart.SetAxisTitleFontSize(14)
        chart.SetLegendFontSize(12)


def _finite(curve: Curve) -> Curve:
    kept = np.isfinite(curve.x) & np.isfinite(curve.y)
    return Curve(curve.name, curve.x[kept], curve.y[kept], curve.colour, curve.style)


def _range(series: list[np.ndarray]) -> tuple[float, float]:
    """From just below the lowest value to just above the highest, on round numbers."""
    values = np.concatenate(series)
    step = 10 ** np.floor(np.log10((np.ptp(values) or 1) / 3))
    return float(np.ceil(values.min() / step - 1.1) * step), float(np.floor(values.max() / step + 1.1) * step)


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
