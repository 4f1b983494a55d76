"""Choosing the number of modes (section 2.3)."""

from collections.abc import Sequence

import numpy as np

from .fuzzy import FuzzyPartition
from .mixture import Fit
from .samples import Samples

_NEGLIGIBLE_OSI = 0.01
_LEAP = 4.0


def criteria(samples: Samples, fits: Sequence[Fit], partitions: Sequence[FuzzyPartition]) -> dict[str, np.ndarray]:
    """Each criterion's value for each of the fits."""
    counts, size = np.array([len(fit.posteriors) for fit in fits]), samples.dimension
    parameters = counts * (1 + size + size * (size + 1) // 2) - 1
    deviances = -2 * np.array([fit.likelihood for fit in fits])
    aic = deviances + 2 * parameters
    return {
        "osi": np.array([overlap_separation(fit.posteriors) for fit in fits]),
        "fvq": np.array([quantisation(samples, partition) for partition in partitions]),
        "aic": aic,
        "aicc": aic + 2 * parameters * (parameters + 1) / np.maximum(samples.count - parameters - 1, 1),
        "bic": deviances + parameters * np.log(samples.count),
    }


def best_index(criterion: str, curve: np.ndarray) -> int:
    """Where on its curve a criterion is best: at its minimum, except for OSI.

    OSI is low for any number of modes up to the true one, and leaps once a true mode is split. So it picks the last
    count before the first leap or, where there is none, the highest count that is still close to its minimum.
    """
    if criterion != "osi":
        return int(curve.argmin())
    lifted = curve + _NEGLIGIBLE_OSI
    leaps = np.flatnonzero(lifted[1:] > _LEAP * lifted[:-1])
    return int(leaps[0] if len(leaps) else np.flatnonzero(lifted <= 1.5 * lifted.min() + _NEGLIGIBLE_OSI)[-1])


def overlap_separation(posteriors: np.ndarray) -> float:
    """OSI: the mean overlap of each sample's best two modes, over the least separation of any two modes.

    Overlap is ``2 gamma_s / (gamma_r + gamma_s)``. The separation of r and s is one minus its mean over their samples.
    """
    count = len(posteriors)
    if count == 1:
        return 0.0
    best = posteriors.argmax(axis=0)
    ratios = 2 * posteriors / (posteriors + posteriors.max(axis=0))
    ratios[best, np.arange(len(best))] = 0
    members = (best == np.arange(count)[:, None]).astype(np.float32)
    sums, sizes = members @ ratios.T, members.sum(axis=1)
    if not sizes.all():
        return 1.0
    separation = 1 - ((sums + sums.T) / (sizes[:, None] + sizes)).max()
    return float(min(ratios.max(axis=0).mean() / max(separation, 1e-6), 1.0))


def quantisation(samples: Samples, partition: FuzzyPartition) -> float:
    """FVQ: the error of rebuilding the samples from memberships and centres, over the least separation of centres."""
    weights = partition.memberships**1.5
    errors = (samples.values - partition.centres.T @ (weights / weights.sum(axis=0))) * samples.valid.T
    gaps = np.sum((partition.centres[:, None] - partition.centres) ** 2, axis=-1)[np.triu_indices(len(weights), 1)]
    return float(np.sum(errors**2) / samples.count / max(gaps.min() if len(gaps) else 1.0, 1e-12))
