"""Telling CT from other scans by the values alone, since most files and all scene nodes do not say."""

import numpy as np

from ..imaging.volume import Volume

CT, NOT_CT, UNCLEAR = "CT", "not CT", "unclear"
_PROBES = 200_000


def modality_of(scan: Volume) -> str:
    """`CT` for Hounsfield units, `NOT_CT` where no value is as low as fat's, and else `UNCLEAR`, as a crop may be."""
    skip = max(round((scan.array.size / _PROBES) ** (1 / 3)), 1)
    values = scan.array[::skip, ::skip, ::skip].ravel()
    if values.min() > -30:
        return NOT_CT
    return CT if _look_like_hounsfield_units(values) else UNCLEAR


def _look_like_hounsfield_units(values: np.ndarray) -> bool:
    """Mostly soft tissue near zero, with air or fat well below it."""
    air, between, soft, dense = np.histogram(values, [-np.inf, -700, -200, 300, np.inf])[0]
    if soft <= max(4 * between, dense):
        return False
    if air > 0.005 * len(values):
        return True
    fat, middle = np.percentile(values, [2, 50])
    return bool(fat < -40 and 10 < middle < 250 and np.mean(values <= fat) < 0.05)
