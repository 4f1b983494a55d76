"""Colouring a model by its scalars, with a legend."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import slicer
from vtkmodules.vtkCommonDataModel import vtkDataObject

from ..imaging.segmentation import Label
from .cache import recall, remember
from .outputs import write_scalars
from .state import nodes_of

Colour = tuple[float, float, float]

_TABLE = "AppearanceModels.Colours"


@dataclass(frozen=True)
class Scale:
    """Equal steps of colour from `low` to `high`. The legend shows their `names` if there are any, or else numbers."""

    title: str
    low: float
    high: float
    colours: tuple[Colour, ...]
    names: tuple[str, ...] = ()

    @classmethod
    def ramp(cls, title: str, low: float, high: float, stops: Sequence[Colour]) -> "Scale":
        """A smooth passage through evenly spaced colours."""
        places, steps = np.linspace(0, 1, len(stops)), np.linspace(0, 1, 64)
        red, green, blue = (np.interp(steps, places, channel).tolist() for channel in np.transpose(stops))
        return cls(title, low, high, tuple(zip(red, green, blue, strict=True)))

    @classmethod
    def categories(cls, title: str, names: Sequence[str], colours: Sequence[Colour]) -> "Scale":
        """One colour for each of the values 0, 1, 2..."""
        return cls(title, -0.5, len(names) - 0.5, tuple(colours), tuple(names))


def colour_by(node: slicer.vtkMRMLModelNode, scalars: str, scale: Scale) -> None:
    """Show the model's scalars of that name."""
    _paint(node, scalars, scale)
    display = node.GetDisplayNode()
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(display) or _new_legend(display)
    with slicer.util.NodeModify(legend):
        legend.SetTitleText(scale.title)
        legend.SetUseColorNamesForLabels(bool(scale.names))
        legend.SetLabelFormat(
            legend.GetDefaultTextLabelFormat() if scale.names else "%.2f" if scale.high <= 1 else "%.1f"
        )
        legend.SetSize(0.17 if scale.names else 0.1, 0.6)  # The width sets the size of the letters.
        legend.SetMaxNumberOfColors(len(scale.colours))


def colour_by_label(node: slicer.vtkMRMLModelNode, owners: np.ndarray, labels: Sequence[Label]) -> None:
    """Each vertex in the colour of the label that `owners` (V,) names, with no legend."""
    write_scalars(node, "Structure", owners)
    _paint(node, "Structure", Scale.categories("", [each.name for each in labels], [each.color for each in labels]))
    if legend := slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node.GetDisplayNode()):
        node.GetScene().RemoveNode(legend)


def make_way(outline: slicer.vtkMRMLDisplayableNode) -> None:
    """Show an outline so that it hides neither its map in 3D nor the scan on the slices."""
    outline.CreateDefaultDisplayNodes()
    display = outline.GetDisplayNode()
    display.SetVisibility3D(False)
    if display.IsA("vtkMRMLSegmentationDisplayNode"):
        display.SetVisibility(True)
        display.SetOpacity2DFill(min(display.GetOpacity2DFill(), 0.1))


def discard_coloured(node: slicer.vtkMRMLModelNode) -> None:
    """Remove a model, and then the colour table that its legend needs."""
    scene = node.GetScene()
    for each in filter(None, (node, node.GetNodeReference(_TABLE))):
        scene.RemoveNode(each)


def _paint(node: slicer.vtkMRMLModelNode, scalars: str, scale: Scale) -> None:
    display, table = node.GetDisplayNode(), _colour_table(node, scale)
    per_cell = node.GetMesh().GetCellData().HasArray(scalars)
    with slicer.util.NodeModify(display):
        display.SetActiveScalar(scalars, vtkDataObject.CELL if per_cell else vtkDataObject.POINT)
        display.SetAndObserveColorNodeID(table.GetID())
        display.SetScalarRangeFlag(display.UseManualScalarRange)
        display.SetScalarRange(scale.low, scale.high)
        display.SetScalarVisibility(True)


def _new_legend(display: slicer.vtkMRMLDisplayNode) -> slicer.vtkMRMLColorLegendDisplayNode:
    """In the 3D views only, above their orientation marker."""
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(display)
    with slicer.util.NodeModify(legend):
        legend.SetPosition(0.97, 0.62)
        for text in (legend.GetTitleTextProperty(), legend.GetLabelTextProperty()):
            text.SetFontFamilyToArial()
        for view in nodes_of(display.GetScene(), "vtkMRMLViewNode"):
            legend.AddViewNodeID(view.GetID())
    return legend


def _colour_table(node: slicer.vtkMRMLModelNode, scale: Scale) -> slicer.vtkMRMLColorTableNode:
    table = node.GetNodeReference(_TABLE)
    if table is None:
        table = node.GetScene().AddNewNodeByClass("vtkMRMLColorTableNode", f"{node.GetName()} colours")
        node.SetNodeReferenceID(_TABLE, table.GetID())
    if recall(table, "scale") != scale:
        with slicer.util.NodeModify(table):
            table.SetTypeToUser()
            table.SetNumberOfColors(len(scale.colours))
            for index, colour in enumerate(scale.colours):
                table.SetColor(index, scale.names[index] if scale.names else str(index), *colour)
        remember(table, "scale", scale)
    return table
