"""Finding the parts in a scan, and the model's pose and shape from them (section 3.5 of the paper)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import tuned
from ..aam.hierarchy import COARSE_RESOLUTIONS
from ..aam.search import Fit, fit
from ..aam.shape import Instance
from ..errors import InputError, NotFoundError
from ..imaging.affine import compose, fit_similarity, scale_of, transform
from ..imaging.content import emptiness
from ..imaging.pyramid import Pyramid
from ..parts.detectors import Candidates
from ..parts.graph import spread_choice
from ..parts.model import Match, Pins, best_correlations
from .model import AppearanceModel
from .poses import Proposals

_SCALES = (0.6, 1.6)  # A pose of another size than this, relative to the training cases, is a false match.
_MATCHES, _UPRIGHT_TRIALS, _TURNED_TRIALS, _FINALISTS = 3, 6, 12, 3
_LARGEST_SEARCH = 60_000_000


@dataclass(frozen=True, eq=False)
class Location:
    """The parts in a scan. `instance` is None if they do not fix a pose."""

    start: str  # one of `settings.STARTS`
    view: np.ndarray  # the scan's `Pyramid.frame`
    candidates: Candidates
    match: Match
    instance: Instance | None


@dataclass(frozen=True, eq=False)
class _Hypothesis:
    """A start, and where a search from it ends."""

    start: Instance
    fit: Fit

    @classmethod
    def of(cls, model: AppearanceModel, scan: Pyramid, start: Instance, resolutions: int) -> "_Hypothesis":
        return cls(start, fit(model.aam.overall, scan, start, resolutions))

    @property
    def score(self) -> float:
        return self.fit.similarity * self.fit.penalty


def locate(model: AppearanceModel, scan: Pyramid, start: str = "parts") -> Location:
    """The parts in the scan's own orientation. Unless a search confirms them, other places and turns are tried."""
    first, frame = match_parts(model, scan, start), model.upright(scan.frame)
    if start != "parts" or _coarse_score(model, scan, first) > model.usual.convincing_score:
        return first
    shape, proposals = model.aam.overall.shape, Proposals.of(model, scan)
    upright = proposals.within(np.radians(tuned.UPRIGHT), frame)
    poses = [frame, *proposals.best(_UPRIGHT_TRIALS, upright), *proposals.best(_TURNED_TRIALS, ~upright)]
    best = _best(model, scan, [*_part_starts(model, first), *map(shape.mean, poses)])
    return first if best.start is first.instance else _confirmed(model, scan, best)


def match_parts(model: AppearanceModel, scan: Pyramid, start: str, frame: np.ndarray | None = None) -> Location:
    """One search for the parts, as in the paper, in the orientation of `frame` (4, 4) or else the header's."""
    _require_searchable(model, scan)
    candidates = model.parts.parts.detectors.candidates(scan, model.upright(scan.frame) if frame is None else frame)
    return _matched(model, scan.frame, candidates, start, {})


def locate_near(model: AppearanceModel, scan: Pyramid, point: np.ndarray, structure_index: int) -> Location:
    """The best location that has a structure at a `point` (3,), which someone has clicked on."""
    _require_searchable(model, scan)
    shape, structure = model.aam.overall.shape, model.structures[structure_index]
    inside = structure.distance.grid.points()[structure.distance.array <= 0.4 * structure.distance.array.min()]
    inside = inside[np.argsort(np.linalg.norm(inside - inside.mean(axis=0), axis=1))]
    places = inside[spread_choice(inside, _UPRIGHT_TRIALS, 0.25 * np.cbrt(structure.volume))]
    turn, proposals = model.upright(scan.frame)[:3, :3], Proposals.of(model, scan)
    reach = max(0.2 * np.cbrt(structure.volume), model.parts.parts.detectors.pyramid[0].spacing)
    near = structure.within(reach, (np.linalg.inv(proposals.poses) @ [*point, 1])[:, :3])
    poses = [*(compose(turn, point - turn @ place) for place in places), *proposals.best(_TURNED_TRIALS, near)]

    def holds(instance: Instance) -> bool:
        return bool(structure.within(reach, shape.warp(instance).backward(point[None]))[0])

    return _confirmed(model, scan, _best(model, scan, list(map(shape.mean, poses)), holds))


