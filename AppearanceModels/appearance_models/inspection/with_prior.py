"""Judging a drawn structure with a prior alone: its mask, its resemblance to the subjects, and its boundary."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from scipy.special import expit, logit

from .. import tuned
from ..imaging.metrics import dice
from ..imaging.segmentation import Segment
from ..imaging.volume import Volume
from . import findings as kinds
from .classifier import ErrorMap
from .defects import cavities, components, mend_skipped_slices
from .edits import Assessment, Edit, centre_of, covering, middle_of, with_voxels
from .findings import ExpectedProfile, Finding, Verdict, place_of
from .lobes import continuations
from .prior import Prior
from .resemblance import Specimen

_FEWEST_VERTICES, _MOST_REGIONS, _MOST_EXPECTED = 3, 20, 3


def assess(prior: Prior, scan: Volume, drawn: Segment, members: tuple[int, ...], modality: str) -> Assessment:
    """Raises `NotFoundError` if the scan is blank, noise, or of another modality."""
    name = drawn.label.name
    if not drawn.voxel_count:
        empty = Finding(name, kinds.MISSING, scan.grid.centre, tuned.PLAIN_TO_SEE, prior.reference.volume / 1000)
        return Assessment(Verdict(name, 0.0, True, 0.0), drawn, members, [(empty, Edit())])
    found, mended = _mask_findings(prior, scan, drawn)
    errors = prior.classifier.checked(scan, mended, modality)
    if lobe := _left_out(prior, scan, errors):
        found, errors = [*found, lobe[0]], lobe[1]
    mended, measures, resemblance = errors.outline.segment, measures_of(prior, errors), prior.resemblance
    boundary, extra, missing = _boundary_findings(prior, errors)
    grid = covering(drawn.mask.grid, [drawn, mended])
    extra = min(extra, 0.95 * mended.volume)
    score = dice(drawn.on(grid), mended.on(grid)) * 2 * (mended.volume - extra) / (2 * mended.volume - extra + missing)
    right = resemblance.probability(measures, errors.mean_suspicion)
    if resemblance.is_other_side(measures):
        right = min(right, 0.01)
        found = [(Finding(name, kinds.SWAPPED, middle_of(drawn), 1 - right, drawn.volume / 1000), Edit())]
    elif 1 - right >= tuned.SURE and shift_of(errors) is None:
        found = [(Finding(name, kinds.WRONG_ORGAN, middle_of(drawn), 1 - right, drawn.volume / 1000), Edit())]
    score = min(score * tuned.USUAL_RIM, np.interp(logit(right), logit(tuned.STRANGE[0]), tuned.STRANGE[1]))
    doubtful = score < tuned.DOUBTFUL or any(each.is_sure for each, _ in found + boundary)
    return Assessment(
        Verdict(name, float(score), bool(doubtful), drawn.volume / 1000), drawn, members, found + boundary, errors
    )


def measures_of(prior: Prior, errors: ErrorMap) -> dict[str, float]:
    profiles = prior.features.compressed(errors.profiles[:, ::2] - errors.level, prior.protocol.ct)
    return prior.resemblance.measures(Specimen(errors.outline.surface, profiles, errors.places))


def shift_of(errors: ErrorMap) -> np.ndarray | None:
    """The move (3,) of the whole surface that explains most of its error, if one does."""
    normals, distance = errors.outline.surface.normals[errors.outline.seen], errors.distance[errors.outline.seen]
    shift = np.linalg.lstsq(normals, distance, rcond=None)[0]
    explained = 1 - np.sum((distance - normals @ shift) ** 2) / np.sum(distance**2 + 1e-12)
    return shift if explained > tuned.SHIFT_EXPLAINS and np.linalg.norm(shift) > 0.6 * errors.tolerance else None


def _mask_findings(prior: Prior, scan: Volume, drawn: Segment) -> tuple[list[tuple[Finding, Edit]], Segment]:
    """Skipped slices, and more pieces or cavities than any subject has. Also the segment without them."""
    usual = prior.resemblance.usual
    found = mend_skipped_slices(drawn) if np.median(usual["pieces"]) < 2 else []
    for _, edit in found:
        drawn = edit.applied(drawn, drawn.mask.grid)
    mask, centre, count = drawn.mask, centre_of(drawn), len(found)
    pieces = sorted(
        (with_voxels(drawn, each, mask.grid.cropped(box)) for box, each in components(mask.array)),
        key=lambda each: -each.voxel_count,
    )
    holes = [with_voxels(drawn, each, mask.grid.cropped(box)) for box, each in components(cavities(mask.array))]
    apart = [each for each in pieces[1:] if usual["pieces"].max() < 2 and _is_apart(each, pieces[0])]
    severed = _severed(prior, scan, drawn, apart)
    strays = [(kinds.ISLAND, each) for each in apart if each not in severed]
    strays += [(kinds.HOLE, each) for each in holes if not usual["cavities"].any()]
    for kind, each in strays:
        if each.voxel_count >= 8 and each.volume > 5e-4 * drawn.volume:
            kind = kinds.PART_EXTRA if kind == kinds.ISLAND and each.volume > tuned.PART_SHARE * drawn.volume else kind
            finding = Finding(drawn.label.name, kind, middle_of(each), tuned.PLAIN_TO_SEE, each.volume / 1000)
            finding = replace(finding, place=place_of(finding.position - centre))
            found.append((finding, Edit(add=each) if kind == kinds.HOLE else Edit(remove=each)))
    for _, edit in found[count:]:
        drawn = edit.applied(drawn, mask.grid)
    return found, drawn


def _is_apart(piece: Segment, main: Segment) -> bool:
    """A piece that nearly touches the main one may be the same structure, parted by the voxels."""
    near = main.mask.around(piece.mask.grid.corners, 1.5 * main.mask.grid.spacing.min())
    points = piece.mask.grid.to_world(np.argwhere(piece.mask.array))
    gap = (
        KDTree(near.grid.to_world(np.argwhere(near.array))).query(points[:: len(points) // 2000 + 1])[0].min()
        if near.array.any()
        else np.inf
    )
    return bool(gap > 1.8 * main.mask.grid.spacing.max())


def _severed(prior: Prior, scan: Volume, drawn: Segment, pieces: list[Segment]) -> list[Segment]:
    """The sizeable pieces that are needed for the prior's shape, as when a dent has cut them off."""

    def misfit(segment: Segment) -> float:
        return measures_of(prior, prior.classifier.error_map(scan, segment))["misfit"]

    sizeable = [each for each in pieces if each.volume >= tuned.SEVERED_SHARE * drawn.volume]
    whole = misfit(drawn) if sizeable else 0
    return [each for each in sizeable if whole < misfit(Edit(remove=each).applied(drawn, drawn.mask.grid))]


