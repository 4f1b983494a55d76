"""A prior's modes as a reader meets them: the largest first, each in a few words, and the negligible ones gathered."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import tuned
from .lines import filled
from .model import MultimodalPrior
from .subject import Subject

OTHERS = -3  # The identity of the gathered modes.

_MOST_SHOWN = 8
_GREY = (0.72, 0.72, 0.72)
_HOUNSFIELD_SPAN = 500
_LEAST_LINE = 0.1  # Of the profile's range: a lower peak or trough is not mentioned.


@dataclass(frozen=True)
class LegendEntry:
    """One mode, or all the negligible ones. `members` are indices into the prior's modes."""

    identity: int
    name: str
    description: str
    color: tuple[float, float, float]
    share: float
    members: tuple[int, ...]
    subjects: tuple[str, ...]


def legend(prior: MultimodalPrior) -> tuple[LegendEntry, ...]:
    modes, profiles = prior.modes, two_sided_means(prior)
    order = sorted(range(len(modes)), key=lambda index: -modes[index].share)
    least = min(tuned.NEGLIGIBLE_SHARE, modes[order[0]].share / 2)
    count = min(sum(mode.share >= least for mode in modes), _MOST_SHOWN)
    count += len(modes) == count + 1  # One mode alone is not gathered.
    entries = [
        LegendEntry(
            mode.identity, mode.name, described(prior, profiles[index]), mode.color, mode.share, (index,), mode.subjects
        )
        for index, mode in ((index, modes[index]) for index in order[:count])
    ]
    if rest := tuple(order[count:]):
        subjects = tuple(sorted({name for index in rest for name in modes[index].subjects}))
        share = sum(modes[index].share for index in rest)
        entries.append(LegendEntry(OTHERS, "Others", f"{len(rest)} small modes", _GREY, share, rest, subjects))
    return tuple(entries)


def two_sided_means(prior: MultimodalPrior, power: int = 1) -> np.ndarray:
    """Each mode's mean profile (modes, W) at the protocol's window, or the mean of a `power` of its profiles."""

    def own_sums(subject: Subject) -> np.ndarray:
        values = subject.kept("window", None, lambda: np.column_stack([filled(subject.window), subject.seen]))
        return subject.posteriors(prior.settings.beta).T @ values**power / subject.seen.sum()

    own = [each.kept(f"window sums {power}", prior.settings.beta, partial(own_sums, each)) for each in prior.subjects]
    sums = np.eye(len(prior.modes))[prior.groups].T @ np.concatenate(own)
    return sums[:, :-1] / np.maximum(sums[:, -1:], 1e-30)


def described(prior: MultimodalPrior, profile: np.ndarray) -> str:
    """A two-sided profile (W,) in words: the side that the prior samples against the other, and any line along it."""
    ct, middle, inward = prior.protocol.ct, len(profile) // 2, prior.settings.side == "inward"
    span, profile = _HOUNSFIELD_SPAN if ct else 1, profile[::-1] if inward else profile
    level, side = profile[middle + 2 :].mean(), "inside" if inward else "outside"
    contrast = (level - profile[middle - 4 : middle - 1].mean()) / span
    grade, way = np.searchsorted(tuned.CONTRASTS, abs(contrast)), "brighter" if contrast > 0 else "darker"
    words = ("little change", f"slightly {way}", way, f"much {way}")[grade] + f" {side}"
    words += f" ({round(level, -1):.0f} HU)".replace("-0 ", "0 ") if ct else f" ({level:.2f})"
    bright, dark = _prominences(profile[middle - 1 :] / span), _prominences(-profile[middle - 1 :] / span)
    kind, heights = ("bright", bright) if bright.max() > dark.max() else ("dark", dark)
    if heights.max() < max(tuned.CONTRASTS[0], _LEAST_LINE * np.ptp(profile) / span):
        return words
    distance = (heights.argmax() - 1) * prior.protocol.window_step
    return f"{words}, {kind} at {distance:.2g} mm" if distance else f"{words}, {kind} rim"


def _prominences(values: np.ndarray) -> np.ndarray:
    """How far each value stands above the lowest on both of its sides."""
    return values - np.maximum(np.minimum.accumulate(values), np.minimum.accumulate(values[::-1])[::-1])
