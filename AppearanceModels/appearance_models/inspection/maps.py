"""An inspection as it is shown and stored: the verdicts, the findings, and the outlines coloured by them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..imaging.segmentation import Segment
from ..imaging.surface import Surface
from ..imaging.surface_meshing import surface_of
from .edits import Assessment
from .findings import Finding, Verdict
from .inspecting import Assessed

_VERTICES = 12_000  # Of all structures together.


@dataclass(frozen=True, eq=False)
class Inspection:
    """`regions` are the findings, worst first, with a prior's profiles at `offsets` (W,) millimetres along the normal.

    `suspicion` (V,) is the probability that the `surface` is wrong at a vertex, and `distance` (V,) the millimetres
    outward to where it probably belongs. There is no surface if nothing is drawn and nothing is found.
    """

    structures: tuple[Verdict, ...]
    regions: tuple[Finding, ...]
    surface: Surface | None
    suspicion: np.ndarray
    distance: np.ndarray
    offsets: np.ndarray
    remark: str = ""

    @property
    def score(self) -> float:
        """The lowest of the structures' expected Dice."""
        return min(each.score for each in self.structures)

    @classmethod
    def of(cls, assessed: Assessed) -> "Inspection":
        count = _VERTICES // max(len(assessed.structures), 3)
        maps = [found for each in assessed.structures if (found := error_map(each, count))]
        surface = Surface.joined([each[0] for each in maps]) if maps else None
        suspicion, distance = (np.concatenate([np.empty(0), *(each[column] for each in maps)]) for column in (1, 2))
        offsets = next((each.errors.offsets for each in assessed.structures if each.errors), np.empty(0))
        findings = tuple(finding for _, finding, _ in assessed.findings)
        return cls(
            assessed.verdicts,
            findings,
            surface,
            suspicion,
            distance,
            offsets,
            assessed.result.remark if assessed.result else "",
        )


def error_map(assessment: Assessment, vertex_count: int) -> tuple[Surface, np.ndarray, np.ndarray] | None:
    """A structure's outline, with the suspicion and distance (V,). A missing one is shown where it is expected."""
    drawn, errors = assessment.drawn, assessment.errors
    shown = drawn if drawn.voxel_count else next((edit.add for _, edit in assessment.findings), None)
    if not shown:
        return None
    surface = errors.outline.surface if errors and errors.outline.segment is drawn else surface_of(shown, vertex_count)
    suspicion, distance = np.zeros((2, len(surface.vertices)))
    if errors:
        nearest = KDTree(errors.outline.surface.vertices).query(surface.vertices)[1]
        suspicion, distance = errors.suspicion[nearest], errors.distance[nearest]
    for finding, edit in assessment.findings:
        voxels = None if edit.cleared else edit.add or edit.remove
        if edit.shift is not None and not errors:
            distance = surface.normals @ edit.shift
            share = abs(distance) / abs(distance).max()
        elif voxels:
            share = _nearness(voxels, surface)
            distance = np.where(share > 0.5, finding.distance, distance)
        else:
            share = np.full(len(suspicion), edit.vertices is None and edit.shift is None)
        suspicion = np.maximum(suspicion, finding.suspicion * share)
    return surface, suspicion, distance


def _nearness(voxels: Segment, surface: Surface) -> np.ndarray:
    """1 for the vertices (V,) that touch the voxels, and 0 for those a voxel away."""
    mask, step = voxels.mask.padded(1), surface.normals * voxels.mask.grid.spacing.min()
    return np.clip(2 * np.max([mask.sample(surface.vertices + side * step) for side in (-1, 0, 1)], axis=0), 0, 1)
