"""Small synthetic scans of one organ, with air above it, bone on one side and soft tissue elsewhere."""

import numpy as np

from appearance_models.cohort.case import LoadedCase
from appearance_models.imaging.affine import compose
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.sampling import smooth
from appearance_models.imaging.segmentation import Label, Segment, Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.inspection.prior import build_prior
from appearance_models.prior.settings import PriorSettings
from appearance_models.runtime.progress import finish

ORGAN = Label("organ", 3, (0.8, 0.4, 0.3))
GRID = Grid((52, 46, 42), compose(2 * np.eye(3), np.array([-51.0, -45, -41])))
X, Y, Z = np.moveaxis(GRID.points(), -1, 0)
SHAPES = {
    "ball": X**2 + Y**2 + Z**2 < 24**2,
    "torus": (np.hypot(X, Y) - 24) ** 2 + Z**2 < 9**2,
    "shell": abs(np.sqrt(X**2 + Y**2 + Z**2) - 22) < 5,
    "pieces": (abs(X) - 20) ** 2 + Y**2 + Z**2 < 13**2,
}


def organ_mask(seed):
    x, y, z = np.random.default_rng(seed).uniform(0.9, 1.1, 3) * [30, 21, 17]
    return (X / x) ** 2 + ((Y - X**2 / 150) / (y + X / 6)) ** 2 + ((Z - Y**2 / 90) / z) ** 2 < 1


def phantom(seed, mask=None, ct=True):
    """In Hounsfield units, or else with other contrast and no negative value."""
    mask = organ_mask(seed) if mask is None else mask
    organ, air, bone, soft = (130, -1000, 700, 10) if ct else (300, 40, 800, 480)
    values = smooth(np.select([mask, Z > 10, X < -20], [organ, air, bone], soft), 0.6)
    values += 12 * np.random.default_rng(seed).standard_normal(GRID.shape, np.float32)
    return case_of(f"phantom-{seed}", Volume(values, GRID), Volume(mask, GRID))


def case_of(name, scan, mask):
    return LoadedCase(name, scan, Segmentation((Segment.from_mask(ORGAN, mask),), mask.grid))


def changed(case, change):
    """The same change made to the scan and to its mask."""
    return case_of(case.name, change(case.scan), change(Volume(organ_of(case).on(case.scan.grid), case.scan.grid)))


def organ_of(case):
    return case.segmentation.segments[0]


def quick_prior(cases, labels=(), vertices=400, **settings):
    return finish(build_prior(cases, labels, PriorSettings(vertices=vertices, **settings)))
