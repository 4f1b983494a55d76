"""Training cases whose left and right are exchanged."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..imaging.affine import turn_of
from ..imaging.segmentation import Label, name_key
from .alignment import align, misfit
from .summaries import CaseSummary, TrainingSet

_MIRROR = np.array([-1, 1, 1])


def side_by_side(centres: np.ndarray, volumes: np.ndarray) -> list[tuple[int, int]]:
    """The pairs of structures that could be each other's mirror image, from their centres (S, 3) and volumes (S,)."""
    pairs = []
    for first, second in itertools.combinations(range(len(centres)), 2):
        offset, (less, more) = centres[first] - centres[second], sorted(volumes[[first, second]])
        if more < 2 * less and abs(offset[0]) > max(0.9 * np.linalg.norm(offset), 0.4 * np.cbrt(more)):
            pairs.append((first, second))
    return pairs


def without_swapped(training_set: TrainingSet) -> tuple[TrainingSet, tuple[str, ...]]:
    """Leave out and name each case in which a pair of structures lies the other way round than in most."""
    summaries, labels = training_set.summaries, training_set.labels
    centres = np.ma.masked_invalid([[each.centre for each in summary.boundaries] for summary in summaries])
    centres -= centres.mean(axis=1, keepdims=True)
    volumes = np.ma.median(
        np.ma.masked_equal([[each.volume for each in own.boundaries] for own in summaries], 0), axis=0
    )
    swapped: dict[int, str] = {}
    named = _named_pairs(labels)
    placed = side_by_side(np.ma.median(centres, axis=0).filled(np.nan), volumes)
    for first, second in named + [pair for pair in placed if pair not in named and pair[::-1] not in named]:
        offsets = (centres[:, first] - centres[:, second]).filled(0)
        cosines = offsets[:, 0] / (np.linalg.norm(offsets, axis=1) + 1e-9)
        sides = np.sign(cosines) * (abs(cosines) > 0.7)
        sides *= np.sign(sides.sum() + 0.5 * ((first, second) in named))  # The names break a tie.
        usual = np.flatnonzero(sides > 0)
        for index in np.flatnonzero(sides < 0).tolist() if 2 * len(usual) >= np.count_nonzero(cosines) else ():
            if index not in swapped and not _is_turned(summaries[usual[0]], summaries[index]):
                swapped[index] = (
                    f"{training_set.cases[index].name}: is left out: its {labels[first].name!r} and "
                    f"{labels[second].name!r} lie on the other sides than in most cases. Check its labels' left and "
                    "right, and its scan's orientation."
                )
    kept = training_set.only([index for index in range(len(summaries)) if index not in swapped])
    return kept, tuple(swapped[index] for index in sorted(swapped))


def _named_pairs(labels: Sequence[Label]) -> list[tuple[int, int]]:
    """Each structure that is called left, with the one that is called the same but right."""
    words = [name_key(label.name).replace("-", " ").split() for label in labels]
    twins = [["right" if word == "left" else word for word in own] for own in words]
    return [(n, words.index(twin)) for n, twin in enumerate(twins) if twin != words[n] and twin in words]


def _is_turned(usual: CaseSummary, case: CaseSummary) -> bool:
    """Whether the whole case lies the other way round, which then explains it clearly better than a mirror."""
    mirrored = replace(case, boundaries=tuple(replace(each, points=each.points * _MIRROR) for each in case.boundaries))
    pose = align(usual, case)
    return turn_of(pose) > 90 and misfit(usual, case, pose) < 0.7 * misfit(usual, mirrored, align(usual, mirrored))
