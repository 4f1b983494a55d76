"""Fitting each training case with appearance models that have not seen it.

A model reproduces its own training cases far better than a new scan. So what is learnt about the fits' errors, for the
labelling and for the confidence, is learnt from these rehearsals.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..imaging.case import Case
from ..imaging.pyramid import Pyramid
from ..imaging.warp import Warp
from ..parallel import map_steps
from ..parts.ranking import Ranking
from ..progress import Steps
from .canvas import Placement
from .deformable import GLANCE, Deformable
from .region import Observation, Region
from .search import fit, presence
from .structure import Structure
from .survey import segments_of

_FOLDS = 6


@dataclass(frozen=True, eq=False)
class Rehearsal:
    placement: Placement
    glance: float  # the similarity after a coarse search
    presence: float  # see `search.presence`
    similarities: np.ndarray  # (S,) after each structure's search
    overlaps: np.ndarray  # (S,) Dice of each fitted shape with the true segment
    shape_errors: np.ndarray  # (K + 1,) root mean square millimetres that the first 0..K shape modes leave


def rehearse(
    structures: Sequence[Structure],
    regions: Sequence[Region],
    observations: Sequence[Sequence[Observation]],
    pairs: Sequence[tuple[Case, Warp]],
    parts: Ranking,
    executor: Executor | None,
) -> Steps[tuple[Rehearsal, ...]]:
    folds = [range(len(pairs))[first::_FOLDS] for first in range(min(_FOLDS, len(pairs)))]
    work = [
        ([each for index, each in enumerate(observations) if index not in fold], [pairs[index] for index in fold])
        for fold in folds
    ]
    results = yield from map_steps(
        partial(_fold, structures, regions, parts), work, "Rehearsing on unseen cases", executor
    )
    return tuple(results[index % _FOLDS][index // _FOLDS] for index in range(len(pairs)))


def _fold(
    structures: Sequence[Structure],
    regions: Sequence[Region],
    parts: Ranking,
    work: tuple[Sequence[Sequence[Observation]], Sequence[tuple[Case, Warp]]],
) -> list[Rehearsal]:
    model = Deformable.learn(regions, work[0])
    return [_rehearsal(structures, model, parts, case, truth) for case, truth in work[1]]


def _rehearsal(
    structures: Sequence[Structure], model: Deformable, parts: Ranking, case: Case, truth: Warp
) -> Rehearsal:
    """The search starts from the parts' true places, each moved by its usual error."""
    whole, segmentation = case.load()
    shape, points = model.overall.shape, parts.detectors.points
    noise = np.random.default_rng(0).normal(0, 3**-0.5, points.shape) * parts.errors[:, None] @ truth.pose[:3, :3].T
    start = shape.fit(points, truth(points) + noise, parts.errors)
    scan = model.surroundings(Pyramid.of(whole), start)
    overall = fit(model.overall, scan, start)
    fits = model.fit_structures(scan, overall.instance)
    placement = model.placement(overall.instance, [each.instance for each in fits])
    segments = segments_of(segmentation, [structure.label for structure in structures])
    overlaps = list(map(Structure.overlap, structures, placement.warps, segments))
    return Rehearsal(
        placement,
        fit(model.overall, scan, start, GLANCE).similarity,
        presence(overall, fits),
        np.array([each.similarity for each in fits]),
        np.array(overlaps),
        shape.reconstruction_errors(truth),
    )
