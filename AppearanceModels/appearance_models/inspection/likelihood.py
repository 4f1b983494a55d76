"""How likely a profile is under the subjects' modes and their probabilities at a place on the reference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..imaging.surface import Surface
from ..prior.mixture import Mixture, Regulariser, log_joint, m_step
from ..prior.samples import Samples
from ..prior.subject import Subject
from .features import BoundaryFeatures

_BLUR = 3  # Rounds of averaging over the reference, for the error of registration.
_FLOOR = 1e-3


@dataclass(frozen=True, eq=False)
class ProfileLikelihood:
    """Two-sided modes, their probabilities (R, T) at each reference vertex, and where those vertices lie (R, 6)."""

    modes: Mixture
    probabilities: np.ndarray
    locations: np.ndarray

    @classmethod
    def of(cls, subjects: Sequence[Subject], windows: Sequence[np.ndarray], reference: Surface) -> "ProfileLikelihood":
        """From each subject's compressed profiles (V, W), and its own modes at its automatic beta, whatever J is."""
        modes = Mixture.stack(list(map(_two_sided_modes, subjects, windows)))
        sums = reference.diffused(np.hstack([subject.on_reference(None) for subject in subjects]), _BLUR) + _FLOOR
        positions = reference.vertices - reference.centre
        locations = np.hstack([positions / positions.std(), reference.diffused(reference.normals, 4)])
        return cls(modes, sums / sums.sum(axis=1, keepdims=True), locations.astype(np.float32))

    def evidence(self, described: BoundaryFeatures, features: np.ndarray, places: np.ndarray) -> np.ndarray:
        """For features (N, F) at reference vertices (N,): the place, the expected profile, and each shift's fit."""
        place_scale, ratio_scale, bound = described.likelihood_scales
        fits = np.column_stack([self.log_likelihoods(described, features, places, each) for each in described.shifts])
        fits = np.maximum(fits - fits.max(axis=1, keepdims=True), -bound)
        return np.hstack([place_scale * self.locations[places], self.expected()[places], ratio_scale * fits])

    def expected(self) -> np.ndarray:
        """The mean profile (R, W) at each reference vertex."""
        return (self.probabilities @ self.modes.means).astype(np.float32)

    def log_likelihoods(
        self, described: BoundaryFeatures, features: np.ndarray, places: np.ndarray, shift: int
    ) -> np.ndarray:
        """``log sum_m gamma_m(place) G(x | mu_m, Sigma_m)`` (N,), with the boundary `shift` samples further out."""
        middle, half = len(described.profile) // 2 + shift, self.modes.means.shape[1] - 1
        samples = Samples.of(features[:, middle - half : middle + half + 1 : 2].astype(np.float32))
        logs = log_joint(samples, self.modes, Regulariser("diagonal", described.h))
        logs -= np.log(self.modes.weights, dtype=np.float32)[:, None]
        peaks = logs.max(axis=0)
        return peaks + np.log(np.einsum("tn,nt->n", np.exp(np.maximum(logs - peaks, -30)), self.probabilities[places]))


def _two_sided_modes(subject: Subject, windows: np.ndarray) -> Mixture:
    modes = m_step(Samples.of(windows[subject.seen]), subject.posteriors(None)[subject.seen].T)
    return Mixture(modes.weights, modes.means, modes.covariances + np.eye(modes.means.shape[1]))
