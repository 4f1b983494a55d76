"""The boundary classifier, which judges every vertex of a segment's surface, and the error map that it gives."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .. import tuned
from ..cohort.modality import Modality
from ..errors import NotFoundError
from ..imaging.content import emptiness
from ..imaging.segmentation import Segment
from ..imaging.volume import Volume
from ..learning.network import Network
from ..prior.outline import Outline
from ..prior.protocol import Protocol
from ..registration.surfaces import ShadedSurface, correspondence
from .features import BoundaryFeatures
from .likelihood import ProfileLikelihood

_ROUNDS = 6
_SURE = 0.8


@dataclass(frozen=True, eq=False)
class ErrorMap:
    """For each vertex (V,): the closest reference vertex, the probabilities that the boundary is drawn too far out and
    too far in, and the millimetres outward to where it probably is. A cut face gets zeros.
    """

    outline: Outline
    profiles: np.ndarray  # (V, W) at the protocol's window
    offsets: np.ndarray  # (W,) in millimetres
    level: float  # the segment's median intensity
    places: np.ndarray
    too_far_out: np.ndarray
    too_far_in: np.ndarray
    distance: np.ndarray

    @property
    def suspicion(self) -> np.ndarray:
        return np.minimum(self.too_far_out + self.too_far_in, 1)

    @property
    def mean_suspicion(self) -> float:
        return float(np.average(self.suspicion, weights=self.outline.surface.areas * self.outline.seen))

    @property
    def tolerance(self) -> float:
        """Millimetres from the true boundary beyond which a vertex is wrong."""
        return tuned.TOLERANCE * self.outline.step

    @property
    def severity(self) -> np.ndarray:
        """How far wrong each vertex (V,) is, in tolerances, with little weight on mere doubt."""
        return self.suspicion**2 * abs(self.distance) / self.tolerance

    @property
    def likeness(self) -> float:
        """1 if nothing is suspect, and 1/e if the whole boundary is surely wrong by the tolerance."""
        return float(np.exp(-np.average(self.severity, weights=self.outline.surface.areas * self.outline.seen)))


@dataclass(frozen=True, eq=False)
class BoundaryClassifier:
    """Each network gives the log odds that the true boundary lies beyond each of the features' `levels`.

    This is all of a prior that judging needs. It is small enough to send to a worker with every case.
    """

    protocol: Protocol
    shape: ShadedSurface
    vertex_count: int
    features: BoundaryFeatures
    likelihood: ProfileLikelihood
    networks: tuple[Network, ...]

    def error_map(self, scan: Volume, segment: Segment) -> ErrorMap:
        step, levels = self.protocol.natural_step, np.array(self.features.levels)
        outline = Outline.of(scan, segment, step, self.vertex_count, self.features.profile[-1] * step)
        places = correspondence(outline.shape, self.shape).to_reference
        features, level = self.features.of(outline, self.protocol.ct)
        inputs = np.hstack([features, self.likelihood.evidence(self.features, features, places)])
        beyond = np.sort(special.expit(np.mean([network.logits(inputs) for network in self.networks], axis=0)))[:, ::-1]
        beyond[~outline.seen] = levels < 0
        distance = step * outline.surface.diffused(levels[0] + np.trapezoid(beyond, levels), 1)
        wrong = np.column_stack([1 - beyond[:, levels == -tuned.TOLERANCE], beyond[:, levels == tuned.TOLERANCE]])
        wrong = special.expit(tuned.POOLING_GAIN * _among_seen(outline, special.logit(wrong.clip(1e-4, 1 - 1e-4))))
        too_far_out, too_far_in = wrong.T / np.maximum(wrong.sum(axis=1), 1) * outline.seen
        profiles = outline.profiles(offsets := self.protocol.window_offsets, not self.protocol.ct)
        return ErrorMap(outline, profiles, offsets, level, places, too_far_out, too_far_in, distance * outline.seen)

    def checked(self, scan: Volume, segment: Segment, modality: str = "auto") -> ErrorMap:
        """Raises `NotFoundError` for a scan that is blank, noise, or of another modality."""
        errors, name = self.error_map(scan, segment), segment.label.name
        if state := emptiness(errors.outline.scan.array):
            raise NotFoundError(f"the scan is {state} around the segment {name!r}. Choose the one it was drawn on.")
        if conflict := Modality.of(scan, modality).conflict(self.protocol.modality, errors.likeness >= _SURE, True):
            raise NotFoundError(f"the {conflict} Choose another prior.")
        return errors


def _among_seen(outline: Outline, values: np.ndarray) -> np.ndarray:
    """Values (V, C) averaged over each vertex's surroundings, without the cut faces."""
    sums = outline.surface.diffused(np.column_stack([values, np.ones(len(values))]) * outline.seen[:, None], _ROUNDS)
    return sums[:, :-1] / np.maximum(sums[:, -1:], 1e-9)
