"""Ranking a cohort's segmentations, worst first."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..cohort.case import Case
from ..errors import InputError, NotFoundError, listing
from ..imaging.volume import Volume
from ..inspection.classifier import Judge, Verdict
from ..inspection.regions import Region, suspect_regions
from ..prior.building import remove_subjects
from ..prior.model import Prior
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .pictures import facing_view, png, slice_picture, surface_picture, suspicion_colors

_MOST_FOLDS = 12
_PICTURE_SIZE = 256


@dataclass(frozen=True, eq=False)
class Finding:
    """One case's score and regions. Each picture is the bytes of a PNG file: the surface, then three slices."""

    name: str
    score: float
    regions: tuple[Region, ...]
    pictures: tuple[np.ndarray, ...]

    @property
    def headline(self) -> str:
        return self.regions[0].description if self.regions else "none"


@dataclass(frozen=True, eq=False)
class Triage:
    """Findings on a structure, worst first, and a message for each case that could not be judged."""

    structure: str
    findings: tuple[Finding, ...]
    skipped: tuple[str, ...]


def triage(
    prior: Prior, cases: Sequence[Case], executor: Executor | None = None, names: Sequence[str] = ()
) -> Steps[Triage]:
    """Inspect the segments in `names`, by default the prior's own, in every case. A bad case stops no other."""
    results = yield from map_steps(partial(_outcome, prior.judge, names), cases, "Inspecting", executor)
    return _ranked(prior, results)


def leave_one_out(
    prior: Prior, cases: Sequence[Case], executor: Executor | None = None, names: Sequence[str] = ()
) -> Steps[Triage]:
    """As `triage`, but no case is judged by what was learnt from it. A large prior leaves out several at a time."""
    if len(prior.subjects) < 2:
        raise InputError("leaving one out needs a prior of at least two subjects. Add one.")
    known = {subject.name for subject in prior.subjects}
    own = [case for case in cases if case.name in known]
    if not own:
        raise InputError(
            "no case has the name of one of the prior's subjects. Choose the cohort that it was built from."
        )
    groups = [own[fold::_MOST_FOLDS] for fold in range(min(len(own), _MOST_FOLDS))]
    results = []
    for group in [*groups, [case for case in cases if case.name not in known]]:
        left_out = [case.name for case in group if case.name in known]
        others = (yield from remove_subjects(prior, left_out, executor)) if left_out else prior
        results += yield from map_steps(partial(_outcome, others.judge, names), group, "Inspecting", executor)
    return _ranked(prior, results)


def finding(name: str, scan: Volume, verdict: Verdict) -> Finding:
    """The pictures look at the worst region, or else at the most suspect vertex."""
    surface, regions, colors = verdict.outline.surface, suspect_regions(verdict), suspicion_colors(verdict.suspicion)
    patch = regions[0].vertices if regions else np.argsort(verdict.suspicion)[-1:]
    point = regions[0].position if regions else surface.vertices[patch[0]]
    pictures = [surface_picture(surface, colors, facing_view(surface.normals[patch].sum(axis=0)), _PICTURE_SIZE)]
    pictures += [slice_picture(scan, surface, colors, point, axis, _PICTURE_SIZE) for axis in (2, 1, 0)]
    return Finding(name, verdict.score, regions, tuple(np.frombuffer(png(each), np.uint8) for each in pictures))


def _outcome(judge: Judge, names: Sequence[str], case: Case) -> Finding | str:
    try:
        scan, segmentation = case.load()
        return finding(case.name, scan, judge.checked(scan, judge.protocol.structure_in(segmentation, names)))
    except (InputError, NotFoundError) as error:
        return f"{case.name}: is not inspected: {error}"


def _ranked(prior: Prior, results: Sequence[Finding | str]) -> Triage:
    findings = sorted((each for each in results if isinstance(each, Finding)), key=lambda each: (each.score, each.name))
    skipped = [each for each in results if isinstance(each, str)]
    if not findings:
        raise InputError(listing("the cohort", skipped))
    return Triage(prior.label.name, tuple(findings), tuple(skipped))
