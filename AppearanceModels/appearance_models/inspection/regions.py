"""The connected patches of a surface that look wrong, and what was expected there."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from .. import tuned
from .classifier import ErrorMap

TOO_FAR_OUT, TOO_FAR_IN = "too far out", "too far in"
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


def suspect_regions(errors: ErrorMap) -> tuple[Region, ...]:
    """Worst first: by the volume that is probably wrong."""
    outline, suspicion, patches = errors.outline, errors.suspicion, []
    for probabilities, sign in ((errors.too_far_out, -1), (errors.too_far_in, 1)):
        suspects = np.flatnonzero((probabilities >= tuned.REGION_RIM) & (sign * errors.distance > 0))
        count, groups = csgraph.connected_components(outline.surface.adjacency[suspects][:, suspects], directed=False)
        patches += [suspects[groups == group] for group in range(count)]
    severity = outline.surface.areas * errors.severity
    patches = [
        patch for patch in patches if len(patch) >= _FEWEST_VERTICES and suspicion[patch].max() >= tuned.REGION_CORE
    ]
    ranked = sorted(patches, key=lambda patch: -severity[patch].sum())[:_MOST_REGIONS]
    return tuple(_region(errors, patch) for patch in ranked)


def _region(errors: ErrorMap, patch: np.ndarray) -> Region:
    surface, suspicion = errors.outline.surface, errors.suspicion[patch]
    worst = patch[np.argmax(suspicion * abs(errors.distance[patch]))]
    return Region(
        vertices=patch,
        position=surface.vertices[worst],
        area=float(surface.areas[patch].sum()),
        direction=TOO_FAR_OUT if errors.distance[worst] < 0 else TOO_FAR_IN,
        distance=float(errors.distance[worst]),
        suspicion=float(suspicion.max()),
        profile=errors.profiles[worst],
    )
