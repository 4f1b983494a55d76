"""CT that was clipped to a window before it was saved."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from .content import thinned
from .volume import Volume

Window: TypeAlias = tuple[float | None, float | None]  # The lowest and the highest value; None is an open end.

_AIR, _METAL = -950, 2000  # Clipping beyond these Hounsfield values takes nothing from an organ's surroundings.


def window_of(array: np.ndarray) -> Window:
    """The ends of the range at which the values pile up."""
    values = thinned(array)
    low, high = float(values.min()), float(values.max())
    piled = [np.count_nonzero(values == end) > max(3, 2e-4 * values.size) for end in (low, high)]
    return low if piled[0] and low > _AIR else None, high if piled[1] and high < _METAL else None


def usual_window(windows: Sequence[Window]) -> Window | None:
    """The ends that most scans share. A lower one near zero does not count alone: any blank background gives one."""
    counted = [Counter(ends).most_common(1)[0] for ends in zip(*windows, strict=True)]
    low, high = (end if 2 * count > len(windows) else None for end, count in counted)
    return (low, high) if high is not None or (low or 0) < -30 else None


def windowed(scan: Volume, window: Window) -> Volume:
    """The scan, or its first channel, clipped."""
    return replace(scan, array=np.clip(scan.array, *window, dtype=np.float32))