def _left_out(prior: Prior, scan: Volume, errors: ErrorMap) -> tuple[tuple[Finding, Edit], ErrorMap] | None:
    """Tissue that ends in a true-looking edge and makes the shape more like the subjects', and the map with it."""
    drawn, surface = errors.outline.segment, errors.outline.surface
    outside = (surface.vertices + errors.tolerance * surface.normals)[errors.too_far_in > tuned.REGION_RIM]
    for body in continuations(scan, drawn) if len(outside) else ():
        if body.mask.sample(outside, 0).max() > 0.5:
            whole = prior.classifier.error_map(scan, Edit(add=body).applied(drawn, drawn.mask.grid))
            gain = min(measures_of(prior, errors)["misfit"] - measures_of(prior, whole)["misfit"], tuned.LOBE_GAIN)
            edge = whole.too_far_out[body.mask.padded(1).sample(whole.outline.surface.vertices) > 0.2]
            suspicion = float(expit(np.dot(tuned.LOBE_WEIGHTS, [1, gain, edge.mean() if len(edge) else 1])))
            finding = Finding(drawn.label.name, kinds.PART_MISSING, middle_of(body), suspicion, body.volume / 1000)
            if finding.is_sure:
                return (replace(finding, place=place_of(finding.position - surface.centre)), Edit(add=body)), whole
    return None


