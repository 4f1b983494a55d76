"""Judging any segmentation of a structure against its prior."""

from dataclasses import dataclass, replace

import numpy as np

from ..imaging.segmentation import Segment
from ..imaging.surface import Surface
from ..imaging.volume import Volume
from .classifier import ErrorMap
from .prior import Prior
from .regions import ExpectedProfile, Region, suspect_regions

_MOST_EXPECTED = 3


@dataclass(frozen=True, eq=False)
class Inspection:
    """A segment's surface, and what the prior makes of it.

    `suspicion` (V,) is the probability that the true boundary is more than `tolerance` millimetres away, and `distance`
    (V,) the millimetres outward to where it probably is. `regions` come worst first, with profiles at `offsets` (W,)
    millimetres along the normal. `score` runs from 0 to 1, and higher is better.
    """

    surface: Surface
    suspicion: np.ndarray
    distance: np.ndarray
    tolerance: float
    regions: tuple[Region, ...]
    offsets: np.ndarray
    score: float


def inspect(prior: Prior, scan: Volume, segment: Segment, modality: str = "auto") -> Inspection:
    """Raises `NotFoundError` if the scan is blank, noise, or of another modality."""
    errors = prior.classifier.checked(scan, segment, modality)
    surface, offsets = errors.outline.surface, prior.protocol.window_offsets
    regions = _with_expectations(suspect_regions(errors), prior, errors)
    return Inspection(surface, errors.suspicion, errors.distance, errors.tolerance, regions, offsets, errors.score)


def _with_expectations(regions: tuple[Region, ...], prior: Prior, errors: ErrorMap) -> tuple[Region, ...]:
    """Each region with the likeliest of the prior's modes at its place."""
    probabilities, (means, deviations) = prior.probabilities(), _two_sided_modes(prior)

    def expected(region: Region) -> tuple[ExpectedProfile, ...]:
        shares = probabilities[errors.places[region.vertices]].mean(axis=0)
        return tuple(
            ExpectedProfile(
                prior.modes[mode].name, prior.modes[mode].color, float(shares[mode]), means[mode], deviations[mode]
            )
            for mode in np.argsort(-shares)[:_MOST_EXPECTED]
            if shares[mode] >= 0.1 * shares.max()
        )

    return tuple(replace(region, expected=expected(region)) for region in regions)


def _two_sided_modes(prior: Prior) -> tuple[np.ndarray, np.ndarray]:
    """Means and standard deviations (modes, W) of the subjects' two-sided profiles in each merged mode."""
    sums = np.zeros((3, len(prior.modes), len(prior.protocol.window)))
    for subject, table in zip(prior.subjects, prior.equivalence, strict=True):
        weights = subject.posteriors(prior.settings.beta).T / len(subject.window)
        valid, values = np.isfinite(subject.window), np.nan_to_num(subject.window.astype(float))
        for total, moment in zip(sums, (valid, values, values**2), strict=True):
            np.add.at(total, table, weights @ moment)
    means, squares = sums[1:] / np.maximum(sums[0], 1e-12)
    return means, np.sqrt(np.maximum(squares - means**2, 0))
