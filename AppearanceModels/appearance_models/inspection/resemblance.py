"""Whether a surface is a prior's structure at all: by its size, its shape and the layout of its profiles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from .. import tuned
from ..imaging.affine import fit_affine, fit_similarity, nearest_rotation, transform
from ..imaging.surface import Surface
from ..prior.subject import Subject

_MOST_SUBJECTS, _POINTS = 12, 600
_MIRROR = np.array([-1, 1, 1])


@dataclass(frozen=True, eq=False)
class Specimen:
    """A surface, its compressed two-sided profiles (V, W) with NaN where unseen, and its closest reference vertices."""

    surface: Surface
    profiles: np.ndarray
    places: np.ndarray


@dataclass(frozen=True, eq=False)
class Resemblance:
    """The subjects' mean profile at each reference vertex (R, W), and their `usual` measures, each by the others."""

    reference: Surface
    expected: np.ndarray
    usual: dict[str, np.ndarray]

    @classmethod
    def of(
        cls, subjects: Sequence[Subject], windows: Sequence[np.ndarray], reference: Surface, own: int | None
    ) -> "Resemblance":
        """`own` is the subject that the reference was made from, which would fit it too well."""
        placed = np.array(
            [window[each.correspondence.from_reference] for each, window in zip(subjects, windows, strict=True)]
        )
        seen, values = np.isfinite(placed).astype(np.float32), np.nan_to_num(placed)

        def mean(without: int | None) -> np.ndarray:
            sums, counts = (
                reference.diffused(each.sum(axis=0) - (0 if without is None else each[without]), 4)
                for each in (values, seen)
            )
            return (sums + 1e-3 * sums.sum(axis=0) / (counts.sum(axis=0) + 1e-9)) / (counts + 1e-3)

        apart = [index for index in range(len(subjects)) if index != own]
        rows = []
        for index in apart[:: len(apart) // _MOST_SUBJECTS + 1] or [0]:
            each, others = subjects[index], cls(reference, mean(index if len(subjects) > 1 else None), {})
            rows.append(others.measures(Specimen(each.surface, windows[index], each.correspondence.to_reference)))
        usual = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        return cls(reference, mean(None), usual | {"size": np.log([each.surface.volume for each in subjects])})

    def measures(self, specimen: Specimen) -> dict[str, float]:
        surface, places = specimen.surface, specimen.places
        chosen = np.flatnonzero(np.isfinite(specimen.profiles).any(axis=1))
        chosen = chosen[:: len(chosen) // _POINTS + 1]
        profiles = np.where(np.isfinite(specimen.profiles), specimen.profiles, self.expected[places])
        profiles = surface.diffused(profiles, 4)[chosen]
        points, targets = _scaled(surface)[chosen], _scaled(self.reference)
        linear = fit_affine(points, targets[places[chosen]])[:3, :3]
        points_as_placed = points * (_MIRROR if np.linalg.det(linear) < 0 else 1)
        posed = transform(fit_similarity(points_as_placed, targets[places[chosen]]), points_as_placed)
        tree, sides = KDTree(np.hstack([targets, 0.3 * self.reference.normals])), []
        for mirror in (1, _MIRROR):
            apart, nearest = tree.query(np.hstack([points * mirror, 0.3 * surface.normals[chosen] * mirror]))
            sides.append(_correlation(profiles, self.expected[nearest]) - np.log(apart.mean() + 0.05))
        volumes = _shell_volumes(surface)
        return {
            "size": float(np.log(abs(surface.volume))),
            "slenderness": float(np.log(surface.areas.sum() / abs(surface.volume) ** (2 / 3))),
            "misfit": float(np.log(np.linalg.norm(posed - targets[places[chosen]], axis=1).mean() + 0.05)),
            "layout": _correlation(profiles, self.expected[places[chosen]]),
            "profile": float(np.log(np.mean(abs(profiles - self.expected[places[chosen]])) + 3)),
            "upright": sides[0],
            "mirrored": sides[1] - sides[0],
            "turned": float(np.linalg.det(linear) < 0 or np.trace(nearest_rotation(linear)) < 2),  # By over 60 degrees.
            "pieces": float(np.sum(volumes > 0.02 * volumes.sum())),
            "cavities": float(np.sum(volumes < 0)),
            "cut": float(np.isnan(specimen.profiles).all(axis=1).mean()),
        }

    def departures(self, measures: dict[str, float]) -> dict[str, float]:
        """How far each measure lies from the subjects' usual ones, on the side that speaks against the structure."""

        def excess(name: str) -> float:
            spread, values = tuned.RESEMBLANCE_SPREADS[name], self.usual[name]
            if len(self.usual["size"]) == 1 and name in tuned.LONE_SUBJECT:  # It has only itself to go by.
                return (measures[name] - tuned.LONE_SUBJECT[name]) / (1.5 * spread)
            spread = np.sqrt((np.sum((values - values.mean()) ** 2) + 4 * spread**2) / (len(values) + 3))
            return float((measures[name] - np.median(values)) / spread)

        size = excess("size")
        size = min(size + 12 * max(measures["cut"] - np.median(self.usual["cut"]), 0), 0) if size < 0 else size
        excesses = {"size": abs(size) - 1, "slenderness": abs(excess("slenderness")) - 1, "layout": -excess("layout")}
        excesses |= {name: excess(name) for name in ("misfit", "profile")}
        found = {name: float(np.clip(each, 0, 5)) for name, each in excesses.items()}
        is_strange = measures["turned"] and self.usual["turned"].mean() < 0.4
        return found | {"constant": 1.0, "turned": is_strange * min(sum(found.values()), 4)}

    def probability(self, measures: dict[str, float], suspicion: float) -> float:
        """That it is the prior's structure, given the mean `suspicion` of its boundary too."""
        evidence = self.departures(measures) | {"suspicion": suspicion}
        return float(special.expit(sum(tuned.RESEMBLANCE_WEIGHTS[name] * each for name, each in evidence.items())))

    def is_other_side(self, measures: dict[str, float]) -> bool:
        """Whether it fits well when mirrored, and clearly better than as it lies, where the subjects fit worse."""
        gain, usual = measures["mirrored"], self.usual["mirrored"]
        is_better = np.median(usual) < -tuned.HANDEDNESS and gain > max(tuned.HANDEDNESS, usual.max()) / 2
        good = min(np.median(self.usual["upright"]) - tuned.MIRROR_SLACK, tuned.GOOD_MIRROR)
        return bool(is_better and measures["upright"] + gain > good)


def _scaled(surface: Surface) -> np.ndarray:
    offsets = surface.vertices - surface.centre
    return offsets / np.sqrt(np.average(np.sum(offsets**2, axis=1), weights=surface.areas))


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Of how two sets of profiles (N, W) vary over the surface."""
    first, second = ((each - each.mean(axis=0)).ravel() for each in (first, second))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def _shell_volumes(surface: Surface) -> np.ndarray:
    """The volume within each connected shell; that of a cavity is negative."""
    shells = csgraph.connected_components(surface.adjacency, directed=False)[1]
    return (
        np.bincount(shells, surface.areas * np.sum((surface.vertices - surface.centre) * surface.normals, axis=1)) / 3
    )
