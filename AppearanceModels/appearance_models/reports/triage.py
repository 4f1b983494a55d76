"""Inspecting or refining many cases, as batch jobs."""

import base64
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..cohort.case import Case
from ..cohort.finding import FileCase
from ..cohort.structures import structure_in
from ..errors import InputError
from ..imaging.grid import Grid
from ..imaging.segmentation import Segment, Segmentation
from ..imaging.volume import Volume
from ..inspection.classifier import BoundaryClassifier, ErrorMap
from ..inspection.prior import Prior
from ..inspection.regions import suspect_regions
from ..inspection.repair import deformations
from ..io.file_names import SLICER_SEGMENTATION, WRITABLE, suffix_of
from ..io.writing import write_segmentation
from ..prior.building import remove
from ..runtime.batch import Outcome, run_batch, worst_first
from ..runtime.progress import Steps
from .pictures import facing_view, png, slice_picture, surface_picture, suspicion_colors

_MOST_FOLDS = 12
_PICTURE_SIZE = 256

Loaded = tuple[Volume, Segmentation, Segment]


@dataclass(frozen=True)
class InspectJob:
    """Of the segments in `names`, by default the prior's own."""

    classifier: BoundaryClassifier
    names: Sequence[str] = ()
    modality: str = "auto"
    words = "Inspecting", "inspected"

    def outputs(self, case: Any, folder: Path) -> list[Path]:
        return []

    def load(self, case: Case) -> Loaded:
        scan, segmentation = case.load()
        return scan, segmentation, structure_in(segmentation, self.classifier.protocol.members, self.names)

    def run(self, case: Any, loaded: Loaded, folder: Path) -> dict[str, Any]:
        return summary_of(loaded[0], self.classifier.checked(loaded[0], loaded[2], self.modality))


@dataclass(frozen=True)
class RefineJob(InspectJob):
    words = "Refining", "refined"

    def outputs(self, case: FileCase, folder: Path) -> list[Path]:
        """In the same format as the input where that can be written."""
        suffix = suffix_of(case.segmentation) if case.segmentation else ""
        return [folder / f"{case.name}{suffix if suffix in WRITABLE else SLICER_SEGMENTATION}"]

    def run(self, case: FileCase, loaded: Loaded, folder: Path) -> dict[str, Any]:
        return self.write(loaded, self.outputs(case, folder)[0])

    def write(self, loaded: Loaded, output: Path, region: int | None = None) -> dict[str, Any]:
        """The file is on the input's own grid, enlarged only if the boundary has moved beyond it."""
        scan, drawn, segment = loaded
        maps = list(deformations(self.classifier, scan, segment, region, self.modality))
        refined = maps[-1].outline.segment
        indices = drawn.grid.to_index(np.vstack([drawn.grid.corners, refined.mask.grid.corners])).round()
        write_segmentation(Segmentation((refined,), Grid.around(indices, 1.0).moved(drawn.grid.affine)), output)
        return {
            "score_before": maps[0].score,
            "score": maps[-1].score,
            "volume_change_mm3": refined.volume - segment.volume,
        }


def triage(
    prior: Prior,
    cases: Sequence[Case],
    leave_out: bool = False,
    names: Sequence[str] = (),
    modality: str = "auto",
    folder: Path | None = None,
    executor: Executor | None = None,
) -> Steps[list[Outcome]]:
    """Worst first. With `leave_out`, no case is judged by what was learnt from it; of many, several go at a time."""
    own = [case.name for case in cases if leave_out and any(case.name == each.name for each in prior.subjects)]
    if leave_out and (len(prior.subjects) < 2 or not own):
        raise InputError(
            "leaving one out needs a prior of two subjects or more, and the cohort that it was built from."
        )
    outcomes = []
    for left_out in [*(own[fold::_MOST_FOLDS] for fold in range(min(len(own), _MOST_FOLDS))), []]:
        if group := [case for case in cases if (case.name in left_out if left_out else case.name not in own)]:
            others = yield from (remove(prior, left_out) if left_out else prior).trained(executor)
            outcomes += yield from run_batch(InspectJob(others.classifier, names, modality), group, folder, executor)
    return worst_first(outcomes)


def summary_of(scan: Volume, errors: ErrorMap) -> dict[str, Any]:
    """The pictures, PNG files in base 64, look at the worst region or else at the most suspect vertex."""
    surface, regions, colors = errors.outline.surface, suspect_regions(errors), suspicion_colors(errors.suspicion)
    patch = regions[0].vertices if regions else np.argsort(errors.suspicion)[-1:]
    point = regions[0].position if regions else surface.vertices[patch[0]]
    pictures = [surface_picture(surface, colors, facing_view(surface.normals[patch].sum(axis=0)), _PICTURE_SIZE)]
    pictures += [slice_picture(scan, surface, colors, point, axis, _PICTURE_SIZE) for axis in (2, 1, 0)]
    listed = [
        {"position_lps_mm": each.position.tolist(), "area_mm2": each.area, "direction": each.direction}
        | {"distance_mm": each.distance, "suspicion": each.suspicion}
        for each in regions
    ]
    return {
        "score": errors.score,
        "regions": listed,
        "pictures": [base64.b64encode(png(each)).decode() for each in pictures],
    }