def _boundary_findings(prior: Prior, errors: ErrorMap) -> tuple[list[tuple[Finding, Edit]], float, float]:
    """Connected patches that are suspect in one direction, and the cubic millimetres that are extra and missing."""
    surface, segment, patches = errors.outline.surface, errors.outline.segment, []
    for probabilities, sign in ((errors.too_far_out, -1), (errors.too_far_in, 1)):
        suspects = np.flatnonzero((probabilities >= tuned.REGION_RIM) & (sign * errors.distance > 0))
        count, groups = csgraph.connected_components(surface.adjacency[suspects][:, suspects], directed=False)
        patches += [suspects[groups == group] for group in range(count)]
    patches = [
        each for each in patches if len(each) >= _FEWEST_VERTICES and errors.suspicion[each].max() >= tuned.REGION_CORE
    ]
    patches.sort(key=lambda patch: -(surface.areas * errors.severity)[patch].sum())
    found = [(_region(prior, errors, patch), Edit(vertices=patch)) for patch in patches[:_MOST_REGIONS]]
    extra, missing = (
        sum(1000 * each.volume_ml * each.suspicion for each, _ in found if each.direction == side)
        for side in (kinds.TOO_FAR_OUT, kinds.TOO_FAR_IN)
    )
    if (shift := shift_of(errors)) is not None:
        sizes = segment.volume / 1000, float(np.linalg.norm(shift)), place_of(-shift)
        found.insert(
            0,
            (
                Finding(segment.label.name, kinds.SHIFTED, middle_of(segment), tuned.PLAIN_TO_SEE, *sizes),
                Edit(shift=shift),
            ),
        )
    return found, extra, missing


def _region(prior: Prior, errors: ErrorMap, patch: np.ndarray) -> Finding:
    """Where the boundary is further than the classifier can see, the error is taken for a dome on the patch."""
    surface, segment, suspicion = errors.outline.surface, errors.outline.segment, errors.suspicion[patch]
    areas, lengths, worst = (
        surface.areas[patch],
        abs(errors.distance[patch]),
        patch[np.argmax(suspicion * abs(errors.distance[patch]))],
    )
    beyond_sight = areas @ (lengths > tuned.OUT_OF_SIGHT * prior.features.levels[-1] * errors.outline.step)
    volume, is_extra = max(areas @ lengths, 0.38 * beyond_sight**1.5), errors.distance[worst] < 0
    is_large = volume > tuned.PART_SHARE * segment.volume and beyond_sight > 0.2 * areas.sum()
    kind = kinds.of_region(is_extra, is_large)
    weight = areas @ errors.severity[patch] / surface.areas.sum()
    shares, (means, deviations) = prior.reference_probabilities[errors.places[patch]].mean(axis=0), prior.window_modes
    expected = tuple(
        ExpectedProfile(
            prior.modes[mode].name, prior.modes[mode].color, float(shares[mode]), means[mode], deviations[mode]
        )
        for mode in np.argsort(-shares)[:_MOST_EXPECTED]
        if shares[mode] >= 0.1 * shares.max()
    )
    return Finding(
        segment.label.name,
        kind,
        surface.vertices[worst],
        float(min(suspicion.max(), weight / (weight + tuned.EVEN_SEVERITY))),
        float(volume / 1000),
        float(errors.distance[worst]),
        place_of(surface.vertices[worst] - surface.centre),
        area=float(areas.sum()),
        profile=errors.profiles[worst],
        expected=expected,
    )
