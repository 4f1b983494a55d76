"""From labelled scans to an `AppearanceModel`."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from ..aam.hierarchy import HierarchicalAAM, observe_case, regions_of
from ..aam.reference import average_cases
from ..cohort.case import Case
from ..cohort.check import check_cohort
from ..imaging.segmentation import Label
from ..parts.model import PartsModel
from ..parts.ranking import rank_detectors
from ..registration.groupwise import find_correspondence
from ..registration.sides import without_swapped
from ..registration.summaries import TrainingSet, summarise_cases
from ..runtime.checkpoints import Checkpoints
from ..runtime.digests import digest
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .classifier import VoxelClassifier
from .classifier_training import CONFIGURATIONS, lay_out, learn_network
from .confidence import ScoreStatistics, UsualScores
from .model import AppearanceModel, TrainingReport
from .out_of_fold import OutOfFoldFit, fit_out_of_fold
from .settings import TrainingSettings

T = TypeVar("T")


def train(
    cases: Sequence[Case],
    labels: Sequence[str | Label] = (),
    settings: TrainingSettings | None = None,
    executor: Executor | None = None,
    checkpoints: Checkpoints | None = None,
    earlier: AppearanceModel | None = None,
) -> Steps[AppearanceModel]:
    """Learn the named structures, by default all. With `checkpoints`, an interrupted run resumes."""
    settings = settings or TrainingSettings()
    cohort = yield from check_cohort(cases, labels, settings.modality, executor)
    training_set = yield from summarise_cases(replace(cohort, labels=_with_distinct_values(cohort.labels)), executor)
    training_set, swapped = without_swapped(training_set)
    inputs = digest(training_set.labels, settings, [each.digest for each in training_set.summaries])

    def kept(stage: str, steps: Steps[T]) -> Steps[T]:
        return checkpoints.run(stage, inputs, steps) if checkpoints else steps

    correspondence = yield from kept(
        "correspondence", find_correspondence(training_set, settings.region == "image", executor)
    )
    reference = yield from average_cases(training_set, correspondence, executor)
    pairs = list(zip(training_set.cases, correspondence.warps, strict=True))

    regions = regions_of(
        reference.structures,
        correspondence.template,
        training_set.voxel,
        settings.control_points,
        settings.region == "image",
    )
    observations = yield from map_steps(partial(observe_case, regions), pairs, "Sampling shapes and textures", executor)
    aam = HierarchicalAAM.learn(regions, observations)

    trying = rank_detectors(reference.pyramid, regions[0].points, pairs, settings.seed, executor)
    ranking = yield from kept("ranking", trying)
    parts = PartsModel.select(ranking, settings, aam.overall.shape.modes_at)

    fits = yield from fit_out_of_fold(reference.structures, regions, observations, pairs, parts, executor)
    placements = [each.placement for each in fits]
    classifier = VoxelClassifier(lay_out(training_set, reference.structures, placements), (), training_set.overlapping)
    for number in range(len(CONFIGURATIONS)):
        learning = learn_network(classifier, training_set.cases, placements, settings, executor)
        network = yield from kept(f"network-{number}", learning)
        classifier = replace(classifier, networks=(*classifier.networks, network))

    variances = aam.overall.shape.variances
    total = np.mean([each.shape_errors[0] ** 2 for each in fits])
    modes = min(len(each.shape_errors) for each in fits)
    report = TrainingReport(
        len(pairs),
        np.cumsum(variances) / max(total, variances.sum(), 1e-12),
        np.mean([each.shape_errors[:modes] for each in fits], axis=0),
        cohort.skipped + swapped + _suspect_cases(training_set, reference.overlaps, fits),
    )
    window = training_set.window if cohort.modality.declared in ("", "CT") else None
    return AppearanceModel(
        settings,
        cohort.modality,
        correspondence.template,
        ranking,
        parts,
        aam,
        classifier,
        _usual_scores(fits),
        report,
        window,
    )


def _usual_scores(fits: Sequence[OutOfFoldFit]) -> UsualScores:
    return UsualScores(
        ScoreStatistics.of([each.coarse_score for each in fits]),
        ScoreStatistics.of([each.detection_score for each in fits]),
        tuple(map(ScoreStatistics.of, np.transpose([each.similarities for each in fits]))),
        tuple(map(ScoreStatistics.of, np.transpose([each.overlaps for each in fits]))),
    )


def _suspect_cases(training_set: TrainingSet, overlaps: np.ndarray, fits: Sequence[OutOfFoldFit]) -> tuple[str, ...]:
    """Name the cases whose labels could not be brought onto the mean shapes, or whose scan does not match them."""
    fitted = np.array([each.overlaps.mean() for each in fits])
    usual_overlap, usual_fit = ScoreStatistics.of(overlaps), ScoreStatistics.of(fitted)
    return tuple(
        f"{case.name}: its correspondence looks wrong (Dice {overlap:.2f} with the mean shape and {fit:.2f} with the "
        f"fitted one, where {usual_overlap.median:.2f} and {usual_fit.median:.2f} are usual). Check its labels."
        for case, overlap, fit in zip(training_set.cases, overlaps, fitted, strict=True)
        if usual_overlap.plausibility(overlap) < 1 or usual_fit.plausibility(fit) < 0.5
    )


def _with_distinct_values(labels: Sequence[Label]) -> tuple[Label, ...]:
    """Segments on different layers may share a value, which one label map cannot hold."""
    distinct: list[Label] = []
    for label in labels:
        taken = any(label.value == other.value for other in distinct)
        distinct.append(
            replace(label, value=max(other.value for other in (*labels, *distinct)) + 1) if taken else label
        )
    return tuple(distinct)
