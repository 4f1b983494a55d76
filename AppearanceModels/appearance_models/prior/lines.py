"""Intensities along the normals, as the boundary search sees them: a short profile round each candidate boundary.

S counts the candidates, D the values that describe a profile, and Q their `quadratic_terms`.
"""

import numpy as np

from .. import tuned
from ..imaging.surface import Surface
from .samples import quadratic_terms
from .subject import Subject

SIZE = 2 * tuned.SEARCH_PROFILE + 1  # D

_HOUNSFIELD_SPAN = 1000  # What counts as the normalised range of other scans.
_USUAL_VERTICES = 4000


def filled(lines: np.ndarray) -> np.ndarray:
    """Lines (V, L) in which each missing value repeats its neighbour towards the middle, or else is zero."""
    result, middle = np.array(lines.T, np.float32, order="C"), lines.shape[1] // 2
    np.nan_to_num(result[middle], copy=False)
    for index in (*range(middle + 1, len(result)), *range(middle - 1, -1, -1)):
        np.copyto(result[index], result[index - 1 if index > middle else index + 1], where=np.isnan(result[index]))
    return result.T


def candidate_profiles(lines: np.ndarray, ct: bool) -> np.ndarray:
    """The profiles (S, D, V) that fit into lines (V, L), from the innermost outwards.

    Each is described by its shape at unit contrast, without the last sample that the others imply, and by its level.
    """
    values = filled(lines).T / np.float32(_HOUNSFIELD_SPAN if ct else 1)
    profiles = np.stack([values[first : first + SIZE] for first in range(len(values) - SIZE + 1)])
    levels = profiles.mean(axis=1, keepdims=True)
    profiles -= levels
    profiles /= np.sqrt(np.mean(profiles**2, axis=1, keepdims=True) + np.float32(tuned.SEARCH_FLAT**2))
    profiles[:, -1:] = levels / tuned.SEARCH_LEVEL
    return profiles


def subject_terms(subject: Subject, ct: bool) -> np.ndarray:
    """Terms (2, Q, V) of the profile on the true boundary, and their mean over all candidates. Zero where not seen."""

    def compute() -> np.ndarray:
        profiles = candidate_profiles(subject.lines, ct)
        both = [quadratic_terms(profiles[len(profiles) // 2]), sum(map(quadratic_terms, profiles)) / len(profiles)]
        return np.stack(both) * subject.seen

    return subject.kept("terms", ct, compute)


def blurred(surface: Surface, values: np.ndarray, rounds: float) -> np.ndarray:
    """Values (V, ...) averaged over the same share of the surface, however finely it is meshed."""
    return surface.diffused(values, max(round(rounds * len(surface.vertices) / _USUAL_VERTICES), 1))
