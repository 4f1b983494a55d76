"""One subject's modes, with every stage kept (sections 2.2 to 2.4)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..imaging.surface import Surface
from .mixture import Mixture, Regulariser, e_step, log_joint
from .order import best_index, criteria, sweep
from .samples import Samples
from .settings import MAX_MODES, PriorSettings
from .smoothing import (
    BETAS,
    automatic_beta,
    correlation_weights,
    fixed_point,
    neighbourhood_em,
    prediction_gains,
    predictive_beta,
)


@dataclass(frozen=True, eq=False)
class Sampling:
    """A surface and its features (V, M), with NaN for a missing value."""

    surface: Surface
    features: np.ndarray

    @cached_property
    def seen(self) -> np.ndarray:
        """Which vertices (V,) have any feature."""
        return np.asarray(np.isfinite(self.features).any(axis=1))

    @cached_property
    def samples(self) -> Samples:
        """The features of the seen vertices."""
        return Samples.of(self.features[self.seen])

    @cached_property
    def weights(self) -> sparse.csr_array:
        """The neighbourhood weights between the seen vertices."""
        return correlation_weights(self.features[self.seen], self.surface.adjacency[self.seen][:, self.seen])


@dataclass(frozen=True, eq=False)
class Clustering:
    """What clustering one subject found.

    `criteria` holds a curve over the mode counts `counts`. For the chosen count, `trials` are the mixtures that
    neighbourhood EM reached at each of `betas`, one after another, and `likelihoods` their log-likelihoods.
    `gains` is the curve that `auto_beta` was read from, or None if it was read from the likelihoods, as in the paper.
    """

    regulariser: Regulariser
    counts: np.ndarray
    criteria: dict[str, np.ndarray]
    betas: np.ndarray
    trials: Mixture
    likelihoods: np.ndarray
    auto_beta: float
    gains: np.ndarray | None

    @property
    def mode_count(self) -> int:
        return len(self.trials.weights) // len(self.betas)

    def mixture(self, beta: float | None) -> Mixture:
        """The modes of the trial nearest to `beta`, by default the automatic one."""
        first = self.mode_count * int(abs(self.betas - self._or_auto(beta)).argmin())
        return self.trials.part(slice(first, first + self.mode_count))

    def posteriors(self, sampling: Sampling, beta: float | None) -> np.ndarray:
        """Smoothed probabilities (V, K) of the modes. Where nothing was seen they are the modes' weights."""
        mixture = self.mixture(beta)
        logs = log_joint(sampling.samples, mixture, self.regulariser)
        result = np.tile(mixture.weights.astype(np.float32), (len(sampling.seen), 1))
        result[sampling.seen] = fixed_point(logs, e_step(logs)[0], sampling.weights, self._or_auto(beta)).T
        return result

    def _or_auto(self, beta: float | None) -> float:
        return self.auto_beta if beta is None else beta


def cluster(sampling: Sampling, settings: PriorSettings) -> Clustering:
    """Fit every number of modes, choose one, and smooth it at every beta."""
    samples, regulariser = sampling.samples, Regulariser(settings.regulariser, settings.h)
    counts = list(range(1 if settings.modes == 1 else 2, MAX_MODES + 1))
    fits, partitions = sweep(samples, counts, regulariser, settings.seed)
    curves = criteria(samples, fits, partitions)
    index = (
        counts.index(settings.modes) if settings.modes else best_index(settings.criterion, curves[settings.criterion])
    )
    trials = [neighbourhood_em(samples, fits[index], sampling.weights, beta, regulariser) for beta in BETAS]
    likelihoods = np.array([trial.likelihood for trial in trials])
    mixtures = Mixture.stack([trial.mixture for trial in trials])
    if settings.beta_rule == "paper":
        gains, auto_beta = None, automatic_beta(likelihoods, samples.count)
    else:
        start = fits[index].mixture
        gains = prediction_gains(log_joint(samples, start, regulariser), start.weights, sampling.weights)
        auto_beta = predictive_beta(gains)
    return Clustering(regulariser, np.array(counts), curves, BETAS, mixtures, likelihoods, auto_beta, gains)
