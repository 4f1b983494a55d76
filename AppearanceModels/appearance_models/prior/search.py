"""Finding a boundary with a prior: a search along each normal, which drives a smooth deformable surface."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .. import tuned
from ..cohort.modality import Modality
from ..errors import NotFoundError
from ..imaging.content import emptiness
from ..imaging.segmentation import Segment
from ..imaging.surface import Surface
from ..imaging.volume import Volume
from ..registration.surfaces import correspondence
from ..runtime.progress import Progress, Steps
from .lines import blurred, candidate_profiles
from .model import MultimodalPrior
from .outline import Outline
from .protocol import Protocol
from .scoring import Scorer, mode_scorer


@dataclass(frozen=True, eq=False)
class SearchStart:
    """An outline and its vertices' places (V,) on the reference: all of a search that J and beta do not change."""

    outline: Outline
    places: np.ndarray

    @classmethod
    def of(cls, prior: MultimodalPrior, scan: Volume, segment: Segment, modality: str = "auto") -> "SearchStart":
        """Raises `NotFoundError` for a scan that is blank, noise, or of another modality."""
        protocol = prior.protocol
        margin = (tuned.SEARCH_STEPS * tuned.SEARCH_RANGE + tuned.SEARCH_PROFILE + 1) * protocol.window_step
        outline = Outline.of(scan, segment, protocol.natural_step, prior.settings.vertices, margin)
        if state := emptiness(outline.scan.array):
            raise NotFoundError(f"the scan is {state} around the segment {segment.label.name!r}. Choose its own scan.")
        if conflict := Modality.of(scan, modality).conflict(protocol.modality, True, True):
            raise NotFoundError(f"the {conflict} Choose another prior.")
        return cls.on(prior, outline)

    @classmethod
    def on(cls, prior: MultimodalPrior, outline: Outline) -> "SearchStart":
        return cls(outline, correspondence(outline.shape, prior.shape).to_reference)


@dataclass(frozen=True, eq=False)
class BoundaryFit:
    """The surface that a search began with, and the one it has reached.

    `likelihood` (V,) is the log of how much more the start's profile looks like one on the boundary than one near it.
    """

    start: Surface
    surface: Surface
    likelihood: np.ndarray

    @property
    def displacement(self) -> np.ndarray:
        """Millimetres (V,) that each vertex has moved outwards."""
        return np.sum((self.surface.vertices - self.start.vertices) * self.start.normals, axis=1)


def starting(prior: MultimodalPrior, scan: Volume, segment: Segment) -> Steps[SearchStart]:
    yield Progress("Registering the outline")
    return SearchStart.of(prior, scan, segment)


def find_boundary(prior: MultimodalPrior, start: SearchStart) -> BoundaryFit:
    """At the prior's J and beta."""
    return list(deformations(mode_scorer(prior), prior.protocol, start))[-1]


def deformations(scorer: Scorer, protocol: Protocol, start: SearchStart) -> Iterator[BoundaryFit]:
    """Each step searches along the present normals and moves there. A face where the scan cuts the structure stays."""
    outline, offsets = start.outline, protocol.line_offsets(tuned.SEARCH_RANGE + tuned.SEARCH_PROFILE)
    fit = BoundaryFit(outline.surface, outline.surface, np.zeros(len(start.places)))
    for step in range(tuned.SEARCH_STEPS):
        normals = blurred(fit.start, fit.surface.normals, tuned.STIFFNESS_ROUNDS)  # Rough ones would cross and fold it.
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)
        values = outline.scan.sample(fit.surface.vertices[:, None] + normals[:, None] * offsets[:, None], np.nan)
        scores = scorer(
            candidate_profiles(values if protocol.ct else outline.normalised(values), protocol.ct), start.places
        )
        if step == 0:
            fit = replace(fit, likelihood=blurred(fit.start, scores[len(scores) // 2] * outline.seen, 2))
        shifts = protocol.window_step * smooth_shifts(fit.start, scores, outline.seen) * outline.seen
        moves = blurred(
            fit.start, fit.surface.vertices + shifts[:, None] * normals - fit.start.vertices, tuned.STIFFNESS_ROUNDS
        )
        fit = replace(fit, surface=fit.start.with_vertices(fit.start.vertices + moves * outline.seen[:, None]))
        yield fit


def smooth_shifts(surface: Surface, scores: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """How many candidates outwards (V,) the boundary lies, from their log ratios (S, V).

    A vertex's evidence is bounded, so that an odd profile cannot outvote its neighbours, and is pooled with theirs.
    """
    evidence = np.log(_softmax(scores) + np.float32(tuned.SEARCH_OUTLIERS)) * seen
    pooled = np.ascontiguousarray(blurred(surface, np.ascontiguousarray(evidence.T), tuned.SEARCH_ROUNDS).T)
    shifts = (np.arange(len(scores), dtype=np.float32) - len(scores) // 2) @ _softmax(tuned.SEARCH_GAIN * pooled)
    return blurred(surface, shifts, tuned.SEARCH_ROUNDS / 2)


def _softmax(logs: np.ndarray) -> np.ndarray:
    powers = np.exp(np.maximum(logs - logs.max(axis=0), np.float32(-30)))
    return powers / powers.sum(axis=0)
