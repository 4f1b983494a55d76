"""The connected patches of a surface that look wrong, and what was expected there."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from .classifier import Verdict
from .features import WINDOW

TOO_FAR_OUT, TOO_FAR_IN = "too far out", "too far in"
_RIM, _CORE = 0.12, 0.2  # Every vertex of a region is at least as suspect as the first, and one as the second.
_FEWEST_VERTICES = 3
_MOST_REGIONS = 20


@dataclass(frozen=True, eq=False)
class ExpectedProfile:
    """One of the prior's modes on both sides of the boundary (W,), and its probability at a region's place."""

    name: str
    color: tuple[float, float, float]
    probability: float
    mean: np.ndarray
    sd: np.ndarray


@dataclass(frozen=True, eq=False)
class Region:
    """Indices of `vertices`, the `position` (3,) of the worst, and the area in square millimetres.

    `distance` is the millimetres outward to the probable boundary from that worst vertex, `suspicion` the peak, and
    `profile` (W,) the scan along the normal there, NaN beyond its border.
    """

    vertices: np.ndarray
    position: np.ndarray
    area: float
    direction: str
    distance: float
    suspicion: float
    profile: np.ndarray
    expected: tuple[ExpectedProfile, ...] = ()

    @property
    def description(self) -> str:
        return f"{abs(self.distance):.3g} mm {self.direction}"


def suspect_regions(verdict: Verdict) -> tuple[Region, ...]:
    """Worst first: by the volume that is probably wrong."""
    outline, suspicion, patches = verdict.outline, verdict.suspicion, []
    for probabilities, sign in ((verdict.too_far_out, -1), (verdict.too_far_in, 1)):
        suspects = np.flatnonzero((probabilities >= _RIM) & (sign * verdict.distance > 0))
        count, groups = csgraph.connected_components(outline.surface.adjacency[suspects][:, suspects], directed=False)
        patches += [suspects[groups == group] for group in range(count)]
    harm = outline.surface.areas * verdict.harm
    patches = [patch for patch in patches if len(patch) >= _FEWEST_VERTICES and suspicion[patch].max() >= _CORE]
    profiles = outline.profiles(WINDOW * outline.step, not verdict.ct)
    ranked = sorted(patches, key=lambda patch: -harm[patch].sum())[:_MOST_REGIONS]
    return tuple(_region(verdict, patch, profiles) for patch in ranked)


def _region(verdict: Verdict, patch: np.ndarray, profiles: np.ndarray) -> Region:
    surface, suspicion = verdict.outline.surface, verdict.suspicion[patch]
    worst = patch[np.argmax(suspicion * abs(verdict.distance[patch]))]
    return Region(
        vertices=patch,
        position=surface.vertices[worst],
        area=float(surface.areas[patch].sum()),
        direction=TOO_FAR_OUT if verdict.distance[worst] < 0 else TOO_FAR_IN,
        distance=float(verdict.distance[worst]),
        suspicion=float(suspicion.max()),
        profile=profiles[worst],
    )
