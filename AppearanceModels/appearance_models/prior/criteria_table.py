"""The paper's table 1: how many modes each criterion chooses for one subject, under each regularisation."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..imaging.sampling import linear_matrix
from ..runtime.executors import map_steps
from ..runtime.progress import Steps
from .mixture import Regulariser
from .model import MultimodalPrior
from .order import best_index, criteria, sweep
from .profiles import profile_offsets
from .samples import Samples
from .settings import CRITERIA, MAX_MODES
from .subject import Subject

REGULARISERS = tuple(Regulariser(kind, h) for kind in ("diagonal", "constant") for h in (0.9, 1.0))


@dataclass(frozen=True, eq=False)
class CriteriaTable:
    """`counts` (sides, `REGULARISERS`, `CRITERIA`) are the chosen numbers of modes."""

    subject: str
    sides: tuple[str, ...]
    counts: np.ndarray


def criteria_table(
    prior: MultimodalPrior, subject: int | None = None, executor: Executor | None = None
) -> Steps[CriteriaTable]:
    """By default for the subject that gave the reference its shape. A custom feature has no sides."""
    chosen = prior.subjects[(prior.reference_subject or 0) if subject is None else subject]
    if prior.protocol.custom_feature:
        profiles = {"custom": chosen.sampling.features}
    else:
        profiles = {side: _profiles(prior, chosen, side) for side in ("outward", "inward")}
    rows = [(each, regulariser) for each in profiles.values() for regulariser in REGULARISERS]
    counts = yield from map_steps(partial(_choices, prior.settings.seed), rows, "Comparing the criteria", executor)
    return CriteriaTable(chosen.name, tuple(profiles), np.reshape(counts, (len(profiles), len(REGULARISERS), -1)))


def _profiles(prior: MultimodalPrior, subject: Subject, side: str) -> np.ndarray:
    """Those of a side that the prior does not sample are read off the two-sided ones, as far as they go."""
    if side == prior.settings.side:
        return subject.sampling.features
    lines, step = subject.lines.astype(np.float32), prior.settings.step or prior.protocol.natural_step
    places = profile_offsets(side, prior.settings.samples, step) / prior.protocol.window_step + lines.shape[1] // 2
    weights = linear_matrix(lines.shape[1], places).T
    return np.where(np.isnan(lines) @ weights > 0, np.nan, np.nan_to_num(lines) @ weights)


def _choices(seed: int, row: tuple[np.ndarray, Regulariser]) -> list[int]:
    samples, counts = Samples.of(row[0][np.isfinite(row[0]).any(axis=1)]), range(2, MAX_MODES + 1)
    curves = criteria(samples, *sweep(samples, counts, row[1], seed))
    return [counts[best_index(name, curves[name])] for name in CRITERIA]
