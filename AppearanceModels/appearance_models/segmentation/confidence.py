"""A result's expected Dice, and what the out-of-fold fits of the training cases say is usual."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from .. import tuned


@dataclass(frozen=True)
class ScoreStatistics:
    """What a measure of fit, for which higher is better, came to on unseen training cases."""

    median: float
    spread: float

    @classmethod
    def of(cls, values: Sequence[float] | np.ndarray) -> "ScoreStatistics":
        """Of those that are not NaN."""
        values = np.ma.masked_invalid(values).compressed()
        median = float(np.median(values)) if len(values) else tuned.LONE_CASE[-1][0]
        spread = 1.4826 * float(np.median(abs(values - median))) if len(values) else 0
        return cls(median, max(spread, tuned.LEAST_SPREAD))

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
    def convincing_score(self) -> float:
        """A start with a higher coarse score is the right one."""
        return max(self.coarse_score.below(tuned.USUAL), tuned.CONVINCING)

    @classmethod
    def general(cls, structures: int) -> "UsualScores":
        """For a model of one case, which has no unseen case to try."""
        coarse, detection, similarity, overlap = (ScoreStatistics(*each) for each in tuned.LONE_CASE)
        return cls(coarse, detection, (similarity,) * structures, (overlap,) * structures)

    def presence(self, detection_score: float, turn: float) -> float:
        """From 0, where the structures are not there, to 1, where they surely are.

        A match that is turned by many degrees from what the header says was picked from many more, and must be better.
        """
        least = np.interp(turn, [tuned.UPRIGHT, tuned.TURNED], tuned.ABSENT)
        share = detection_score / max(self.detection_score.median, tuned.LEAST_USUAL)
        return float(np.clip((share - least) / tuned.PRESENT_AFTER, 0, 1))


def soft_dice(probabilities: np.ndarray) -> float:
    """The Dice that the voxels over one half would have, if the probabilities were right."""
    chosen = probabilities > 0.5
    return float(2 * probabilities[chosen].sum() / (chosen.sum() + probabilities.sum() + 1e-9))


@dataclass(frozen=True)
class Evidence:
    """What is known of one structure of a result. Nothing here says how usual the scan as a whole is."""

    soft_dice: float
    usual_overlap: float  # of the fitted shape with the truth, out of fold
    overlap: float  # of the fitted shape with the result
    similarity: float  # of the structure's own fit, relative to the usual one
    boundary_voxels: float  # about how many the classifier has learnt from; with few, it is too sure of itself
    size: float  # relative to the mean shape
    voxels: float  # of the mean shape; a small one's blurred rim makes the soft Dice too low
    in_view: float  # the share of the fitted shape

    @property
    def terms(self) -> dict[str, float]:
        return {
            "constant": 1.0,
            "soft_dice": logit(np.clip(self.soft_dice, 0.03, 0.995)),
            "usual_overlap": logit(np.clip(self.usual_overlap, 0.03, 0.995)),
            "similarity": min(self.similarity, 1.1),
            "data": np.log(np.clip(self.boundary_voxels / 1e4, 0.05, 10)),
            "voxels": np.log(np.clip(self.voxels / 1000, 0.1, 10)),
            "size": abs(np.log(np.clip(self.size / max(self.in_view, 0.3), 0.1, 9))),
        }

    @property
    def expected_dice(self) -> float:
        """That of a result in the right place, times the probability that it is."""
        quality = expit(sum(tuned.QUALITY_WEIGHTS[name] * term for name, term in self.terms.items()))
        centre, width = tuned.RIGHT_PLACE
        is_right = expit((self.similarity + self.overlap / max(self.usual_overlap, 0.1) - centre) / width)
        return float(quality * is_right * np.interp(self.in_view, [0.1, 0.5], [0, 1]) * (self.size > 0))
