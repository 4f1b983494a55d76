"""Brains that are resampled at uniformly random rotations."""

import numpy as np
from scipy.spatial.transform import Rotation

from appearance_models.cohort.finding import read_cohort
from appearance_models.imaging.affine import compose
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.pyramid import Pyramid
from benchmarks.measure import Row, timed
from benchmarks.outcomes import outcome
from benchmarks.training import trained_model

TURNS = 5


def run(data):
    """Each result is scored on the unturned scan's voxels."""
    model, random, losses, times = trained_model(data, "brain-manual"), np.random.default_rng(0), [], []
    for case in read_cohort(data / "brain-manual" / "test"):
        scan, truth = case.load()
        usual = outcome(model, scan, truth).mean_dice
        for turn in Rotation.random(TURNS, random).as_matrix():
            motion = compose(turn, np.zeros(3))
            moved = Pyramid.of(scan).scan.moved(motion)
            turned = moved.resampled(Grid.around(moved.grid.corners, 1.0), outside=0)
            result, seconds = timed(lambda turned=turned, own=truth.moved(motion): outcome(model, turned, own))  # noqa: B008
            losses.append(usual - result.mean_dice)
            times.append(seconds)
    quality = (
        f"{np.sum(np.array(losses) <= 0.03)} within 0.03 Dice; mean loss {np.mean(losses):.3f}, worst {max(losses):.3f}"
    )
    yield Row(f"{len(losses)} turned brains, the slowest", max(times), quality=quality)
