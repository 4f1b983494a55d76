"""What tuning a prior found."""

from dataclasses import dataclass

import numpy as np

from .. import tuned


@dataclass(frozen=True, eq=False)
class TuningResult:
    """Mean errors in millimetres on `held_out` subjects, whose boundaries were displaced by `start_error`.

    `errors` is (betas, js), and `auto_beta_errors` (js,) is with each subject's automatic beta. For priors of `counts`
    subjects, `modes` has the errors at the best J and beta, `pooled` those of one Gaussian, and `per_vertex` those of
    one Gaussian at each vertex.
    """

    js: np.ndarray
    betas: np.ndarray
    errors: np.ndarray
    auto_beta_errors: np.ndarray
    start_error: float
    held_out: int
    counts: np.ndarray
    modes: np.ndarray
    pooled: np.ndarray
    per_vertex: np.ndarray

    @property
    def j(self) -> float:
        return best_cell(self.js, self.betas, self.errors)[0]

    @property
    def beta(self) -> float:
        return best_cell(self.js, self.betas, self.errors)[1]

    @property
    def error(self) -> float:
        """At the best `j` and `beta`."""
        return float(self.errors.min())

    @property
    def auto_j(self) -> float:
        """Of the Js whose mean error over the betas is nearly the least, the nearest to that of an untuned prior."""
        errors = self.errors.mean(axis=0)
        good = self.js[errors <= (1 + tuned.AUTO_J_TOLERANCE) * errors.min()]
        return float(good[abs(good - tuned.UNTUNED_J).round(6).argmin()])

    @property
    def grid(self) -> list[dict[str, float]]:
        return [
            {"j": float(j), "beta": float(beta), "error_mm": float(error)}
            for beta, row in zip(self.betas, self.errors, strict=True)
            for j, error in zip(self.js, row, strict=True)
        ]

    @property
    def by_subjects(self) -> list[dict[str, float]]:
        names = ("subjects", "modes_mm", "pooled_gaussian_mm", "gaussian_per_vertex_mm")
        columns = (each.tolist() for each in (self.counts, self.modes, self.pooled, self.per_vertex))
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def best_cell(js: np.ndarray, betas: np.ndarray, errors: np.ndarray) -> tuple[float, float]:
    """The J and beta of the least of `errors` (betas, js). Of equals, the lowest."""
    row, column = divmod(int(errors.argmin()), len(js))
    return float(js[column]), float(betas[row])
