"""The most probable mode, on a model node."""

from collections.abc import Sequence

import numpy as np
import slicer

from ...prior.borders import mode_regions
from ...prior.legend import LegendEntry
from ...prior.model import MultimodalPrior
from ..colouring import Scale, colour_by
from ..outputs import write_scalars, write_surface

_AMBIENT = 0.15  # Colours in shadow must still match the legend.


def write_modes(
    node: slicer.vtkMRMLModelNode,
    prior: MultimodalPrior,
    subject: int | None,
    entries: Sequence[LegendEntry],
    smoothed: bool,
    shift: np.ndarray | float = 0,
) -> None:
    """The cell array ``Mode`` counts the entries from the last, since a legend reads upwards."""
    regions, labels = mode_regions(prior, subject, entries, smoothed)
    write_surface(node, regions.with_vertices(regions.vertices + shift), regions.normals)
    write_scalars(node, "Mode", len(entries) - 1 - labels, per_cell=True)
    node.GetDisplayNode().SetAmbient(_AMBIENT)
    upwards = entries[::-1]
    colour_by(node, "Mode", Scale.categories("", [each.name for each in upwards], [each.color for each in upwards]))
