"""Giving a model or a prior right and wrong segmentations, and comparing its verdicts with the truth."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr

from appearance_models.errors import InputError, NotFoundError
from appearance_models.imaging.segmentation import Segmentation
from appearance_models.inspection.edits import segment_dice
from appearance_models.inspection.findings import DENT, LEAK, MISSING, PART_EXTRA, PART_MISSING, SWAPPED, Verdict
from appearance_models.inspection.inspecting import Assessed, assess
from appearance_models.inspection.prior import Prior
from appearance_models.inspection.repair import repair
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.segmenting import segment
from benchmarks.gross_errors import KINDS, spoilt

CORRECT = "correct"
_WORDS = {"empty": {MISSING}, "swapped": {SWAPPED}, LEAK: {LEAK, PART_EXTRA}, DENT: {DENT, PART_MISSING}}


@dataclass(frozen=True)
class Trial:
    """One structure from one `source`: the truth, a segmenter or a kind of error. `said` are the sure findings."""

    case: str
    source: str
    dice: float
    verdict: Verdict
    said: tuple[str, ...]
    refined: float | None


def drawings(truth, names, segmented, rng):
    """Source, segmentation, and the structures to be judged in it."""
    yield CORRECT, truth, names
    yield from ((source, drawn, names) for source, drawn in segmented.items())
    indices = [n for n, each in enumerate(truth.segments) if each.label.name in names]
    for kind in KINDS:
        for index in rng.permutation(indices)[: 1 + len(indices) // 5]:
            if wrong := spoilt(truth, index, kind, rng):
                pairs = zip(wrong.segments, truth.segments, strict=True)
                yield kind, wrong, [new.label.name for new, old in pairs if new is not old and new.label.name in names]


def trials(model, case, segmented, rng):
    """`segmented` holds the case's segmentations by other programs."""
    scan, truth = case.load()
    is_prior = isinstance(model, Prior)
    known = [each.name for each in (model.protocol.members if is_prior else model.labels)]
    names = [each.label.name for each in truth.segments if each.label.name in known]
    like = None if is_prior else _unguided(model, scan, truth)
    for source, drawn, judged in drawings(truth, names, segmented, rng):
        try:
            assessed = assess(model, scan, drawn, () if is_prior else judged, like=like)
        except (NotFoundError, InputError):  # A refusal passes nothing, and counts as doubt with a score of 0.
            for name in judged:
                yield Trial(case.name, source, _dice(drawn, truth, name), Verdict(name, 0, True, 0), (), None)
            continue
        refined = None if is_prior or source in segmented else repair(model, scan, assessed)
        for name, each in zip(judged, assessed.structures, strict=True):
            said = tuple(finding.kind for finding, _ in each.findings if finding.is_sure)
            after = refined and _dice(refined, truth, name)
            yield Trial(case.name, source, _dice(drawn, truth, name), each.verdict, said, after)


def _unguided(model, scan, truth):
    """In a usual scan the model's result does not depend on what is drawn, so one serves all trials."""
    try:
        own = finish(segment(model, scan))
    except NotFoundError:
        return None
    return None if own.remark else Assessed(truth, (), own)


def _dice(drawn: Segmentation, truth: Segmentation, name: str) -> float:
    return segment_dice(found, truth.find(name)) if (found := drawn.find(name)) else 0.0


def calibration(found):
    scores, dice = np.array([(each.verdict.score, each.dice) for each in found]).T
    return f"Spearman {spearmanr(scores, dice).statistic:.3f}, mean error {abs(scores - dice).mean():.3f} ({len(dice)})"


def summary(found):
    correct = [each for each in found if each.source == CORRECT]
    misplaced = [each.verdict.score for each in found if each.source in ("wrong organ", "swapped")]
    real = [each for each in found if each.source not in (CORRECT, *KINDS)]
    text = (
        f"{calibration(found)}; segmenters alone: {calibration(real)}; wrong organ or side: "
        f"{sum(each > 0.5 for each in misplaced)} of {len(misplaced)} over 0.5; correct: "
        f"{sum(each.verdict.doubtful for each in correct)} of {len(correct)} doubtful"
    )
    gross = [each for each in found if each.source in KINDS and each.refined is not None]
    if gross:
        kept = [each.refined for each in correct if each.refined is not None]
        share = sum(each.refined - each.dice for each in gross) / sum(1 - each.dice for each in gross)
        text += f"; refine wins back {share:.0%}, and correct labels keep {np.mean(kept):.4f} (least {min(kept):.3f})"
    return text


def by_source(found):
    groups = defaultdict(list)
    for each in found:
        groups[each.source].append(each)
    for source, group in groups.items():
        dice, scores, doubtful = np.mean([(each.dice, each.verdict.score, each.verdict.doubtful) for each in group], 0)
        text = f"{len(group)} structures: Dice {dice:.3f}, score {scores:.3f}, doubtful {doubtful:.0%}"
        if source in KINDS:
            text += f", named {np.mean([bool(_WORDS.get(source, {source}) & set(each.said)) for each in group]):.0%}"
        if refined := [each.refined for each in group if each.refined is not None]:
            text += f", refined {np.mean(refined):.3f}"
        yield source, text
