"""Measuring a model on labelled cases, with the paper's three experiments (its section 4)."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from ..cohort.case import Case
from ..cohort.structures import MIN_VOXELS, reference_in
from ..errors import InputError, NotFoundError
from ..imaging.metrics import Agreement, agreement
from ..imaging.segmentation import IGNORE, Segment, Segmentation, name_key
from ..imaging.volume import Volume
from ..registration.groupwise import register_case
from ..runtime.executors import map_steps
from ..runtime.progress import Steps, finish
from .folds import folds_of
from .location import Location
from .model import AppearanceModel
from .segmenting import segment
from .settings import SegmentSettings
from .training import train


@dataclass(frozen=True)
class Score:
    """One structure of one case, from one start. If it was not found, its Dice is 0."""

    case: str
    start: str
    structure: str
    found: bool
    confidence: float
    agreement: Agreement


@dataclass(frozen=True)
class PartError:
    """One part in one case: how near the chosen candidate is to where registration puts the part (equation 1)."""

    start: str
    rank: int  # among the detector's candidates by that distance; 1 is nearest
    error: float  # in millimetres


@dataclass(frozen=True)
class Evaluation:
    scores: tuple[Score, ...]
    part_errors: tuple[PartError, ...]
    unscored: tuple[tuple[str, str], ...] = ()  # each case with a structure that it has no label for
    warnings: tuple[str, ...] = ()  # of the folds' training

    @classmethod
    def joined(cls, parts: Sequence["Evaluation"]) -> "Evaluation":
        return cls(*(sum((getattr(each, own.name) for each in parts), ()) for own in fields(cls)))

    def dice_by_structure(self, start: str) -> dict[str, list[float]]:
        """With left and right taken together, as in the paper's table 1."""
        groups: dict[str, list[float]] = {}
        for score in (score for score in self.scores if score.start == start):
            words = [word for word in name_key(score.structure).split() if word not in ("left", "right")]
            groups.setdefault(" ".join(words) or score.structure, []).append(score.agreement.dice)
        return groups


def evaluate(
    model: AppearanceModel, cases: Sequence[Case], runs: Sequence[SegmentSettings], executor: Executor | None = None
) -> Steps[Evaluation]:
    """Segment each case once for each of `runs`. Structures that a case has no label for are not scored."""
    evaluations = yield from map_steps(partial(_evaluate_case, model, runs), cases, "Evaluating", executor)
    if not any(each.scores for each in evaluations):
        names = ", ".join(repr(label.name) for label in model.labels)
        raise InputError(f"the cohort: has none of the model's structures ({names}). Check the labels' names.")
    return Evaluation.joined(evaluations)


def cross_validate(
    model: AppearanceModel,
    cases: Sequence[Case],
    runs: Sequence[SegmentSettings],
    folds: int,
    executor: Executor | None = None,
) -> Steps[Evaluation]:
    """Evaluate each fold with a model trained on the others, with `model`'s structures and settings.

    A fold is a run of neighbouring cases, since one person's scans or sides usually have neighbouring names.
    """
    if not 2 <= folds <= len(cases):
        raise InputError(f"{folds} folds cannot be made of {len(cases)} cases. Choose from 2 to {len(cases)}.")
    evaluations = []
    for fold in folds_of([case.name for case in cases], folds):
        others = [case for index, case in enumerate(cases) if index not in fold]
        trained = yield from train(others, model.labels, model.settings, executor)
        evaluation = yield from evaluate(trained, [cases[index] for index in fold], runs, executor)
        evaluations.append(replace(evaluation, warnings=trained.report.warnings))
    return Evaluation.joined(evaluations)


def _evaluate_case(model: AppearanceModel, runs: Sequence[SegmentSettings], case: Case) -> Evaluation:
    scan, truth = case.load()
    try:
        return _scored(model, runs, case, scan, truth)
    except InputError as error:
        raise InputError(f"{case.name}: {error}") from error


def _scored(
    model: AppearanceModel, runs: Sequence[SegmentSettings], case: Case, scan: Volume, truth: Segmentation
) -> Evaluation:
    references = [reference_in(truth, label, len(model.labels) == 1) for label in model.labels]
    complete = all(reference and reference.voxel_count >= MIN_VOXELS for reference in references)
    places = (
        register_case(model.template, [(each.mean, each.hull) for each in model.structures], case)(model.parts.points)
        if complete
        else None
    )
    scores, part_errors = [], []
    for run in runs:
        try:
            result = finish(segment(model, scan, run))
            if places is not None and run.start != "mean":
                part_errors += _part_errors(result.fitting.location, places)
        except NotFoundError:
            result = None
        for index, (label, reference) in enumerate(zip(model.labels, references, strict=True)):
            if reference and result:
                measured = agreement(
                    _known(result.segmentation.segments[index], truth), _known(reference, truth), scan.grid
                )
                scores.append(Score(case.name, run.start, label.name, True, result.confidences[index], measured))
            elif reference:
                scores.append(Score(case.name, run.start, label.name, False, 0.0, Agreement(0.0, np.nan, np.nan)))
    unscored = tuple((case.name, label.name) for label, each in zip(model.labels, references, strict=True) if not each)
    return Evaluation(tuple(scores), tuple(part_errors), unscored)


def _known(segment: Segment, truth: Segmentation) -> Segment:
    """Without the voxels that the reference says to ignore."""
    mask = segment.mask
    if not (truth.find(IGNORE) and segment.voxel_count):
        return segment
    return Segment.from_mask(segment.label, Volume(mask.array & ~truth.ignored(mask.grid.points()), mask.grid))


def _part_errors(location: Location, places: np.ndarray) -> list[PartError]:
    match, distances = location.match, location.candidates.distances(places)
    errors = distances[np.arange(len(places)), match.choices]
    ranks = 1 + np.sum(distances < errors[:, None], axis=1)
    return [PartError(location.start, int(ranks[part]), float(errors[part])) for part in np.flatnonzero(match.seen)]
