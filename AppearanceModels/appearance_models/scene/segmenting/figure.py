"""A model drawn in the scene: its parts as points, the arcs of their graph, and its structures' surfaces."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
import slicer

from ...aam.structure import Structure
from ...imaging.surface import Surface
from ...imaging.surface_meshing import surface_of
from ...imaging.warp import Warp
from ...segmentation.model import AppearanceModel
from ..cache import recall, remember
from ..colouring import Colour, colour_by_label
from ..inputs import read_points
from ..outputs import write_lines, write_points, write_surface
from ..state import Reference, State
from ..text import _

_VERTICES = 9000  # Of all structures together.
_MOVED = 1e-3  # Millimetres.
PART_COLOUR, _PINNED, _REJECTED = (0.4, 1.0, 0.3), (1.0, 0.2, 0.7), (1.0, 0.55, 0.1)


class Figure(State):
    """`name` starts the names of its nodes, and tells this figure from others."""

    section = "figure"
    points = Reference()
    arcs = Reference()
    rejected = Reference()
    surface = Reference()

    def __init__(self, scene: slicer.vtkMRMLScene, module: str, name: str) -> None:
        super().__init__(scene)
        self.module, self._name = module, name

    @property
    def visible(self) -> bool:
        return any(node.GetDisplayVisibility() for node in self._nodes())

    def set_visible(self, visible: bool) -> None:
        for node in self._nodes():
            node.SetDisplayVisibility(visible)

    def clear(self) -> None:
        self.discard("points", "arcs", "rejected", "surface")

    def draw_parts(
        self,
        places: np.ndarray,
        labels: Sequence[str],
        arcs: Sequence[tuple[int, int]],
        pinned: Collection[int] = (),
        hidden: Collection[int] = (),
    ) -> None:
        """Parts at `places` (N, 3), and arcs between pairs of them."""
        node = self._markups("points", _("parts"), PART_COLOUR, 2.6)
        with slicer.util.NodeModify(node):
            node.SetFixedNumberOfControlPoints(False)
            write_points(node, places, labels)
            for index in range(len(places)):
                node.SetNthControlPointSelected(index, index in pinned)
                node.SetNthControlPointVisibility(index, index not in hidden)
            node.SetFixedNumberOfControlPoints(True)
        remember(node, "places", places)
        is_new, lines = self.arcs is None, self._output("arcs", "vtkMRMLModelNode", _("arcs"))
        write_lines(lines, places, np.reshape(arcs, (-1, 2)))
        if is_new:
            display = lines.GetDisplayNode()
            display.SetColor(0.9, 0.9, 0.9)
            display.SetLighting(False)
            display.SetLineWidth(1.5)
            display.SetVisibility2D(False)

    def moved_parts(self) -> dict[int, np.ndarray]:
        """The places (3,) of the parts that someone has moved since they were drawn."""
        drawn = recall(self.points, "places")
        if drawn is None or len(places := read_points(self.points)) != len(drawn):
            return {}
        return {int(part): places[part] for part in np.flatnonzero(np.linalg.norm(places - drawn, axis=1) > _MOVED)}

    def draw_rejected(self, places: np.ndarray, labels: Sequence[str]) -> None:
        node = self._markups("rejected", _("rejected candidates"), _REJECTED, 1.8)
        with slicer.util.NodeModify(node):
            node.SetLocked(True)
            write_points(node, places, labels)
            for index in range(len(places)):
                node.SetNthControlPointSelected(index, False)

    def draw_structures(self, model: AppearanceModel, warps: Sequence[Warp]) -> None:
        """Each structure's mean shape under its own warp, in its label's colour."""
        mean, owners = mean_surface(model.structures)
        vertices = np.concatenate([warp(mean.vertices[owners == index]) for index, warp in enumerate(warps)])
        is_new, node = self.surface is None, self._output("surface", "vtkMRMLModelNode", _("surface"))
        with slicer.util.NodeModify(node):
            write_surface(node, mean.with_vertices(vertices))
            colour_by_label(node, owners, model.labels)
        if is_new:
            node.GetDisplayNode().SetOpacity(0.6)
            node.GetDisplayNode().SetAmbient(0.25)

    def _nodes(self) -> list[slicer.vtkMRMLDisplayableNode]:
        return [node for node in (self.points, self.arcs, self.rejected, self.surface) if node]

    def _output(self, reference: str, node_class: str, name: str) -> slicer.vtkMRMLDisplayableNode:
        return self.output(reference, node_class, f"{self._name} {name}")

    def _markups(self, reference: str, name: str, colour: Colour, size: float) -> slicer.vtkMRMLMarkupsNode:
        is_new, node = getattr(self, reference) is None, self._output(reference, "vtkMRMLMarkupsFiducialNode", name)
        if is_new:
            node.CreateDefaultDisplayNodes()
            display = node.GetDisplayNode()
            display.SetColor(colour)
            display.SetSelectedColor(_PINNED)
            display.SetGlyphScale(size)
            display.SetTextScale(1.3 * size)
            display.SetOccludedVisibility(True)
            display.SetOccludedOpacity(0.7)
            display.SetSnapMode(display.SnapModeUnconstrained)
        return node


@lru_cache(maxsize=1)
def mean_surface(structures: tuple[Structure, ...]) -> tuple[Surface, np.ndarray]:
    """All mean shapes as one surface, and the index (V,) of the structure that each vertex belongs to."""
    surfaces = [surface_of(each.mean, _VERTICES // max(len(structures), 3)) for each in structures]
    counts = [len(each.vertices) for each in surfaces]
    joined = Surface.joined(surfaces)
    once = joined.diffused(joined.vertices, 6)  # Removes the voxels' steps; the second term undoes the shrinking.
    return joined.with_vertices(2 * once - joined.diffused(once, 6)), np.repeat(np.arange(len(surfaces)), counts)
