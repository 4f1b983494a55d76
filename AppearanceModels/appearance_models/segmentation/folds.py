"""Dividing a cohort for cross-validation, so that a person's scans stay together."""

import itertools
import operator
import re
from collections.abc import Sequence


def folds_of(names: Sequence[str], count: int) -> list[list[int]]:
    """The indices in each fold: runs in the order of the names, of nearly equal length.

    A run ends, within half a run of its due place, between the neighbours whose names part soonest.
    """
    words = [re.findall(r"[0-9]+|[^\W0-9_]+", name.casefold()) for name in names]
    keys = [[word.zfill(20) if word.isdigit() else word for word in each] for each in words]
    order = sorted(range(len(names)), key=keys.__getitem__)
    alike = (map(operator.eq, keys[one], keys[other]) for one, other in itertools.pairwise(order))
    shared = [sum(itertools.takewhile(bool, each)) for each in alike]
    ends, length = [0], len(names) / count
    for fold in range(1, count):
        places = range(ends[-1] + 1, len(names) - (count - fold) + 1)
        misses = {place: abs(place - fold * length) for place in places}
        ends.append(min((miss > length / 2, shared[place - 1], miss, place) for place, miss in misses.items())[-1])
    return [order[start:stop] for start, stop in itertools.pairwise([*ends, len(names)])]
