"""How far a result can be trusted, judged against the rehearsals on the training cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

DOUBTFUL = 0.5

_USUAL, _HOPELESS = 2.5, 6.5  # Spreads below the rehearsals' median at which trust starts to fall, and is gone.
_ABSENT = 0.62  # Of the usual presence. Other body parts reach about half of it.
_LEAST_SPREAD = 0.035


@dataclass(frozen=True)
class Norm:
    """What a measure of fit, for which higher is better, came to on unseen training cases."""

    median: float
    spread: float

    @classmethod
    def of(cls, values: Sequence[float] | np.ndarray) -> "Norm":
        median = float(np.median(values))
        return cls(median, max(1.4826 * float(np.median(abs(np.asarray(values) - median))), _LEAST_SPREAD))

    def below(self, spreads: float) -> float:
        return self.median - spreads * self.spread

    def plausibility(self, value: float) -> float:
        """1 for a usual value, falling to 0 for one far lower."""
        return float(np.interp((self.median - value) / self.spread, [_USUAL, _HOPELESS], [1, 0]))


@dataclass(frozen=True)
class Norms:
    """See `rehearsal.Rehearsal` for the measures."""

    glance: Norm
    presence: Norm
    similarities: tuple[Norm, ...]
    overlaps: tuple[Norm, ...]
    modality: str

    @property
    def least_presence(self) -> float:
        """Below this, the structures are not there."""
        return _ABSENT * self.presence.median


def expected_dice(probabilities: np.ndarray) -> float:
    """The Dice that the voxels over one half would have, if the probabilities were right."""
    chosen = probabilities > 0.5
    return float(2 * probabilities[chosen].sum() / (chosen.sum() + probabilities.sum() + 1e-9))
