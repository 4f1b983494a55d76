"""One of a prior's merged modes."""

from dataclasses import dataclass

import numpy as np

from ..imaging.segmentation import distinct_color

_COLORS = [
    "3b75af",
    "ef8636",
    "519e3e",
    "c53a32",
    "8d69b8",
    "e7c234",
    "4fbccc",
    "d57dbf",
    "84584e",
    "1d3f73",
    "a6d672",
    "f5a9a0",
    "17756b",
    "7d1f55",
]


@dataclass(frozen=True, eq=False)
class Mode:
    """A merged mode: a mean (M,) and covariance (M, M), its share of the surface, and the subjects that have it.

    Its `identity`, and with it its name and colour, stays while J and beta move. A merger takes the lowest.
    """

    identity: int
    mean: np.ndarray
    covariance: np.ndarray
    share: float
    subjects: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"Mode {self.identity + 1}"

    @property
    def color(self) -> tuple[float, float, float]:
        if self.identity >= len(_COLORS):
            return distinct_color(self.identity)
        red, green, blue = bytes.fromhex(_COLORS[self.identity])
        return red / 255, green / 255, blue / 255

    @property
    def sd(self) -> np.ndarray:
        return np.sqrt(np.diagonal(self.covariance))
