"""Training cases whose left and right are exchanged."""

import itertools
from dataclasses import replace

import numpy as np

from ..imaging.affine import turn_of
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
    centres = np.array([[each.points.mean(axis=0) for each in summary.boundaries] for summary in summaries])
    centres -= centres.mean(axis=1, keepdims=True)
    volumes = np.median([[each.volume for each in summary.boundaries] for summary in summaries], axis=0)
    swapped: dict[int, str] = {}
    for first, second in side_by_side(np.median(centres, axis=0), volumes):
        offsets = centres[:, first] - centres[:, second]
        cosines = offsets[:, 0] * np.sign(np.median(offsets[:, 0])) / (np.linalg.norm(offsets, axis=1) + 1e-9)
        usual = np.flatnonzero(cosines > 0.7)
        for index in np.flatnonzero(cosines < -0.7).tolist() if 2 * len(usual) > len(summaries) else ():
            if index not in swapped and not _is_turned(summaries[usual[0]], summaries[index]):
                swapped[index] = (
                    f"{training_set.cases[index].name}: is left out: its {labels[first].name!r} and "
                    f"{labels[second].name!r} lie on the other sides than in most cases. Check its labels' left and "
                    "right, and its scan's orientation."
                )
    kept = [index for index in range(len(summaries)) if index not in swapped]
    cases, summaries = tuple(training_set.cases[each] for each in kept), tuple(summaries[each] for each in kept)
    return TrainingSet(cases, summaries, labels), tuple(swapped[index] for index in sorted(swapped))


def _is_turned(usual: CaseSummary, case: CaseSummary) -> bool:
    """Whether the whole case lies the other way round, which then explains it clearly better than a mirror."""
    mirrored = replace(case, boundaries=tuple(replace(each, points=each.points * _MIRROR) for each in case.boundaries))
    pose = align(usual, case)
    return turn_of(pose) > 90 and misfit(usual, case, pose) < 0.7 * misfit(usual, mirrored, align(usual, mirrored))
