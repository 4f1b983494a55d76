"""Planting errors in true segments, and measuring how well a prior finds and repairs errors."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from appearance_models.errors import NotFoundError
from appearance_models.imaging.metrics import agreement
from appearance_models.imaging.segmentation import Segment
from appearance_models.imaging.surface_meshing import surface_of
from appearance_models.imaging.volume import Volume
from appearance_models.inspection.simulated_errors import offsets_to
from appearance_models.samples.errors import plant
from inspection.single import assessed, inspect, refine


@dataclass(frozen=True)
class Errors:
    """Ranges in millimetres. A vertex at least the least depth from the truth is wrong."""

    depths: tuple[float, float]
    radii: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Trial:
    """A segment to be judged, and the truth."""

    scan: Volume
    truth: Segment
    segment: Segment

    def errors(self, surface):
        """Millimetres from each vertex outward to the true boundary."""
        return offsets_to(surface_of(self.truth), surface.vertices)[0]

    def agreement(self, segment=None):
        return agreement(segment or self.segment, self.truth, self.scan.grid)


def planted(scan, truth, errors, count, rng):
    """`count` leaks or dents at random places, drawn again until the label map holds the least depth."""
    surface = surface_of(truth)
    while True:
        segment = truth
        for point in rng.choice(surface.vertices, count):
            depth = rng.uniform(*errors.depths) * rng.choice([-1, 1])
            segment = plant(segment, point, depth, rng.uniform(*errors.radii))
        spoilt = surface_of(segment).vertices
        if not count or (abs(offsets_to(surface, spoilt[scan.grid.contains(spoilt)])[0]) >= errors.depths[0]).sum() > 4:
            return Trial(scan, truth, segment)


def area_under_roc(scores, wrong):
    ranks = stats.rankdata(scores)
    return (ranks[wrong].mean() - (wrong.sum() + 1) / 2) / (~wrong).sum()


def detection(prior, trials, depth):
    """Pooled over all vertices. `auc` sets wrong against right ones, and `auc_all` against all the others.

    `top_three` is the share of trials with a wrong vertex in one of the first three regions, and `calibration` the
    mean gap between suspicion and the share that is really wrong, in ten bins.
    """
    suspicions, errors, hits = [], [], []
    for trial in trials:
        [found] = assessed(prior, trial.scan, trial.segment).structures
        found_map, patches = found.errors, [edit.vertices for _, edit in found.findings if edit.vertices is not None]
        error = abs(trial.errors(found_map.outline.surface))
        if (error >= depth).any():
            hits.append(any((error[patch] >= depth).any() for patch in patches[:3]))
        suspicions.append(found_map.suspicion[found_map.outline.seen])
        errors.append(error[found_map.outline.seen])
    suspicion, error = np.concatenate(suspicions), np.concatenate(errors)
    clear = (error >= depth) | (error < depth / 3)
    gaps = np.bincount((suspicion * 10).astype(int), suspicion - (error > found_map.tolerance))
    return {
        "auc": area_under_roc(suspicion[clear], error[clear] >= depth),
        "auc_all": area_under_roc(suspicion, error >= depth),
        "top_three": np.mean(hits),
        "calibration": abs(gaps).sum() / len(error),
    }


def ranking(prior, trials):
    """Spearman's correlation of score with Dice, over all cases and grades together."""
    scores = [inspect(prior, trial.scan, trial.segment).score for trial in trials]
    return stats.spearmanr(scores, [trial.agreement().dice for trial in trials]).statistic


def repair(prior, trials):
    """Means before and after refinement. A refusal leaves the segment as it was."""
    before, after = [trial.agreement() for trial in trials], [_refined(prior, trial) for trial in trials]
    return {
        "distance_before": np.mean([each.mean_distance for each in before]),
        "distance_after": np.mean([each.mean_distance for each in after]),
        "dice_before": np.mean([each.dice for each in before]),
        "dice_after": np.mean([each.dice for each in after]),
        "least_dice_after": min(each.dice for each in after),
    }


def _refined(prior, trial):
    try:
        return trial.agreement(refine(prior, trial.scan, trial.segment))
    except NotFoundError:
        return trial.agreement()
