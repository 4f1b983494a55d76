"""The plots that explain a prior."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..prior.legend import OTHERS, LegendEntry
from ..prior.model import MultimodalPrior
from ..prior.settings import CRITERION_NAMES
from ..prior.tuning_result import TuningResult
from .curves import Colour, Curve, Plot, band

_INK, _MARK, _GREY = (0.1, 0.1, 0.1), (0.85, 0.1, 0.1), (0.62, 0.66, 0.72)
_LEAST_PROBABILITY = 0.05
_MOST_BANDS, _MOST_GATHERED = {False: 3, True: 6}, 12


def modes_plot(
    prior: MultimodalPrior, entries: Sequence[LegendEntry], chosen: int | None = None, exported: bool = False
) -> Plot:
    """The legend's modes. The one whose identity is `chosen` stands out, and has its spread.

    With none chosen, all have it if they are few. An `exported` plot has room for more, and for their descriptions.
    """
    curves: list[Curve] = []
    has_bands = chosen is not None or sum(each.identity != OTHERS for each in entries) <= _MOST_BANDS[exported]
    for entry in entries:
        mode, name = (
            prior.modes[entry.members[0]],
            f"{entry.name}, {entry.share:.0%}" + f": {entry.description}" * exported,
        )
        if entry.identity == OTHERS:
            for rank, index in enumerate(entry.members[: _MOST_GATHERED * (chosen == OTHERS)]):
                curves.append(Curve("" if rank else name, prior.offsets, prior.modes[index].mean, _INK, "thin"))
        elif chosen not in (None, entry.identity):
            curves.append(Curve(name, prior.offsets, mode.mean, _faded(entry.color), "thin"))
        else:
            mean, spread = band(name, prior.offsets, mode.mean, mode.sd, entry.color)
            curves += [mean if chosen is None else replace(mean, style="bold"), spread][: 1 + has_bands]
    title = "Mean ± sd of the modes" if has_bands else "Mean profile of each mode"
    return replace(_profile_plot(prior, title, curves), spare=0.5)


def point_plot(prior: MultimodalPrior, subject: int | None, point: np.ndarray) -> Plot:
    """The profile at the vertex nearest to `point`, against the modes that are probable there."""
    profile = prior.profile_at(point, subject)
    curves = [
        curve
        for mode, probability in zip(prior.modes, profile.probabilities, strict=True)
        if probability >= _LEAST_PROBABILITY
        for curve in band(f"{mode.name} ({probability:.0%})", prior.offsets, mode.mean, mode.sd, mode.color)
    ]
    name = "Subjects' mean" if subject is None else prior.subjects[subject].name
    curves.append(Curve(name, prior.offsets, profile.values, _INK, "bold"))
    return _profile_plot(prior, "The profile at the point", curves)


def criterion_plot(prior: MultimodalPrior, subject: int | None) -> Plot:
    criterion, clusterings = prior.settings.criterion, [each.clustering for each in prior.subjects]
    series = [(each.counts, each.criteria[criterion], each.mode_count) for each in clusterings]
    name = CRITERION_NAMES[criterion]
    return Plot(
        f"{name} against the number of modes", "Modes of the subject, K", name, _subject_curves(prior, subject, series)
    )


def beta_plot(prior: MultimodalPrior, subject: int | None) -> Plot:
    """The curve that the automatic beta is read from."""
    beta, series = prior.settings.beta, []
    for each in prior.subjects:
        own = each.clustering
        curve = (own.likelihoods - own.likelihoods.max()) / each.seen.sum() if own.gains is None else own.gains
        series.append((own.betas, curve, own.auto_beta if beta is None else beta))
    title = (
        "Likelihood against beta" if prior.settings.beta_rule == "paper" else "How well neighbours predict a profile"
    )
    return Plot(title, "Beta", "Change in log-likelihood per profile", _subject_curves(prior, subject, series))


def j_plot(prior: MultimodalPrior) -> Plot:
    thresholds = np.linspace(0, 1, 201)
    curves = (
        Curve("", thresholds, prior.mode_counts(thresholds), _INK),
        Curve("", np.array([prior.j]), np.array([len(prior.modes)]), _MARK, "marks"),
    )
    return Plot("Number of modes against J", "J", "Modes", curves)


def subjects_plot(found: TuningResult) -> Plot:
    """The held-out error of the modes and of the two baselines, by the number of subjects."""
    series = (
        ("One pooled Gaussian", found.pooled, (0.45, 0.45, 0.45)),
        ("One Gaussian per vertex", found.per_vertex, (0.9, 0.5, 0.15)),
        (f"Modes at J {found.j:g}, beta {found.beta:g}", found.modes, (0.15, 0.4, 0.7)),
    )
    curves = [
        curve
        for name, errors, colour in series
        for curve in (Curve(name, found.counts, errors, colour), Curve("", found.counts, errors, colour, "marks"))
    ]
    return Plot("Against plain Gaussians", "Subjects in the prior", "Held-out error (mm)", tuple(curves))


def _faded(colour: Colour) -> Colour:
    return 0.4 + 0.6 * colour[0], 0.4 + 0.6 * colour[1], 0.4 + 0.6 * colour[2]


def _profile_plot(prior: MultimodalPrior, title: str, curves: list[Curve]) -> Plot:
    if prior.protocol.custom_feature:
        return Plot(title, "Feature", "Value", tuple(curves))
    plain = "Intensity (HU)" if prior.protocol.ct else "Intensity"
    y_title = "Normalised intensity" if prior.protocol.normalises(prior.settings) else plain
    return Plot(title, "Distance outwards (mm)", y_title, tuple(curves))


def _subject_curves(
    prior: MultimodalPrior, subject: int | None, series: Sequence[tuple[np.ndarray, np.ndarray, float]]
) -> tuple[Curve, ...]:
    """One subject's curve, or else everybody's. Each of `series` is x, y and the x to mark."""
    shown = series if subject is None else [series[subject]]
    marks = np.array([(current, np.interp(current, x, y)) for x, y, current in shown])
    if subject is None:
        curves = [Curve("", x, y, _GREY, "thin") for x, y, _ in shown]
    else:
        curves = [Curve(prior.subjects[subject].name, shown[0][0], shown[0][1], _INK)]
    return (*curves, Curve("", marks[:, 0], marks[:, 1], _MARK, "marks"))
