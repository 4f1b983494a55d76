"""How far a result can be trusted, judged against the out-of-fold fits of the training cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import tuned

DOUBTFUL = 0.5


@dataclass(frozen=True)
class ScoreStatistics:
    """What a measure of fit, for which higher is better, came to on unseen training cases."""

    median: float
    spread: float

    @classmethod
    def of(cls, values: Sequence[float] | np.ndarray) -> "ScoreStatistics":
        median = float(np.median(values))
        return cls(median, max(1.4826 * float(np.median(abs(np.asarray(values) - median))), tuned.LEAST_SPREAD))

    def below(self, spreads: float) -> float:
        return self.median - spreads * self.spread

    def plausibility(self, value: float) -> float:
        """1 for a usual value, falling to 0 for one far lower."""
        return float(np.interp((self.median - value) / self.spread, [tuned.USUAL, tuned.HOPELESS], [1, 0]))


@dataclass(frozen=True)
class UsualScores:
    """See `out_of_fold.OutOfFoldFit` for the measures."""

    coarse_score: ScoreStatistics
    detection_score: ScoreStatistics
    similarities: tuple[ScoreStatistics, ...]
    overlaps: tuple[ScoreStatistics, ...]

    @property
    def least_detection_score(self) -> float:
        """Below this, the structures are not there."""
        return tuned.ABSENT * self.detection_score.median


def expected_dice(probabilities: np.ndarray) -> float:
    """The Dice that the voxels over one half would have, if the probabilities were right."""
    chosen = probabilities > 0.5
    return float(2 * probabilities[chosen].sum() / (chosen.sum() + probabilities.sum() + 1e-9))
