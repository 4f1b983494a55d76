"""The inspector's judgement of every vertex of a segment's surface."""

from dataclasses import dataclass

import numpy as np

from ..errors import NotFoundError
from ..imaging.segmentation import Segment
from ..imaging.volume import Volume
from .cues import ALONG, cues
from .inspector import LEVELS, TOLERANCE, Inspector
from .intensity import is_ct, is_noise
from .outline import Outline
from .protocol import Protocol
from .registration import Shape, correspondence

_ROUNDS = 4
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
        return self.too_far_out + self.too_far_in

    @property
    def score(self) -> float:
        """From 0 to 1: higher is better."""
        return 1 - float(np.average(self.suspicion, weights=self.outline.surface.areas * self.outline.seen))


@dataclass(frozen=True, eq=False)
class Judge:
    """The part of a prior that judging needs. It is small enough to send to a worker with every case."""

    protocol: Protocol
    shape: Shape
    vertex_count: int
    inspector: Inspector

    def verdict(self, scan: Volume, segment: Segment) -> Verdict:
        step, ct = self.protocol.natural_step, self.protocol.ct
        outline = Outline.of(scan, segment, step, self.vertex_count, ALONG[-1] * step)
        places = correspondence(outline.shape, self.shape).to_reference
        beyond = self.inspector.beyond(cues(outline, ct)[0], places)
        beyond[~outline.seen] = LEVELS < 0
        distance = step * outline.surface.diffused(LEVELS[0] + np.trapezoid(beyond, LEVELS), 1)
        wrong = np.column_stack([1 - beyond[:, LEVELS == -TOLERANCE], beyond[:, LEVELS == TOLERANCE]])
        too_far_out, too_far_in = outline.surface.diffused(wrong, _ROUNDS).T
        return Verdict(outline, ct, places, *(each * outline.seen for each in (too_far_out, too_far_in, distance)))

    def checked(self, scan: Volume, segment: Segment) -> Verdict:
        """Raises `NotFoundError` for a scan that is blank, noise, or of the other modality with no likeness."""
        verdict, name = self.verdict(scan, segment), segment.label.name
        near = verdict.outline.scan
        if (blank := near.array.min() == near.array.max()) or is_noise(near):
            state = "blank" if blank else "only noise"
            raise NotFoundError(f"the scan is {state} around the segment {name!r}. Choose the one it was drawn on.")
        if verdict.score < _SURE and is_ct(scan) != self.protocol.ct:
            kind, built = ("is not CT in Hounsfield units", "was") if self.protocol.ct else ("is CT", "was not")
            raise NotFoundError(f"the scan {kind}, and the prior {built} built from CT. Choose another prior.")
        return verdict
