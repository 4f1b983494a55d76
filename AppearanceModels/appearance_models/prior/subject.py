"""All that a prior keeps of one labelled scan."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..imaging.surface import Surface
from ..registration.surfaces import ClosestVertices
from .clustering import Clustering, Sampling


@dataclass(frozen=True, eq=False)
class Subject:
    """`window` (V, W) holds two-sided profiles in half precision."""

    name: str
    sampling: Sampling
    clustering: Clustering
    correspondence: ClosestVertices
    window: np.ndarray

    @property
    def surface(self) -> Surface:
        return self.sampling.surface

    @property
    def seen(self) -> np.ndarray:
        """False (V,) on a face where the scan cuts the structure."""
        return self.sampling.seen

    def posteriors(self, beta: float | None) -> np.ndarray:
        """Probabilities (V, K) of this subject's own modes. The last result is kept, so that moving J costs nothing."""
        if (posteriors := self._last_posteriors.get(beta)) is None:
            self._last_posteriors.clear()
            posteriors = self._last_posteriors[beta] = self.clustering.posteriors(self.sampling, beta)
        return posteriors

    def on_reference(self, beta: float | None) -> np.ndarray:
        """`posteriors` at the closest point to each reference vertex (R, K); zero where nothing was seen."""
        closest = self.correspondence.from_reference
        return self.posteriors(beta).take(closest, axis=0) * self.seen[closest, None]

    @cached_property
    def _last_posteriors(self) -> dict[float | None, np.ndarray]:
        return {}
