"""Choosing the number of modes (section 2.3)."""

from collections.abc import Sequence

import numpy as np

from .. import tuned
from .fuzzy import FuzzyPartition, fuzzy_partitions
from .mixture import MixtureFit, Regulariser, expectation_maximisation
from .samples import Samples

_MOST_TO_SPLIT = 5


def sweep(
    samples: Samples, counts: Sequence[int], regulariser: Regulariser, seed: int
) -> tuple[list[MixtureFit], list[FuzzyPartition]]:
    """A mixture and a fuzzy partition for each number of modes.

    C-means follows the widest gaps, such as that from air to bone, and can leave fat and muscle in one mode for good.
    So the smaller mixtures are also fitted with their heaviest mode split in two, and the likelier result is kept.
    """
    partitions = fuzzy_partitions(samples, counts, np.random.default_rng(seed))
    fits = [expectation_maximisation(samples, partition.memberships, regulariser) for partition in partitions]
    splits = [_split(samples, fit) for fit in fits if len(fit.posteriors) <= _MOST_TO_SPLIT]
    fits += [expectation_maximisation(samples, posteriors, regulariser) for posteriors in splits]
    likeliest = {len(fit.posteriors): fit for fit in sorted(fits, key=lambda fit: fit.likelihood)}
    return [likeliest[count] for count in counts], partitions


def criteria(
    samples: Samples, fits: Sequence[MixtureFit], partitions: Sequence[FuzzyPartition]
) -> dict[str, np.ndarray]:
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

    OSI is low for any number of modes up to the true one, and leaps once a true mode is split in two, so it picks the
    count before the first leap. Real tissues blend, and give no leap. There the steepest rise is where two similar
    tissues part, such as fat and muscle, and it picks the count after that.
    """
    if criterion != "osi":
        return int(curve.argmin())
    rises = (curve[1:] + tuned.OSI_FLOOR) / (curve[:-1] + tuned.OSI_FLOOR)
    if rises.max() > tuned.OSI_LEAP:
        return int(np.argmax(rises > max(tuned.OSI_LEAP, rises.max() / 4)))
    return int(rises.argmax() + 1 if rises.max() > tuned.OSI_RISE else curve.argmin())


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


def _split(samples: Samples, fit: MixtureFit) -> np.ndarray:
    """Posteriors (K + 1, N) with the heaviest mode cut across its main axis."""
    mode = fit.mixture.weights.argmax()
    axis = np.linalg.eigh(fit.mixture.covariances[mode])[1][:, -1]
    beyond = axis @ samples.values > axis @ (fit.mixture.means[mode] - samples.centre) / samples.scale
    halves = fit.posteriors[mode] * np.stack([beyond, ~beyond])
    return np.vstack([np.delete(fit.posteriors, mode, axis=0), halves])
