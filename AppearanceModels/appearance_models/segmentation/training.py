"""From labelled scans to an `AppearanceModel`."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..aam.hierarchy import Deformable, observe_case, regions_of
from ..aam.reference import average_cases
from ..cohort.case import Case
from ..cohort.modality import UNCLEAR
from ..learning.network import Network
from ..parts.model import PartsModel
from ..parts.ranking import Ranking, rank_detectors
from ..registration.groupwise import Correspondence, find_correspondence
from ..registration.summaries import Survey, survey_cases
from ..runtime.checkpoints import Checkpoints
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .classifier import Labeller
from .classifier_training import LESSONS, lay_out, learn_network
from .confidence import Norm, Norms
from .model import AppearanceModel, TrainingReport
from .out_of_fold import Rehearsal, rehearse
from .settings import TrainingSettings


def train(
    cases: Sequence[Case],
    labels: Sequence[str] = (),
    settings: TrainingSettings | None = None,
    executor: Executor | None = None,
    checkpoint_folder: Path | None = None,
) -> Steps[AppearanceModel]:
    """Learn the named structures, by default all. With a `checkpoint_folder`, an interrupted run resumes."""
    settings = settings or TrainingSettings()
    survey = yield from survey_cases(cases, labels, executor)
    kept = Checkpoints.of(checkpoint_folder, repr((survey.labels, settings, [each.digest for each in survey.sketches])))

    registering = find_correspondence(survey, settings.region == "image", executor)
    correspondence = yield from kept.run("correspondence", Correspondence, registering)
    reference = yield from average_cases(survey, correspondence, executor)
    pairs = list(zip(survey.cases, correspondence.warps, strict=True))

    regions = regions_of(reference.structures, correspondence.template, survey.voxel, settings)
    observations = yield from map_steps(partial(observe_case, regions), pairs, "Sampling shapes and textures", executor)
    deformable = Deformable.learn(regions, observations)

    trying = rank_detectors(reference.pyramid, regions[0].points, pairs, settings.seed, executor)
    ranking = yield from kept.run("ranking", Ranking, trying)
    parts = PartsModel.select(ranking, settings, deformable.overall.shape.modes_at)

    rehearsals = yield from rehearse(reference.structures, regions, observations, pairs, parts, executor)
    placements = [each.placement for each in rehearsals]
    labeller = Labeller(lay_out(survey, reference.structures, placements), ())
    for number in range(len(LESSONS)):
        learning = learn_network(labeller, survey.cases, placements, settings, executor)
        network = yield from kept.run(f"network-{number}", Network, learning)
        labeller = replace(labeller, networks=(*labeller.networks, network))

    variances = deformable.overall.shape.variances
    total = np.mean([each.shape_errors[0] ** 2 for each in rehearsals])
    modes = min(len(each.shape_errors) for each in rehearsals)
    report = TrainingReport(
        len(pairs),
        np.cumsum(variances) / max(total, variances.sum(), 1e-12),
        np.mean([each.shape_errors[:modes] for each in rehearsals], axis=0),
        survey.warnings + _suspect_cases(survey, reference.overlaps, rehearsals),
    )
    return AppearanceModel(
        settings, correspondence.template, ranking, parts, deformable, labeller, _norms(survey, rehearsals), report
    )


def _norms(survey: Survey, rehearsals: Sequence[Rehearsal]) -> Norms:
    modalities = {sketch.modality for sketch in survey.sketches}
    return Norms(
        Norm.of([each.glance for each in rehearsals]),
        Norm.of([each.presence for each in rehearsals]),
        tuple(map(Norm.of, np.transpose([each.similarities for each in rehearsals]))),
        tuple(map(Norm.of, np.transpose([each.overlaps for each in rehearsals]))),
        modalities.pop() if len(modalities) == 1 else UNCLEAR,
    )


def _suspect_cases(survey: Survey, overlaps: np.ndarray, rehearsals: Sequence[Rehearsal]) -> tuple[str, ...]:
    """Name the cases whose labels could not be brought onto the mean shapes, or whose scan does not match them."""
    fits = np.array([each.overlaps.mean() for each in rehearsals])
    overlap_norm, fit_norm = Norm.of(overlaps), Norm.of(fits)
    return tuple(
        f"{case.name}: its correspondence looks wrong (Dice {overlap:.2f} with the mean shape and {fit:.2f} with the "
        f"fitted one, where {overlap_norm.median:.2f} and {fit_norm.median:.2f} are usual). Check its labels."
        for case, overlap, fit in zip(survey.cases, overlaps, fits, strict=True)
        if overlap_norm.plausibility(overlap) < 1 or fit_norm.plausibility(fit) < 0.5
    )
