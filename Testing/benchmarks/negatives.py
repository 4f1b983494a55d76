"""Scans in which a model's structures are absent."""

import numpy as np

from appearance_models.imaging.content import emptiness
from appearance_models.imaging.pyramid import Pyramid
from appearance_models.imaging.volume import Volume

# Cohorts in one group hold each other's structures, or nearly.
REGIONS = (
    {"head-t1", "brain-manual", "hippocampus", "old-head-t1"},
    {"neck-ct", "mandible-ct"},
    {"heart-cine", "heart-lge"},
    {"abdomen-mr"},
    {"prostate-mr"},
)
OTHER_CONTRAST = {"head-t1": "old-head-flair", "heart-cine": "heart-lge", "abdomen-mr": "liver-ct"}


def other_regions(cohort):
    return [min(group) for group in REGIONS if cohort not in group]


def synthetic(grid):
    noise = Volume(np.random.default_rng(0).standard_normal(grid.shape, np.float32), grid)
    return [Volume(np.zeros(grid.shape, np.int16), grid), noise, noise.smoothed(3)]


def beside(scan, segmentation):
    """What is left of a scan on each side of its structures, where that is at least half as wide as they are."""
    scan = Pyramid.of(scan).scan
    box = scan.grid.box_around(np.vstack([each.mask.grid.corners for each in segmentation.segments]))
    crops = []
    for axis, span in enumerate(box):
        for side in (slice(0, span.start), slice(span.stop, scan.grid.shape[axis])):
            if side.stop - side.start >= (span.stop - span.start) / 2:
                crops.append(scan.cropped(tuple(side if each == axis else slice(None) for each in range(3))))
    return [each for each in crops if not emptiness(each.array)]
