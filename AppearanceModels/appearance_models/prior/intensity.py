"""Making the intensities of different scans comparable (section 2.5)."""

import numpy as np

from ..imaging.volume import Volume

_PROBES = 200_000


def is_ct(scan: Volume) -> bool:
    """Whether the values look like Hounsfield units: mostly soft tissue near zero, with air or fat well below it."""
    skip = max(round((scan.array.size / _PROBES) ** (1 / 3)), 1)
    values = scan.array[::skip, ::skip, ::skip].ravel()
    air, between, soft, dense = np.histogram(values, [-np.inf, -700, -200, 300, np.inf])[0]
    if soft <= max(4 * between, dense):
        return False
    if air > 0.005 * len(values):
        return True
    fat, middle = np.percentile(values, [2, 50])
    return bool(fat < -40 and 10 < middle < 250 and np.mean(values <= fat) < 0.05)


def normalised(scan: Volume, points: np.ndarray) -> Volume:
    """The scan scaled so that its 2nd and 98th percentiles at `points` (..., 3) become 0 and 1."""
    lowered = Volume(np.subtract(scan.array, scan.array.min(), dtype=np.result_type(scan.array, np.float32)), scan.grid)
    values = lowered.sample(points, np.nan)
    low, high = np.nanpercentile(values, [2, 98])
    span = high - low or np.nanmax(values) - np.nanmin(values) or 1
    return Volume(((lowered.array - low) / span).astype(np.float32), scan.grid)
