"""Perturbed heads."""

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.errors import NotFoundError
from appearance_models.imaging.metrics import dice
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.segmenting import segment
from benchmarks.measure import Row
from benchmarks.perturbations import perturbed
from benchmarks.training import trained_model

COPIES = 5


def run(data):
    """Each result is carried back to the unperturbed scan's voxels, and scored there."""
    model, cases = trained_model(data, "head-t1"), read_cohort(data / "head-t1" / "test")
    random, losses, flagged = np.random.default_rng(0), [], []
    for case in cases:
        scan, truth = case.load()
        corners = np.concatenate([each.mask.grid.corners for each in truth.segments])
        usual = outcome(model, scan, truth, np.eye(4))[0]
        for _ in range(COPIES):
            changed, motion = perturbed(scan, corners, random)
            overlap, doubtful = outcome(model, changed, truth, motion)
            losses.append(usual - overlap)
            flagged.append(doubtful)
    losses, flagged = np.array(losses), np.array(flagged)
    quality = (
        f"{np.mean(losses <= 0.03):.1%} within 0.03 Dice; mean loss {losses.mean():.3f}, worst {losses.max():.3f}; "
        f"{np.sum(flagged & (losses > 0.03))} of the other {np.sum(losses > 0.03)} flagged"
    )
    yield Row(f"{len(losses)} perturbed heads", quality=quality)


def outcome(model, scan, truth, motion):
    """Mean Dice, and whether the result was flagged."""
    try:
        result = finish(segment(model, scan))
    except NotFoundError:
        return 0.0, True
    grid = truth.grid.cropped(truth.grid.box_around(np.vstack([each.mask.grid.corners for each in truth.segments]), 20))
    found = np.array([each.resampled(grid.moved(motion), outside=0).array for each in result.probabilities])
    winners = np.where(found.sum(axis=0) > 0.5, found.argmax(axis=0), -1)
    overlaps = [dice(winners == index, truth.find(label.name).on(grid)) for index, label in enumerate(model.labels)]
    return np.mean(overlaps), bool(result.doubtful)
