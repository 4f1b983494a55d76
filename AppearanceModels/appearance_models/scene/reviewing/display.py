"""An inspection in the views: the coloured outline, a proposed repair, and the side from which to see a finding."""

import itertools

import numpy as np
import slicer

from ...imaging.segmentation import Label, Segment, Segmentation
from ...imaging.volume import Volume
from ...inspection.edits import covering
from ...inspection.findings import DENT, LEAK, MISSING, SHIFTED, SWAPPED, WRONG_ORGAN, Finding
from ...inspection.maps import Inspection
from ...reports.pictures import suspicion_colors
from ..colouring import Scale, colour_by
from ..outputs import add_segments, write_scalars, write_surface
from ..text import _

_IN, _RIGHT, _OUT = (0.1, 0.3, 0.9), (0.92, 0.92, 0.92), (0.9, 0.1, 0.1)
_ADDED, _REMOVED = (0.2, 1.0, 0.2), (1.0, 0.2, 0.9)
_OF_THE_WHOLE, _ANTERIOR = (MISSING, SHIFTED, SWAPPED, WRONG_ORGAN), np.array([0.0, -1.0, 0.0])
_SIDES = np.array([each for each in itertools.product((-1, 0, 1), repeat=3) if any(each)])


def write_map(model: slicer.vtkMRMLModelNode, inspection: Inspection, name: str) -> None:
    """Coloured by ``suspicion``, or by the ``distance`` that the outline lies outside the probable boundary."""
    assert inspection.surface
    write_surface(model, inspection.surface)
    write_scalars(model, "suspicion", inspection.suspicion)
    write_scalars(model, "distance", -inspection.distance)
    reach = max(float(np.abs(inspection.distance).max()), inspection.surface.spacing)
    scales = {
        "suspicion": Scale.ramp(_("Suspicion"), 0, 1, suspicion_colors(np.linspace(0, 1, 9)).tolist()),
        "distance": Scale.ramp(_("Too far out (mm)"), -reach, reach, [_IN, _RIGHT, _OUT]),
    }
    colour_by(model, name, scales[name])


def changes(before: Segmentation, after: Segmentation) -> list[Segment]:
    """The voxels that a repair adds to each segment, and those that it takes away."""
    found: list[Segment] = []
    for old, new in itertools.zip_longest(before.segments, after.segments):
        grid = covering(new.mask.grid if new.voxel_count else before.grid, [each for each in (old, new) if each])
        had, has = old.on(grid) if old else np.zeros(grid.shape, bool), new.on(grid)
        for name, colour, voxels in ((_("added"), _ADDED, has & ~had), (_("removed"), _REMOVED, had & ~has)):
            if voxels.any():
                found.append(Segment.from_mask(Label(name, len(found) + 1, colour), Volume(voxels, grid)))
    return found


def write_repair(
    node: slicer.vtkMRMLSegmentationNode, scan: slicer.vtkMRMLScalarVolumeNode, changed: list[Segment]
) -> None:
    """Faintly filled, so that the scan shows through."""
    node.GetSegmentation().RemoveAllSegments()
    add_segments(node, changed, scan)
    node.GetDisplayNode().SetOpacity2DFill(0.3)
    node.SetDisplayVisibility(True)


def viewpoint(inspection: Inspection, finding: Finding) -> tuple[np.ndarray, np.ndarray | None]:
    """The point (3,) to take the slices through, midway in the error, and the side from which nothing hides it."""
    if (surface := inspection.surface) is None:
        return finding.position, None
    is_suspect = inspection.suspicion >= finding.suspicion / 2
    vertex = np.lexsort([np.linalg.norm(surface.vertices - finding.position, axis=1), ~is_suspect])[0]
    outward = _unit(finding.position - surface.vertices.mean(axis=0) + _ANTERIOR * surface.spacing)
    normal = _unit(outward + _ANTERIOR / 2) if finding.kind in _OF_THE_WHOLE else surface.normals[vertex]
    sides = np.vstack([normal, _unit(_SIDES)])
    sides, offsets = sides[sides @ normal > 0.3], surface.vertices[~is_suspect] - surface.vertices[vertex]
    along = offsets @ sides.T
    aside = np.sum(offsets**2, axis=1)[:, None] - along**2
    hiding = np.sum((along > 3 * surface.spacing) & (aside < (2 * surface.spacing) ** 2), axis=0)
    side = sides[np.lexsort([-sides @ (normal + outward / 2), hiding])[0]]
    # A prior's finding lies on the outline, and a model's at the outer end of the error.
    step = finding.distance if finding.profile.size else -abs(finding.distance) * (finding.kind in (LEAK, DENT))
    return finding.position + normal * step / 2, side


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
