"""The map of the most probable mode, with borders that run smoothly through the triangles."""

from collections.abc import Sequence

import numpy as np

from ..imaging.surface import Surface
from .legend import LegendEntry
from .model import MultimodalPrior

_ROUNDS = 2
_MARGIN = 0.02  # Of an edge: a border never quite reaches a vertex.


def mode_regions(
    prior: MultimodalPrior, subject: int | None, entries: Sequence[LegendEntry], smoothed: bool = True
) -> tuple[Surface, np.ndarray]:
    """`cut_along_borders`. The reference is blurred a little first, since closest points leave specks on it."""
    surface, probabilities = prior.surface(subject), prior.probabilities(subject, smoothed)
    return cut_along_borders(surface, surface.diffused(probabilities, _ROUNDS * (subject is None)), entries)


def cut_along_borders(
    surface: Surface, probabilities: np.ndarray, entries: Sequence[LegendEntry]
) -> tuple[Surface, np.ndarray]:
    """The same shape cut along the borders, and the index into `entries` of each of its triangles.

    Each vertex keeps its most probable mode. Blurred probabilities (V, modes) only say where a border crosses an edge.
    """
    entry_of = np.empty(probabilities.shape[1], int)
    for index, entry in enumerate(entries):
        entry_of[list(entry.members)] = index
    labels = entry_of[probabilities.argmax(axis=1)]
    fields = surface.diffused(probabilities @ np.eye(len(entries), dtype=np.float32)[entry_of], _ROUNDS)
    corners = labels[surface.triangles]
    is_mixed = (corners[:, 0] != corners[:, 1]) | (corners[:, 0] != corners[:, 2])
    starts = surface.triangles[is_mixed]
    ends = np.roll(starts, -1, axis=1)
    own, other = labels[starts], labels[ends]
    before, after = (fields[each, own] - fields[each, other] for each in (starts, ends))
    crossed = own != other
    fractions = np.where(before - after > 1e-6, before / np.maximum(before - after, 1e-6), 0.5).clip(
        _MARGIN, 1 - _MARGIN
    )

    # A mixed triangle becomes a fan round the middle of its crossings: one piece for each whole edge or part of one.
    values = np.hstack([surface.vertices, surface.normals])
    crossings = values[starts] + (values[ends] - values[starts]) * fractions[..., None]
    middles = np.sum(crossings * crossed[..., None], axis=1) / crossed.sum(axis=1, keepdims=True)
    cuts = np.where(crossed, len(values) + np.cumsum(crossed).reshape(-1, 3) - 1, ends)
    hubs = np.broadcast_to(len(values) + crossed.sum() + np.arange(len(starts))[:, None], starts.shape)
    pieces = [np.stack([starts, cuts, hubs], axis=2).reshape(-1, 3), np.stack([cuts, ends, hubs], axis=2)[crossed]]
    values = np.vstack([values, crossings[crossed], middles])
    cut = Surface(np.ascontiguousarray(values[:, :3]), np.vstack([surface.triangles[~is_mixed], *pieces]))
    vars(cut)["normals"] = values[:, 3:] / np.maximum(np.linalg.norm(values[:, 3:], axis=1, keepdims=True), 1e-30)
    return cut, np.concatenate([corners[~is_mixed, 0], own.ravel(), other[crossed]])