def _best(
    model: AppearanceModel, scan: Pyramid, starts: Sequence[Instance], allowed: Callable[[Instance], bool] = bool
) -> _Hypothesis:
    """Search briefly from every start, and wholly from the best few. Only searches that end `allowed` count."""

    def merit(trial: _Hypothesis) -> tuple[bool, float]:
        turn = model.turn_in(scan.frame, trial.fit.instance.pose)
        handicap = np.interp(turn, [tuned.UPRIGHT / 2, tuned.TURNED], [0, tuned.OTHER_POSE_HANDICAP])
        return allowed(trial.fit.instance), trial.score - handicap

    brief = sorted((_Hypothesis.of(model, scan, each, COARSE_RESOLUTIONS) for each in starts), key=merit, reverse=True)
    finest = len(model.aam.overall.resolutions)
    again = [each.start for each in brief[:_FINALISTS]]
    again += [model.aam.overall.shape.mean(each.fit.instance.pose) for each in brief[:_FINALISTS]]
    best = max((_Hypothesis.of(model, scan, each, finest) for each in again), key=merit)
    return best if merit(best)[0] else _Hypothesis(starts[0], Fit(starts[0], 0, 1))


def _confirmed(model: AppearanceModel, scan: Pyramid, trial: _Hypothesis) -> Location:
    """The parts as they respond where a search has ended."""
    candidates = model.parts.parts.detectors.candidates(scan, trial.fit.instance.pose)
    near = model.parts.near(candidates, model.aam.overall.shape.warp(trial.fit.instance)(model.parts.points))
    match = Match.of(candidates, np.where(near.any(axis=1), near.argmax(axis=1), -1), {})
    return Location("parts", scan.frame, candidates, match, trial.start)


def _part_starts(model: AppearanceModel, location: Location) -> Iterator[Instance]:
    """From the best match, and then from the best without the candidates that have been used."""
    candidates, match, instance = location.candidates, location.match, location.instance
    for _ in range(_MATCHES):
        if instance:
            yield instance
        used = np.arange(candidates.scores.shape[1]) == match.choices[:, None]
        candidates = replace(candidates, scores=np.where(used, -np.inf, candidates.scores))
        instance = _instance(model, match := model.parts.match(candidates, {}), {})


def trial_score(model: AppearanceModel, scan: Pyramid, frame: np.ndarray | None = None) -> float:
    """The similarity after one quick search in the orientation of `frame` (4, 4), by default the scan's own."""
    return _coarse_score(model, scan, match_parts(model, scan, "parts", frame))


def relocate(model: AppearanceModel, location: Location, start: str, pins: Pins) -> Location:
    """The location for another start or with parts pinned, from the candidates already found."""
    is_same = start == location.start and not pins
    return location if is_same else _matched(model, location.view, location.candidates, start, pins)


def _matched(model: AppearanceModel, view: np.ndarray, candidates: Candidates, start: str, pins: Pins) -> Location:
    match = best_correlations(candidates, pins) if start == "correlation" else model.parts.match(candidates, pins)
    shape = model.aam.overall.shape
    if start == "mean":
        instance: Instance | None = shape.mean(model.upright(view))
    else:
        instance = _instance(model, match, pins) if start == "parts" else _plain_instance(model, match)
    return Location(start, view, candidates, match, instance)


def _require_searchable(model: AppearanceModel, scan: Pyramid) -> None:
    """A scan that cannot show the parts, or would not fit in memory, is refused at once."""
    grid, spacing = scan.scan.grid, model.parts.parts.detectors.pyramid[0].spacing
    if state := emptiness(scan.scan.array):
        raise NotFoundError(f"The scan is {state}. Check that it is the right file.")
    if grid.spacing.min() > 2 * spacing:
        raise NotFoundError(
            f"The scan's voxels of {grid.spacing.min():.2g} mm are too coarse for parts at {spacing:.2g} mm. "
            "Check that it shows the same anatomy as the model was trained on."
        )
    if grid.size * grid.voxel_volume / spacing**3 > _LARGEST_SEARCH:
        raise InputError(
            f"the scan: is too large to search at {spacing:.2g} mm for so small a structure. Crop it first."
        )


def _coarse_score(model: AppearanceModel, scan: Pyramid, location: Location) -> float:
    """The similarity after a coarse search from a location."""
    return _Hypothesis.of(model, scan, location.instance, COARSE_RESOLUTIONS).score if location.instance else -1.0


def _plain_instance(model: AppearanceModel, match: Match) -> Instance | None:
    """By least squares, as in the paper's baseline."""
    points, targets, errors = model.parts.points[match.seen], match.points[match.seen], model.parts.errors[match.seen]
    return model.aam.overall.shape.fit(points, targets, errors) if len(points) >= 3 and np.ptp(targets) else None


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
