"""Scans as they might have been acquired otherwise, each with its true labels."""

import numpy as np

from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.volume import Volume


def perturbed(scan, structures, random):
    """A scan after a random motion, and that motion (4, 4).

    It is turned by up to 30 degrees about any axis, scaled by up to 15% and shifted by up to 300 mm. It gets a bias
    field of up to 30% and noise of up to 5% of its bright intensities. Then a quarter of its view is cut from one side,
    or as much as spares the points (N, 3) of `structures`.
    """
    axis = random.normal(size=3)
    linear = random.uniform(0.85, 1.15) * rotation(np.radians(random.uniform(0, 30)) * axis / np.linalg.norm(axis))
    motion = compose(linear, random.uniform(-300, 300, 3))
    moved = scan.moved(motion)
    moved = moved.resampled(scan.grid.moved(compose(np.eye(3), moved.grid.centre - scan.grid.centre)), outside=0)
    array, grid = moved.array, moved.grid

    bias = Volume(
        random.uniform(0.7, 1.3, (3, 3, 3)), Grid((3, 3, 3), grid.affine @ np.diag([*np.array(grid.shape) / 2, 1]))
    )
    noise = (
        random.standard_normal(grid.shape, np.float32) * random.uniform(0, 0.05) * np.percentile(array[::3, ::3], 99)
    )
    changed = Volume(abs(array * bias.resampled(grid).array + noise).astype(np.float32), grid)

    along, kept, box = random.integers(3), grid.box_around(structures @ linear.T + motion[:3, 3]), [slice(None)] * 3
    cut, count = grid.shape[along] // 4, grid.shape[along]
    first, last = slice(min(cut, kept[along].start), None), slice(max(count - cut, kept[along].stop))
    box[along] = first if random.uniform() < 0.5 else last
    return changed.cropped(tuple(box)), motion
