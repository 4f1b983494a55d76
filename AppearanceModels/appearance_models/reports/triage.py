"""Inspecting, auditing or refining many cases, as batch jobs."""

import base64
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..cohort.case import Case
from ..cohort.finding import FileCase
from ..errors import InputError
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Volume
from ..inspection.audit import Audit
from ..inspection.inspecting import Model, assess
from ..inspection.maps import Inspection
from ..inspection.prior import Prior
from ..inspection.repair import repair
from ..io.file_names import SLICER_SEGMENTATION, WRITABLE, suffix_of
from ..io.writing import write_segmentation
from ..prior.building import remove
from ..runtime.batch import Outcome, run_batch, worst_first
from ..runtime.progress import Steps
from ..segmentation.model import AppearanceModel
from .pictures import facing_view, png, slice_picture, surface_picture, suspicion_colors

_MOST_FOLDS = 12
_PICTURE_SIZE = 256

Loaded = tuple[Volume, Segmentation]


@dataclass(frozen=True)
class InspectJob:
    """`names` and `modality` are as for `assess`."""

    model: Model
    names: Sequence[str] = ()
    modality: str = "auto"
    words = "Inspecting", "inspected"

    def outputs(self, case: Any, folder: Path) -> list[Path]:
        return []

    def load(self, case: Case) -> Loaded:
        return case.load()

    def run(self, case: Any, loaded: Loaded, folder: Path) -> dict[str, Any]:
        return summary_of(loaded[0], Inspection.of(assess(self.model, *loaded, self.names, self.modality)))


@dataclass(frozen=True)
class RefineJob(InspectJob):
    words = "Refining", "refined"

    def outputs(self, case: FileCase, folder: Path) -> list[Path]:
        """In the same format as the input where that can be written."""
        suffix = suffix_of(case.segmentation) if case.segmentation else ""
        return [folder / f"{case.name}{suffix if suffix in WRITABLE else SLICER_SEGMENTATION}"]

    def run(self, case: FileCase, loaded: Loaded, folder: Path) -> dict[str, Any]:
        return self.write(loaded, self.outputs(case, folder)[0])

    def write(self, loaded: Loaded, output: Path, finding: int | None = None) -> dict[str, Any]:
        scan, before = loaded[0], assess(self.model, *loaded, self.names, self.modality)
        repaired = repair(self.model, scan, before, finding)
        write_segmentation(repaired, output, scan.grid)
        after = assess(self.model, scan, repaired, self.names, self.modality, like=before)
        pairs = list(zip(before.verdicts, after.verdicts, strict=True))
        scores = {"score_before": min(each.score for each, _ in pairs), "score": min(each.score for _, each in pairs)}
        mended = [
            each for n, (_, each, _) in enumerate(before.findings) if n == finding or (finding is None and each.is_sure)
        ]
        change = 1000 * sum(new.volume_ml - old.volume_ml for old, new in pairs)
        return scores | {
            "volume_change_mm3": change,
            "mended": "; ".join(f"{each.structure}: {each.description}" for each in mended),
        }


def triage(
    model: Model,
    cases: Sequence[Case],
    leave_out: bool = False,
    names: Sequence[str] = (),
    modality: str = "auto",
    folder: Path | None = None,
    executor: Executor | None = None,
) -> Steps[list[Outcome]]:
    """Worst first. With `leave_out`, no case is judged by what a prior learnt from it; several may go at a time."""
    subjects = [each.name for each in model.subjects] if leave_out and isinstance(model, Prior) else []
    own = [case.name for case in cases if case.name in subjects]
    if leave_out and (len(subjects) < 2 or not own):
        raise InputError(
            "leaving one out needs a prior of two subjects or more, and its cohort. Without one, use audit."
        )
    outcomes = []
    for left_out in [*(own[fold::_MOST_FOLDS] for fold in range(min(len(own), _MOST_FOLDS))), []]:
        if group := [case for case in cases if (case.name in left_out if left_out else case.name not in own)]:
            others = yield from ready(model, left_out, executor)
            outcomes += yield from run_batch(InspectJob(others, names, modality), group, folder, executor)
    return worst_first(outcomes)


def ready(model: Model, left_out: Sequence[str], executor: Executor | None) -> Steps[Model]:
    """A model as it is, or a prior with its classifier learnt from all subjects but those `left_out`."""
    if not isinstance(model, Prior):
        return model
    known = [each.name for each in model.subjects if each.name in left_out]
    return (yield from (remove(model, known) if known else model).trained(executor))


def audit(
    cases: Sequence[Case],
    names: Sequence[str] = (),
    modality: str = "auto",
    executor: Executor | None = None,
    keep: Callable[[AppearanceModel, Sequence[Case]], object] = lambda model, cases: None,
) -> Steps[list[Outcome]]:
    """Worst first, each case judged by a model that was trained briefly on some of the others.

    `keep` is given each of these models, with the cases that it judges.
    """
    plan, outcomes = (yield from Audit.of(cases, names, modality, executor)), list[Outcome]()
    for fold in plan.folds(cases):
        doubted = [
            each.name
            for each in outcomes
            if each.summary and any(own["doubtful"] for own in each.summary["structures"])
        ]
        model = yield from plan.model([case.name for case in fold], doubted, executor)
        keep(model, fold)
        outcomes += yield from run_batch(InspectJob(model, (), modality), fold, None, executor)
    return worst_first(outcomes)


def summary_of(scan: Volume, inspection: Inspection, pictured: bool = True) -> dict[str, Any]:
    """The structures come worst first. The pictures are PNG files in base 64."""
    regions = [
        {
            key: getattr(each, key)
            for key in ("structure", "kind", "description", "other", "volume_ml", "direction", "suspicion")
        }
        | {"position_lps_mm": each.position.tolist(), "area_mm2": each.area, "distance_mm": each.distance}
        for each in inspection.regions
    ]
    structures = [asdict(each) for each in sorted(inspection.structures, key=lambda each: each.score)]
    pictures = [base64.b64encode(png(each)).decode() for each in _pictures(scan, inspection)] if pictured else []
    return {
        "score": inspection.score,
        "structures": structures,
        "regions": regions,
        "remark": inspection.remark,
        "pictures": pictures,
    }


def _pictures(scan: Volume, inspection: Inspection) -> list[np.ndarray]:
    """The surface and three slices, at the worst finding."""
    if (surface := inspection.surface) is None:
        return []
    colors, point = (
        suspicion_colors(inspection.suspicion),
        next((each.position for each in inspection.regions), surface.centre),
    )
    front = surface_picture(surface, colors, facing_view(point - surface.centre), _PICTURE_SIZE)
    return [front, *(slice_picture(scan, surface, colors, point, axis, _PICTURE_SIZE) for axis in (2, 1, 0))]
