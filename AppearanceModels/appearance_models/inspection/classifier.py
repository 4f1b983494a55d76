"""The inspector's judgement of every vertex of a segment's surface."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..cohort.modality import CT, UNCLEAR, modality_of
from ..errors import NotFoundError
from ..imaging.segmentation import Segment
from ..imaging.volume import Volume
from ..prior.intensity import is_noise
from ..prior.outline import Outline
from ..prior.protocol import Protocol
from ..registration.surfaces import Shape, correspondence
from .classifier_training import LEVELS, TOLERANCE, Inspector
from .features import ALONG, cues

_ROUNDS = 6
_POOLING_GAIN = 1.5  # Neighbours that agree are surer together than each is alone.
_SURE = 0.8


@dataclass(frozen=True, eq=False)
class Verdict:
    """For each vertex (V,): the closest reference vertex, the probabilities that the boundary is drawn too far out and
    too far in, and the millimetres outward to where it probably is. A cut face gets zeros.
    """

    outline: Outline
    ct: bool
    places: np.ndarray
    too_far_out: np.ndarray
    too_far_in: np.ndarray
    distance: np.ndarray

    @property
    def suspicion(self) -> np.ndarray:
        return np.minimum(self.too_far_out + self.too_far_in, 1)

    @property
    def tolerance(self) -> float:
        """Millimetres from the true boundary beyond which a vertex is wrong."""
        return TOLERANCE * self.outline.step

    @property
    def harm(self) -> np.ndarray:
        """How far wrong each vertex (V,) is, in tolerances, with little weight on mere doubt."""
        return self.suspicion**2 * abs(self.distance) / self.tolerance

    @property
    def score(self) -> float:
        """1 if nothing is suspect, and 1/e if the whole boundary is surely wrong by the tolerance."""
        return float(np.exp(-np.average(self.harm, weights=self.outline.surface.areas * self.outline.seen)))


@dataclass(frozen=True, eq=False)
class Judge:
    """The part of a prior that judging needs. It is small enough to send to a worker with every case."""

    protocol: Protocol
    shape: Shape
    vertex_count: int
    inspector: Inspector

    def verdict(self, scan: Volume, segment: Segment) -> Verdict:
        step = self.protocol.natural_step
        outline = Outline.of(scan, segment, step, self.vertex_count, ALONG[-1] * step)
        return self.judged(outline, correspondence(outline.shape, self.shape).to_reference)

    def judged(self, outline: Outline, places: np.ndarray) -> Verdict:
        """The verdict on an outline whose closest reference vertices (V,) are known."""
        step, ct = outline.step, self.protocol.ct
        beyond = self.inspector.beyond(cues(outline, ct)[0], places)
        beyond[~outline.seen] = LEVELS < 0
        distance = step * outline.surface.diffused(LEVELS[0] + np.trapezoid(beyond, LEVELS), 1)
        wrong = np.column_stack([1 - beyond[:, LEVELS == -TOLERANCE], beyond[:, LEVELS == TOLERANCE]])
        odds = special.logit(wrong.clip(1e-4, 1 - 1e-4))
        wrong = special.expit(_POOLING_GAIN * _among_seen(outline, odds))
        too_far_out, too_far_in = wrong.T / np.maximum(wrong.sum(axis=1), 1)
        return Verdict(outline, ct, places, *(each * outline.seen for each in (too_far_out, too_far_in, distance)))

    def checked(self, scan: Volume, segment: Segment) -> Verdict:
        """Raises `NotFoundError` for a scan that is blank, noise, or CT where the prior is not or the reverse."""
        verdict, name = self.verdict(scan, segment), segment.label.name
        near = verdict.outline.scan
        if (blank := near.array.min() == near.array.max()) or is_noise(near):
            state = "blank" if blank else "only noise"
            raise NotFoundError(f"the scan is {state} around the segment {name!r}. Choose the one it was drawn on.")
        modalities = {modality_of(scan), self.protocol.modality}
        if len(modalities) == 2 and CT in modalities and (UNCLEAR not in modalities or verdict.score < _SURE):
            kind, built = ("is not CT in Hounsfield units", "was") if self.protocol.ct else ("is CT", "was not")
            raise NotFoundError(f"the scan {kind}, and the prior {built} built from CT. Choose another prior.")
        return verdict


def _among_seen(outline: Outline, values: np.ndarray) -> np.ndarray:
    """Values (V, C) averaged over each vertex's surroundings, without the cut faces."""
    sums = outline.surface.diffused(np.column_stack([values, np.ones(len(values))]) * outline.seen[:, None], _ROUNDS)
    return sums[:, :-1] / np.maximum(sums[:, -1:], 1e-9)
