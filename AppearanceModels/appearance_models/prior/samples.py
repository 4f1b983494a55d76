"""Feature vectors with gaps, laid out so that each step of EM is one matrix product."""

from dataclasses import dataclass
from functools import cache

import numpy as np


@dataclass(frozen=True, eq=False)
class Samples:
    """N vectors of M values, centred and scaled so that single precision is enough.

    `terms` (1 + M + M(M + 1)/2, N) holds 1, x_u and x_u x_v for u <= v, with zeros where a value is missing. `valid` is
    (N, M), `patterns` (P, M) are those of its distinct rows that have gaps, and `members` lists the vectors with each.
    """

    centre: np.ndarray
    scale: float
    terms: np.ndarray
    valid: np.ndarray
    patterns: np.ndarray
    members: tuple[np.ndarray, ...]

    @classmethod
    def of(cls, features: np.ndarray) -> "Samples":
        """`features` (N, M) has NaN for a missing value, and at least one value in each row."""
        valid = np.isfinite(features)
        centre = np.where(valid, features, 0).sum(axis=0, dtype=float) / np.maximum(valid.sum(axis=0), 1)
        centred = np.where(valid, features - centre, 0)
        scale = float(np.sqrt(np.sum(centred**2) / valid.sum())) or 1.0
        values = np.ascontiguousarray(centred.T / scale, np.float32)
        partial = np.flatnonzero(~valid.all(axis=1))
        patterns, pattern_of = np.unique(valid[partial], axis=0, return_inverse=True)
        members = tuple(partial[pattern_of.ravel() == index] for index in range(len(patterns)))
        return cls(centre, scale, quadratic_terms(values), valid, patterns, members)

    @property
    def count(self) -> int:
        return self.valid.shape[0]

    @property
    def dimension(self) -> int:
        return self.valid.shape[1]

    @property
    def values(self) -> np.ndarray:
        """The centred and scaled vectors (M, N), with zeros in the gaps."""
        return self.terms[1 : 1 + self.dimension]


def quadratic_terms(values: np.ndarray) -> np.ndarray:
    """1, x_u and x_u x_v for u <= v, as rows (..., 1 + M + M(M + 1)/2, N), of vectors (..., M, N)."""
    size = values.shape[-2]
    terms, first = (
        np.empty((*values.shape[:-2], (size + 1) * (size + 2) // 2, values.shape[-1]), values.dtype),
        1 + size,
    )
    terms[..., 0, :], terms[..., 1:first, :] = 1, values
    for row in range(size):
        np.multiply(values[..., row, None, :], values[..., row:, :], out=terms[..., first : first + size - row, :])
        first += size - row
    return terms


@cache
def upper_triangle(size: int) -> tuple[np.ndarray, ...]:
    """Rows and columns of the elements on and above the diagonal."""
    return np.triu_indices(size)
