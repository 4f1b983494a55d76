"""Finding the parts in a scan, and the model's pose and shape from them (section 3.5 of the paper)."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from .. import tuned
from ..aam.hierarchy import COARSE_RESOLUTIONS
from ..aam.search import fit
from ..aam.shape import Instance
from ..errors import InputError, NotFoundError
from ..imaging.affine import compose, fit_similarity, rotation, scale_of, transform
from ..imaging.content import emptiness
from ..imaging.pyramid import Pyramid
from ..parts.detectors import Candidates
from ..parts.model import Match, Pins, best_correlations
from .model import AppearanceModel

_SCALES = (0.6, 1.6)  # A pose of another size than this, relative to the training cases, is a false match.
_MOST_SAMPLES = 4_000_000  # Searched over all other orientations together, so that a large scan is refused in time.
_LARGEST_SEARCH = 60_000_000


@dataclass(frozen=True, eq=False)
class Location:
    """The parts in a scan. `instance` is None if they do not fix a pose."""

    start: str  # one of `settings.STARTS`
    view: np.ndarray  # the scan's `Pyramid.frame`
    candidates: Candidates
    match: Match
    instance: Instance | None


def locate(model: AppearanceModel, scan: Pyramid, start: str = "parts") -> Location:
    """Search in the scan's own orientation, and then in others until the appearance model agrees with the parts."""
    samples = _samples_to_search(model, scan)
    best = _search(model, scan, scan.frame, start)
    if start != "parts":
        return best
    usual = model.usual.coarse_score
    best_score = _coarse_score(model, scan, best)[0]
    frames = itertools.islice(_other_frames(scan.frame), _MOST_SAMPLES // samples)
    while best_score < usual.below(tuned.USUAL) and (frame := next(frames, None)) is not None:
        other = _search(model, scan, frame, start)
        score, pose = _coarse_score(model, scan, other)
        if score > max(best_score - 0.1, model.usual.least_detection_score):  # Promising: look again in the pose found.
            again = _search(model, scan, pose, start)
            score, other = max(
                (score, other), (_coarse_score(model, scan, again)[0], again), key=lambda trial: trial[0]
            )
        if score - tuned.OTHER_POSE_HANDICAP > best_score:
            best_score, best = score - tuned.OTHER_POSE_HANDICAP, other
    return best


def trial_score(model: AppearanceModel, scan: Pyramid, frame: np.ndarray | None = None) -> float:
    """The similarity after one quick search in the orientation of `frame` (4, 4), by default the scan's own."""
    _samples_to_search(model, scan)
    return _coarse_score(model, scan, _search(model, scan, scan.frame if frame is None else frame, "parts"))[0]


def relocate(model: AppearanceModel, location: Location, start: str, pins: Pins) -> Location:
    """The location for another start or with parts pinned, from the candidates already found."""
    candidates = location.candidates
    match = best_correlations(candidates, pins) if start == "correlation" else model.parts.match(candidates, pins)
    shape = model.aam.overall.shape
    instance = shape.mean(location.view) if start == "mean" else _instance(model, match, pins)
    return replace(location, start=start, match=match, instance=instance)


def _samples_to_search(model: AppearanceModel, scan: Pyramid) -> int:
    """The size of one search. A scan that cannot show the parts, or would not fit in memory, is refused at once."""
    grid, spacing = scan.scan.grid, model.parts.parts.detectors.pyramid[0].spacing
    if state := emptiness(scan.scan.array):
        raise NotFoundError(f"The scan is {state}. Check that it is the right file.")
    if grid.spacing.min() > 2 * spacing:
        raise NotFoundError(
            f"The scan's voxels of {grid.spacing.min():.2g} mm are too coarse for parts at {spacing:.2g} mm. "
            "Check that it shows the same anatomy as the model was trained on."
        )
    samples = int(grid.size * grid.voxel_volume / spacing**3) + 1
    if samples > _LARGEST_SEARCH:
        raise InputError(
            f"the scan: is too large to search at {spacing:.2g} mm for so small a structure. Crop it first."
        )
    return samples


def _search(model: AppearanceModel, scan: Pyramid, frame: np.ndarray, start: str) -> Location:
    candidates = model.parts.parts.detectors.candidates(scan, frame)
    return relocate(model, Location(start, scan.frame, candidates, best_correlations(candidates, {}), None), start, {})


def _coarse_score(model: AppearanceModel, scan: Pyramid, location: Location) -> tuple[float, np.ndarray]:
    """The similarity after a coarse search from a location, and the pose that it ends in."""
    if location.instance is None:
        return -1.0, location.candidates.frame
    result = fit(model.aam.overall, scan, location.instance, COARSE_RESOLUTIONS)
    return result.similarity * result.penalty, result.instance.pose


def _instance(model: AppearanceModel, match: Match, pins: Pins) -> Instance | None:
    """Start from the three parts that most others agree with, then fit pose and shape to all, robustly."""
    points, targets = model.parts.points[match.seen], match.points[match.seen]
    if len(points) < 3:
        return None
    errors = model.parts.errors[match.seen]
    triples = np.random.default_rng(0).permuted(np.tile(np.arange(len(points)), (16, 1)), axis=1)[:, :3]
    poses = [fit_similarity(points[chosen], targets[chosen]) for chosen in [*triples, slice(None)]]
    poses = [pose for pose in poses if _SCALES[0] < scale_of(pose) < _SCALES[1]]
    if not poses:
        return None
    tolerance = 2 * np.median(errors) + 0.1 * np.linalg.norm(points.std(axis=0))
    misses = [np.linalg.norm(transform(pose, points) - targets, axis=1) for pose in poses]
    pose = poses[int(np.minimum(misses, tolerance).sum(axis=1).argmin())]
    pinned = np.isin(np.flatnonzero(match.seen), list(pins))
    return model.aam.overall.shape.fit(points, targets, np.where(pinned, errors / 3, errors), pose, pinned)


def _other_frames(view: np.ndarray) -> Iterator[np.ndarray]:
    """The patient's axes if the scan is oblique, then a ring of tilts, then every quarter turn."""
    if np.trace(view[:3, :3]) < 1 + 2 * np.cos(np.radians(10)):
        yield compose(np.eye(3), view[:3, 3])
    corners = Rotation.create_group("I").as_rotvec()  # Its twelve smallest turns are about an icosahedron's corners.
    axes = corners[np.argsort(np.linalg.norm(corners, axis=1).round(6), kind="stable")[1:13]]
    tilts = [rotation(np.radians(30) * axis / np.linalg.norm(axis)) for axis in axes]
    quarters = sorted(Rotation.create_group("O").as_matrix().round(), key=lambda turn: -np.trace(turn))[1:]
    for turn in tilts + quarters:
        yield view @ compose(turn, np.zeros(3))
