"""What the prior's modes and their spatial probabilities say about a profile at a place on the reference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..imaging.surface import Surface
from ..prior.mixture import Mixture, Regulariser, estimate, log_joint
from ..prior.samples import Samples
from ..prior.subject import Subject
from .features import ALONG, WINDOW, compressed

_SHIFTS = (-6, -3, -1, 0, 1, 3, 6)  # In samples along the profile.
_REGULARISER = Regulariser("diagonal", 0.02)  # Judging needs the correlations that readable regions do without.
_BLUR = 3  # Rounds of averaging over the reference, for the error of registration.
_FLOOR = 1e-3


@dataclass(frozen=True, eq=False)
class Atlas:
    """Two-sided modes, their probabilities (R, T) at each reference vertex, and where those vertices lie (R, 6)."""

    modes: Mixture
    probabilities: np.ndarray
    locations: np.ndarray

    @classmethod
    def of(cls, subjects: Sequence[Subject], reference: Surface, ct: bool) -> "Atlas":
        """From every subject's own modes at its automatic beta, so that moving J or beta changes no verdict."""
        modes = Mixture.stack([_two_sided_modes(subject, ct) for subject in subjects])
        sums = reference.diffused(np.hstack([subject.on_reference(None) for subject in subjects]), _BLUR) + _FLOOR
        positions = reference.vertices - reference.centre
        locations = np.hstack([positions / positions.std(), reference.diffused(reference.normals, 4)])
        return cls(modes, sums / sums.sum(axis=1, keepdims=True), locations.astype(np.float32))

    def evidence(self, cues: np.ndarray, places: np.ndarray) -> np.ndarray:
        """For cues (N, F) at reference vertices (N,): the place, the expected profile, and how well each shift fits."""
        fits = np.column_stack([self.log_likelihoods(cues, places, shift) for shift in _SHIFTS])
        fits = np.maximum(fits - fits.max(axis=1, keepdims=True), -8)
        return np.hstack([30 * self.locations[places], self.expected()[places], 12 * fits])

    def expected(self) -> np.ndarray:
        """The mean profile (R, W) at each reference vertex."""
        return (self.probabilities @ self.modes.means).astype(np.float32)

    def log_likelihoods(self, cues: np.ndarray, places: np.ndarray, shift: int) -> np.ndarray:
        """``log sum_m gamma_m(place) G(x | mu_m, Sigma_m)`` (N,), with the boundary `shift` samples further out."""
        first = (len(ALONG) - len(WINDOW)) // 2 + shift
        samples = Samples.of(cues[:, first : first + len(WINDOW) : 2].astype(np.float32))
        logs = log_joint(samples, self.modes, _REGULARISER) - np.log(self.modes.weights, dtype=np.float32)[:, None]
        peaks = logs.max(axis=0)
        return peaks + np.log(np.einsum("tn,nt->n", np.exp(np.maximum(logs - peaks, -30)), self.probabilities[places]))


def _two_sided_modes(subject: Subject, ct: bool) -> Mixture:
    windows = compressed(subject.window[subject.seen, ::2].astype(np.float32) - subject.level, ct)
    modes = estimate(Samples.of(windows), subject.posteriors(None)[subject.seen].T)
    return Mixture(modes.weights, modes.means, modes.covariances + np.eye(modes.means.shape[1]))
