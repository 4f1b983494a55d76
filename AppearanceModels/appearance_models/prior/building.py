"""Building a prior, and changing one without redoing more than must be."""

import statistics
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..cohort.case import Case
from ..errors import InputError
from ..imaging.segmentation import Label
from ..imaging.volume import Volume
from ..inspection.classifier_training import MOST_EXAMPLES, train_inspector
from ..inspection.features import WINDOW, cues
from ..inspection.likelihood import Atlas
from ..inspection.simulated_errors import REACH, rehearse
from ..registration.surfaces import Shape, correspondence
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .clustering import Sampling, cluster
from .fusion import lasting_identities
from .mixture import Mixture
from .model import Prior
from .outline import Outline, without_specks
from .profiles import Feature, round_step
from .protocol import Protocol, structure_of
from .settings import PriorSettings
from .subject import Subject
from .survey import Sighting, comparable, survey, usual_parts

_REHEARSALS, _FEWEST_REHEARSALS, _MOST_REHEARSALS = 80, 3, 24  # Spoilt segments in all, and of each subject.
_DEFAULTS = PriorSettings()


@dataclass(frozen=True)
class _Recipe:
    """What a worker needs to measure a case."""

    settings: PriorSettings
    protocol: Protocol
    feature: Feature | None

    def outline(self, case: Case) -> Outline:
        scan, segmentation = case.load()
        segment, step = without_specks(structure_of(segmentation, self.protocol.names)), self.protocol.natural_step
        margin = max(REACH * step, abs(self.protocol.offsets(self.settings)).max())
        return Outline.of(scan, segment, step, self.settings.vertices, margin)

    def subject(self, case: Case, reference: Shape, cohort_size: int) -> Subject:
        outline = self.outline(case)
        sampling = Sampling(outline.surface, self._features(outline))
        if not sampling.seen.any():
            raise InputError(f"{case.name}: no profile lies within the scan. Choose a smaller step.")
        ct, matched = self.protocol.ct, correspondence(outline.shape, reference)
        window = outline.profiles(WINDOW * outline.step, not ct).clip(-6e4, 6e4).astype(np.float16)
        count = min(max(_REHEARSALS // cohort_size, _FEWEST_REHEARSALS), _MOST_REHEARSALS)
        rehearsal = rehearse(outline, matched.to_reference, ct, count, self.settings.seed)
        rehearsal = rehearsal.first(2 * MOST_EXAMPLES // cohort_size)
        clustering = cluster(sampling, self.settings)
        return Subject(case.name, sampling, clustering, matched, window, cues(outline, ct)[1], rehearsal)

    def _features(self, outline: Outline) -> np.ndarray:
        normalise = self.protocol.normalises(self.settings)
        if not self.feature:
            return outline.profiles(self.protocol.offsets(self.settings), normalise)
        scan = Volume(outline.normalised(outline.scan.array), outline.scan.grid) if normalise else outline.scan
        features = self.feature(scan, outline.surface)
        if features.ndim != 2 or len(features) != len(outline.seen):
            raise InputError(f"the feature has the shape {features.shape}. Give one row for each vertex.")
        return np.where(outline.seen[:, None] & np.isfinite(features), features, np.nan).astype(np.float32)


def build_prior(
    cases: Sequence[Case],
    labels: Sequence[str] = (),
    settings: PriorSettings = _DEFAULTS,
    executor: Executor | None = None,
    feature: Feature | None = None,
) -> Steps[Prior]:
    """A prior of the union of the segments named in `labels`, by default all. The order of the cases plays no part.

    A case without the structure is left out and named in `Prior.skipped`. `feature` replaces the intensity profiles.
    """
    _check_names([case.name for case in cases])
    usable, skipped = yield from survey(cases, labels, executor)
    modality = statistics.mode(sighting.modality for _, sighting in usable)
    parts = usual_parts([sighting for _, sighting in usable])
    usable, others = comparable(usable, modality, parts)
    sightings = [sighting for _, sighting in usable]
    step = round_step(float(np.median([sighting.step for sighting in sightings])))
    typical, sighting = usable[_typical(sightings)]
    recipe = _Recipe(settings, Protocol(tuple(labels), parts, modality, step, feature is not None), feature)
    shape = recipe.outline(typical).shape
    subjects = yield from _subjects([case for case, _ in usable], recipe, shape, len(usable), executor)
    return (
        yield from _assembled(sighting.label, settings, recipe.protocol, shape, subjects, skipped + others, executor)
    )


def add_subjects(
    prior: Prior, cases: Sequence[Case], executor: Executor | None = None, feature: Feature | None = None
) -> Steps[Prior]:
    """Only the new cases are clustered and registered. A prior built with a `feature` needs it again."""
    if prior.protocol.custom_feature != (feature is not None):
        raise InputError("the prior was built with another feature. Add subjects from Python, with that feature.")
    _check_names([subject.name for subject in prior.subjects] + [case.name for case in cases])
    usable, skipped = yield from survey(cases, prior.names, executor)
    usable, others = comparable(usable, prior.protocol.modality, prior.protocol.labels)
    recipe = _Recipe(prior.settings, prior.protocol, feature)
    added = yield from _subjects(
        [case for case, _ in usable], recipe, prior.shape, len(prior.subjects) + len(usable), executor
    )
    return (yield from _with_subjects(prior, [*prior.subjects, *added], skipped + others, executor))


def remove_subjects(prior: Prior, names: Sequence[str], executor: Executor | None = None) -> Steps[Prior]:
    """The others keep their clustering, and the reference shape stays."""
    if unknown := set(names) - {subject.name for subject in prior.subjects}:
        raise InputError(f"the prior has no subject {min(unknown)!r}. Choose one that it lists.")
    kept = [subject for subject in prior.subjects if subject.name not in names]
    if not kept:
        raise InputError("a prior needs at least one subject. Add another before removing the last.")
    return (yield from _with_subjects(prior, kept, [], executor))


def recluster(prior: Prior, settings: PriorSettings, executor: Executor | None = None) -> Steps[Prior]:
    """Cluster the kept profiles again under other settings. No scan is needed."""
    if prior.settings.needs_scans(settings):
        raise InputError("these settings change the profiles. Build the prior again from its scans.")
    samplings = [subject.sampling for subject in prior.subjects]
    results = yield from map_steps(partial(cluster, settings=settings), samplings, "Clustering profiles", executor)
    subjects = [replace(subject, clustering=result) for subject, result in zip(prior.subjects, results, strict=True)]
    return (yield from _with_subjects(replace(prior, settings=settings), subjects, [], executor))


def _check_names(names: Sequence[str]) -> None:
    if not names:
        raise InputError("there is no case. Choose at least one scan with its segmentation.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{repeated[0]}: is the name of two subjects. Rename or remove one.")


def _typical(sightings: Sequence[Sighting]) -> int:
    """The case for the reference shape: of middling size, and cut by its scan as little as can be."""
    sizes = np.log([sighting.volume for sighting in sightings])
    costs = abs(sizes - np.median(sizes)) + [5 * sighting.cut for sighting in sightings]
    return int(np.lexsort([-sizes, costs.round(6)])[0])


def _subjects(
    cases: Sequence[Case], recipe: _Recipe, shape: Shape, cohort_size: int, executor: Executor | None
) -> Steps[list[Subject]]:
    return map_steps(
        partial(recipe.subject, reference=shape, cohort_size=cohort_size), cases, "Learning the subjects", executor
    )


def _with_subjects(
    prior: Prior, subjects: Sequence[Subject], skipped: Sequence[str], executor: Executor | None
) -> Steps[Prior]:
    return _assembled(prior.label, prior.settings, prior.protocol, prior.shape, subjects, skipped, executor)


def _assembled(
    label: Label,
    settings: PriorSettings,
    protocol: Protocol,
    shape: Shape,
    subjects: Sequence[Subject],
    skipped: Sequence[str],
    executor: Executor | None,
) -> Steps[Prior]:
    subjects = sorted(subjects, key=lambda subject: subject.name)
    modes = Mixture.stack([subject.clustering.mixture(None) for subject in subjects])
    owners = np.repeat(np.arange(len(subjects)), [subject.clustering.mode_count for subject in subjects])
    atlas_of = partial(Atlas.of, reference=shape.surface, ct=protocol.ct)
    inspector = yield from train_inspector(subjects, atlas_of, settings.seed, executor)
    return Prior(
        label, settings, protocol, shape, tuple(subjects), lasting_identities(modes, owners), inspector, tuple(skipped)
    )
