"""All that a prior keeps of one labelled scan."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ..imaging.surface import Surface
from ..registration.surfaces import ClosestVertices
from .clustering import Clustering, Sampling

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Subject:
    """`window` (V, W) holds two-sided profiles in half precision. `wide_window` runs on further, in the same steps."""

    name: str
    sampling: Sampling
    clustering: Clustering
    correspondence: ClosestVertices
    window: np.ndarray
    wide_window: np.ndarray | None

    def __reduce__(self) -> tuple[Any, ...]:
        """What is kept does not travel to a worker."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @property
    def lines(self) -> np.ndarray:
        """The longest two-sided profiles (V, L) there are. Files of version 1 have no wide ones."""
        return self.window if self.wide_window is None else self.wide_window

    @property
    def surface(self) -> Surface:
        return self.sampling.surface

    @property
    def seen(self) -> np.ndarray:
        """False (V,) on a face where the scan cuts the structure."""
        return self.sampling.seen

    def posteriors(self, beta: float | None) -> np.ndarray:
        """Probabilities (V, K) of this subject's own modes."""
        return self.kept("posteriors", beta, lambda: self.clustering.posteriors(self.sampling, beta))

    def on_reference(self, beta: float | None) -> np.ndarray:
        """`posteriors` at the closest point to each reference vertex (R, K); zero where nothing was seen."""
        return self.kept("on_reference", beta, lambda: np.asfortranarray(self.to_reference(self.posteriors(beta))))

    def to_reference(self, values: np.ndarray) -> np.ndarray:
        """Values (V, N) at the closest point to each reference vertex (R, N); zero where nothing was seen."""
        closest = self.correspondence.from_reference
        return values.take(closest, axis=0) * self.seen[closest, None]

    def kept(self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        """The last result of that name, if it came from the same inputs. So moving J costs a subject nothing."""
        if (last := self._last.get(name)) is None or last[0] != inputs:
            last = self._last[name] = inputs, compute()
        return last[1]

    @cached_property
    def _last(self) -> dict[str, tuple[object, Any]]:
        return {}
