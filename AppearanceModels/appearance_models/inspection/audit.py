"""Learning from segmentations of which some are wrong, so that each case can be judged by the others."""

from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from ..cohort.case import Case
from ..cohort.check import check_cohort
from ..errors import InputError
from ..imaging.segmentation import Label
from ..registration.sides import without_swapped
from ..registration.summaries import CaseSummary, summarise_cases
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from ..segmentation.model import AppearanceModel
from ..segmentation.settings import TrainingSettings
from ..segmentation.training import train

_FOLDS, _LEAST_TEACHERS, _MOST_TEACHERS = 3, 3, 16
_BRIEF = TrainingSettings(effort=0.45, control_points=400)
_ODD = 3.5  # Robust standard deviations from which a case teaches only if too few others are left.


@dataclass(frozen=True)
class Audit:
    """The cohort's structures, and the cases that may teach: the most ordinary first, and that many `usual` ones."""

    labels: tuple[Label, ...]
    teachers: tuple[Case, ...]
    usual: int
    modality: str

    @classmethod
    def of(
        cls, cases: Sequence[Case], names: Sequence[str], modality: str, executor: Executor | None
    ) -> Steps["Audit"]:
        readable = yield from map_steps(_is_readable, cases, "Reading the cases", executor)
        cohort = yield from check_cohort(
            [case for case, ok in zip(cases, readable, strict=True) if ok] or cases, names, modality, executor
        )
        usable, swapped = without_swapped((yield from summarise_cases(cohort, executor)))
        if (count := len(usable.cases)) <= _LEAST_TEACHERS:
            needed = f"An audit needs {_LEAST_TEACHERS + 1} cases with every structure, and has {count}. Add cases."
            raise InputError("\n".join([needed, *cohort.skipped, *swapped]))
        measures = np.array(list(map(_measures, usable.summaries)))
        apart = abs(measures - np.median(measures, axis=0))
        oddness = (apart / np.maximum(1.4826 * np.median(apart, axis=0), 0.06)).max(axis=1)
        usual = max(int(np.sum(oddness < _ODD)), 2 * len(oddness) // 3)
        return cls(cohort.labels, tuple(usable.cases[n] for n in np.argsort(oddness, kind="stable")), usual, modality)

    def folds(self, cases: Sequence[Case]) -> list[list[Case]]:
        """Each holds as many of the teachers as another, and leaves enough of them to learn from."""
        count = _FOLDS if len(self.teachers) > _LEAST_TEACHERS + 1 else len(self.teachers)
        names = [case.name for case in self.teachers]
        ordered = [*self.teachers, *(case for case in cases if case.name not in names)]
        return [ordered[fold::count] for fold in range(count)]

    def model(
        self, without: Collection[str], doubted: Collection[str], executor: Executor | None
    ) -> Steps[AppearanceModel]:
        """Of the usual cases but those `without` which it is wanted. Those `doubted` so far teach only if they must."""
        others = [
            (n >= self.usual or case.name in doubted, n)
            for n, case in enumerate(self.teachers)
            if case.name not in without
        ]
        count = max(
            min(sum(not shunned for shunned, _ in others), _MOST_TEACHERS),
            _LEAST_TEACHERS,
            len(others[:_MOST_TEACHERS]) // 2,
        )
        settings = replace(_BRIEF, modality=self.modality)
        return train([self.teachers[n] for _, n in sorted(others)[:count]], self.labels, settings, executor)


def _is_readable(case: Case) -> bool:
    try:
        case.load()
    except InputError:
        return False
    return True


def _measures(summary: CaseSummary) -> np.ndarray:
    """Each structure's log size and spread, and its place among the others in units of their common size."""
    volumes = np.array([each.volume for each in summary.boundaries])
    centres = np.array([each.points.mean(axis=0) for each in summary.boundaries])
    spreads = np.array([np.linalg.norm(each.points.std(axis=0)) for each in summary.boundaries])
    places = (centres - np.median(centres, axis=0)) / (4 * np.cbrt(volumes.sum()))
    return np.concatenate([np.log(volumes) / 2, np.log(spreads / np.cbrt(volumes)), places.ravel()])
