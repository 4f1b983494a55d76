"""The most probable mode, on a model node."""

from collections.abc import Sequence

import numpy as np
import slicer

from ...imaging.surface import Surface
from ...prior.borders import mode_regions
from ...prior.legend import LegendEntry
from ..colouring import Scale, colour_by
from ..outputs import write_scalars, write_surface


def write_modes(
    node: slicer.vtkMRMLModelNode,
    surface: Surface,
    probabilities: np.ndarray,
    entries: Sequence[LegendEntry],
    shift: np.ndarray | float = 0,
) -> None:
    """The cell array ``Mode`` counts the entries from the last, since a legend reads upwards."""
    regions, labels = mode_regions(surface, probabilities, entries)
    write_surface(node, regions.with_vertices(regions.vertices + shift), regions.normals)
    write_scalars(node, "Mode", len(entries) - 1 - labels, per_cell=True)
    upwards = entries[::-1]
    colour_by(node, "Mode", Scale.categories("", [each.name for each in upwards], [each.color for each in upwards]))
