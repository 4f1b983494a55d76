"""Segmenting labelled cases, on all cores."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from appearance_models.errors import NotFoundError
from appearance_models.inspection.edits import segment_dice
from appearance_models.runtime.executors import core_count, local_executor
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.segmenting import segment


@dataclass(frozen=True)
class Outcome:
    """The confidence and the Dice of each structure that the truth has."""

    found: bool
    confidences: tuple[float, ...] = ()
    dices: tuple[float, ...] = ()
    wholly_doubtful: bool = False

    @property
    def mean_dice(self):
        return float(np.mean(self.dices)) if self.found else 0.0


def outcome(model, scan, truth=None, settings=None):
    try:
        result = finish(segment(model, scan, settings))
    except NotFoundError:
        return Outcome(False)
    found = zip(result.confidences, result.segmentation.segments, strict=True)
    pairs = [
        (value, segment_dice(each, own)) for value, each in found if truth and (own := truth.find(each.label.name))
    ]
    return Outcome(True, *(zip(*pairs, strict=True) if pairs else ((), ())), len(result.doubtful) == len(model.labels))


def outcomes(model, cases, settings=None):
    with local_executor() as executor:
        return list(executor.map(partial(_of_case, model, settings), cases, chunksize=-(-len(cases) // core_count())))


def _of_case(model, settings, case):
    return outcome(model, *case.load(), settings)
