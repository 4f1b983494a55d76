"""The parts-and-geometry model, and matching it to candidates (section 3.3 of the paper)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from .. import tuned
from ..errors import InputError
from ..imaging.affine import transform
from .detectors import Candidates
from .graph import arcs_of, spread_choice, two_parent_graph
from .ranking import Ranking
from .settings import PartSettings
from .solver import best_assignment

Pins = Mapping[int, np.ndarray | None]
"""Parts that a user has placed at a point (3,) in the scan, or switched off with None."""


@dataclass(frozen=True, eq=False)
class Match:
    """The place of each of N parts in a scan. Unseen parts have NaN points and scores; pinned ones a NaN score."""

    points: np.ndarray  # (N, 3)
    scores: np.ndarray  # (N,) correlations
    choices: np.ndarray  # (N,) index of the candidate, or -1 if unseen or pinned

    @property
    def seen(self) -> np.ndarray:
        return np.isfinite(self.points[:, 0])

    @classmethod
    def of(cls, candidates: Candidates, choices: np.ndarray, pins: Pins) -> "Match":
        rows = np.arange(len(choices))
        choices = np.where(np.isfinite(candidates.scores[rows, choices]) & ~np.isin(rows, list(pins)), choices, -1)
        points = np.where(choices[:, None] >= 0, candidates.points[rows, choices], np.nan)
        for part, point in pins.items():
            points[part] = np.nan if point is None else point
        return cls(points, np.where(choices >= 0, candidates.scores[rows, choices], np.nan), choices)


@dataclass(frozen=True, eq=False)
class PartsModel:
    """N chosen detectors, their graph, and a Gaussian on the offset along each arc."""

    parts: Ranking
    links: np.ndarray  # see `graph.two_parent_graph`
    precisions: np.ndarray  # (arcs, 3, 3)

    @classmethod
    def select(
        cls, ranking: Ranking, settings: PartSettings, modes_at: Callable[[np.ndarray], np.ndarray]
    ) -> "PartsModel":
        """`modes_at` gives the training shapes' modes (K, N, 3) at points (N, 3), per standard deviation."""
        points, spacing = ranking.detectors.points, settings.part_spacing
        if spacing is None:
            spacing = 1.4 * float(np.linalg.norm(points.std(axis=0)) / np.cbrt(settings.parts))
        parts = ranking[spread_choice(points, settings.parts, spacing)]
        if len(parts.detectors) < 3:
            raise InputError(f"fewer than three parts fit {spacing:g} mm apart. Choose a smaller part spacing.")
        links = two_parent_graph(parts.detectors.points)
        parents, children = np.transpose(arcs_of(links))
        offsets = parts.detectors.points[children] - parts.detectors.points[parents]
        modes = modes_at(parts.detectors.points)
        changes = modes[:, children] - modes[:, parents]
        noise = (parts.errors[parents] ** 2 + parts.errors[children] ** 2) / 2
        covariances = (
            np.einsum("kai,kaj->aij", changes, changes)
            + (noise + tuned.POSE_TILT**2 * np.sum(offsets**2, axis=1))[:, None, None] * np.eye(3)
            + (tuned.POSE_ZOOM**2 - tuned.POSE_TILT**2) * offsets[:, :, None] * offsets[:, None]
        )
        return cls(parts, links, np.linalg.inv(covariances))

    @property
    def points(self) -> np.ndarray:
        """The parts (N, 3) in the reference frame."""
        return self.parts.detectors.points

    @property
    def errors(self) -> np.ndarray:
        """How many millimetres (N,) each part is usually found from its place."""
        return np.maximum(self.parts.errors, 0.2 * self.parts.detectors.spacings)

    @property
    def arcs(self) -> list[tuple[int, int]]:
        return arcs_of(self.links)

    def near(self, candidates: Candidates, places: np.ndarray) -> np.ndarray:
        """Which candidates (N, M) are as near to `places` (N, 3) as the right ones usually are."""
        return candidates.distances(places) < (2 * self.parts.errors + self.parts.detectors.spacings)[:, None]

    def support(self, candidates: Candidates, places: np.ndarray, in_view: np.ndarray) -> float:
        """How well the parts `in_view` (N,) respond near `places` (N, 3): about 1 if as usual, 0 if not at all."""
        scores = np.where(self.near(candidates, places), candidates.scores, 0).max(axis=1) / np.maximum(
            self.parts.scores, 0.2
        )
        return float(scores[in_view].sum() / max(in_view.sum(), 1))

    def match(self, candidates: Candidates, pins: Pins) -> Match:
        """The most probable candidates together (equation 2). Any part that is not pinned may go unseen."""
        points = candidates.points.copy()
        unary = (candidates.scores - self.parts.scores[:, None]) / tuned.SCORE_SCALE
        unary = np.column_stack([unary, np.full(len(unary), tuned.UNSEEN_PART)])
        for part, point in pins.items():
            unary[part] = -np.inf
            if point is None:
                unary[part, -1] = 0
            else:
                unary[part, 0], points[part, 0] = 0, point
        errors = transform(np.linalg.inv(candidates.frame), points) - self.points[:, None]
        pairwise = {}
        for (parent, child), precision in zip(self.arcs, self.precisions, strict=True):
            residuals = errors[child] - errors[parent][:, None]
            pairwise[parent, child] = table = np.full((unary.shape[1],) * 2, tuned.UNSEEN_ARC)
            table[:-1, :-1] = -0.5 * np.sum(residuals @ precision * residuals, axis=2)
        choices = best_assignment(self.links, unary, pairwise)
        return Match.of(candidates, np.where(choices < points.shape[1], choices, -1), pins)


def best_correlations(candidates: Candidates, pins: Pins) -> Match:
    """Each part at its strongest response, without geometry."""
    return Match.of(candidates, np.zeros(len(candidates.scores), int), pins)
