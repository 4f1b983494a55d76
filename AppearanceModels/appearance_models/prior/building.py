"""Building a prior, and changing one without redoing more than must be (the paper's figure 1)."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from ..cohort.case import Case
from ..cohort.check import check_cohort
from ..cohort.structures import joined, structure_in
from ..errors import InputError
from ..imaging.precision import to_levels
from ..imaging.segmentation import Label
from ..imaging.volume import Volume
from ..registration.surfaces import ShadedSurface, correspondence
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .clustering import Sampling, cluster
from .model import MultimodalPrior
from .outline import Outline, without_specks
from .profiles import Feature, natural_step, round_step
from .protocol import Protocol
from .settings import PriorSettings
from .subject import Subject

P = TypeVar("P", bound=MultimodalPrior)

_LEVELS = 500  # Of intensity, that profiles are kept to.
_WIDE = 13  # Samples to either side: enough for tuning to displace a boundary and then search round it.


def build(
    cases: Sequence[Case],
    labels: Sequence[str],
    settings: PriorSettings,
    executor: Executor | None,
    feature: Feature | None,
) -> Steps[MultimodalPrior]:
    """A prior of the union of the segments in `labels`, by default the usual ones. The cases' order plays no part."""
    _check_names([case.name for case in cases])
    cohort = yield from check_cohort(cases, labels, settings.modality, executor, same_units=True)
    measures = yield from map_steps(partial(_measure, cohort.labels), cohort.cases, "Measuring the subjects", executor)
    steps, sizes, cuts = np.transpose(measures)
    protocol = Protocol(cohort.labels, cohort.modality, round_step(float(np.median(steps))), feature is not None)
    costs = abs(sizes - np.median(sizes)) + 5 * cuts  # The reference is of middling size, and cut as little as can be.
    shape = protocol.outline(cohort.cases[np.lexsort([-sizes, costs.round(6)])[0]], settings).shape
    learning = partial(_subject, protocol, settings, shape, feature)
    subjects = yield from map_steps(learning, cohort.cases, "Learning the subjects", executor)
    return MultimodalPrior(joined(cohort.labels), settings, protocol, shape, tuple(subjects), cohort.skipped)


def add(prior: P, cases: Sequence[Case], executor: Executor | None = None, feature: Feature | None = None) -> Steps[P]:
    """Only the new cases are clustered and registered. A prior built with a `feature` needs it again."""
    if prior.protocol.custom_feature != (feature is not None):
        raise InputError("the prior was built with another feature. Add subjects from Python, with that feature.")
    _check_names([each.name for each in prior.subjects] + [case.name for case in cases])
    cohort = yield from check_cohort(cases, prior.protocol.members, prior.protocol.modality, executor, same_units=True)
    learning = partial(_subject, prior.protocol, prior.settings, prior.shape, feature)
    added = yield from map_steps(learning, cohort.cases, "Learning the subjects", executor)
    return prior.with_subjects([*prior.subjects, *added], cohort.skipped)


def remove(prior: P, names: Sequence[str]) -> P:
    """The others keep their clustering, and the reference shape stays."""
    if unknown := set(names) - {subject.name for subject in prior.subjects}:
        raise InputError(f"the prior has no subject {min(unknown)!r}. Choose one that it lists.")
    if not (kept := [subject for subject in prior.subjects if subject.name not in names]):
        raise InputError("a prior needs at least one subject. Add another before removing the last.")
    return prior.with_subjects(kept)


def recluster(prior: P, settings: PriorSettings, executor: Executor | None = None) -> Steps[P]:
    """Cluster the kept profiles again under other settings. No scan is needed."""
    if prior.settings.needs_scans(settings):
        raise InputError("these settings change the profiles. Build the prior again from its scans.")
    if replace(prior.settings, j=settings.j, beta=settings.beta, fusion=settings.fusion) == settings:
        return replace(prior, settings=settings).with_subjects(prior.subjects)
    samplings = [subject.sampling for subject in prior.subjects]
    results = yield from map_steps(partial(cluster, settings=settings), samplings, "Clustering profiles", executor)
    subjects = [replace(subject, clustering=result) for subject, result in zip(prior.subjects, results, strict=True)]
    return replace(prior, settings=settings).with_subjects(subjects)


def _check_names(names: Sequence[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{repeated[0]}: is the name of two subjects. Rename or remove one.")


def _measure(members: Sequence[Label], case: Case) -> tuple[float, float, float]:
    """A case's natural step, the log of its structure's volume, and the share of its surface that the scan cuts."""
    scan, segmentation = case.load()
    segment = without_specks(structure_in(segmentation, members))
    step = natural_step(scan, segment)
    return step, np.log(segment.volume), float(np.mean(~Outline.of(scan, segment, step, 500, 10 * step).seen))


def _subject(
    protocol: Protocol, settings: PriorSettings, reference: ShadedSurface, feature: Feature | None, case: Case
) -> Subject:
    outline, normalise = protocol.outline(case, settings), protocol.normalises(settings)
    if feature:
        features = _custom(feature, outline, normalise)
    else:
        features = to_levels(outline.profiles(protocol.offsets(settings), normalise), _LEVELS)
    sampling = Sampling(outline.surface, features)
    if not sampling.seen.any():
        raise InputError(f"{case.name}: no profile lies within the scan. Choose a smaller step.")
    window, wide = (
        to_levels(outline.profiles(offsets, not protocol.ct).clip(-6e4, 6e4), _LEVELS).astype(np.float16)
        for offsets in (protocol.window_offsets, protocol.line_offsets(_WIDE))
    )
    clustering = cluster(sampling, settings)
    return Subject(case.name, sampling, clustering, correspondence(outline.shape, reference), window, wide)


def _custom(feature: Feature, outline: Outline, normalise: bool) -> np.ndarray:
    scan = Volume(outline.normalised(outline.scan.array), outline.scan.grid) if normalise else outline.scan
    features = feature(scan, outline.surface)
    if features.ndim != 2 or len(features) != len(outline.seen):
        raise InputError(f"the feature has the shape {features.shape}. Give one row for each vertex.")
    return np.where(outline.seen[:, None] & np.isfinite(features), features, np.nan).astype(np.float32)
