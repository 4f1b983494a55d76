"""The plots that explain a prior and an inspection."""

from collections.abc import Sequence

import numpy as np

from ...imaging.segmentation import distinct_color
from ...inspection.maps import Inspection
from ...inspection.prior import Prior
from ...prior.settings import CRITERIA
from ..plots import Curve, Plot, band
from ..text import _

CRITERION_NAMES = {name: "AICc" if name == "aicc" else name.upper() for name in CRITERIA}

_INK, _MARK = (0.1, 0.1, 0.1), (0.85, 0.1, 0.1)
_LEAST_PROBABILITY = 0.05
_MOST_BANDS = 12


def modes_plot(prior: Prior, identity: int | None = None) -> Plot:
    """One mode, or else all. Where they are too many to read, the largest."""
    modes = [mode for mode in prior.modes if identity in (None, mode.identity)]
    shown = sorted(sorted(modes, key=lambda mode: -mode.share)[:_MOST_BANDS], key=lambda mode: mode.identity)
    title = _("Mean ± sd of each mode") if shown == modes else _("Mean ± sd of the {count} largest modes")
    curves = [curve for mode in shown for curve in band(mode.name, prior.offsets, mode.mean, mode.sd, mode.color)]
    return _profile_plot(prior, title.format(count=len(shown)), curves)


def point_plot(prior: Prior, subject: int | None, point: np.ndarray) -> Plot:
    """The profile at the vertex nearest to `point`, against the modes that are probable there."""
    profile = prior.profile_at(point, subject)
    curves = [
        curve
        for mode, probability in zip(prior.modes, profile.probabilities, strict=True)
        if probability >= _LEAST_PROBABILITY
        for curve in band(f"{mode.name} ({probability:.0%})", prior.offsets, mode.mean, mode.sd, mode.color)
    ]
    name = _("Subjects' mean") if subject is None else prior.subjects[subject].name
    curves.append(Curve(name, prior.offsets, profile.values, _INK, "bold"))
    return _profile_plot(prior, _("The profile at the point"), curves)


def criterion_plot(prior: Prior, subject: int | None) -> Plot:
    criterion = prior.settings.criterion
    series = [
        (each.clustering.counts, each.clustering.criteria[criterion], each.clustering.mode_count)
        for each in prior.subjects
    ]
    name = CRITERION_NAMES[criterion]
    title = _("{criterion} against the number of modes").format(criterion=name)
    return Plot(title, _("Modes of the subject, K"), name, _subject_curves(prior, subject, series))


def beta_plot(prior: Prior, subject: int | None) -> Plot:
    beta = prior.settings.beta
    series = [
        (
            each.clustering.betas,
            (each.clustering.likelihoods - each.clustering.likelihoods.max()) / each.seen.sum(),
            each.clustering.auto_beta if beta is None else beta,
        )
        for each in prior.subjects
    ]
    y_title = _("Change in log-likelihood per profile")
    return Plot(_("Likelihood against beta"), _("Beta"), y_title, _subject_curves(prior, subject, series))


def j_plot(prior: Prior) -> Plot:
    thresholds = np.linspace(0, 1, 201)
    curves = (
        Curve("", thresholds, prior.mode_counts(thresholds), _INK),
        Curve("", np.array([prior.settings.j]), np.array([len(prior.modes)]), _MARK, "marks"),
    )
    return Plot(_("Number of modes against J"), _("J"), _("Modes"), curves)


def region_plot(inspection: Inspection, index: int) -> Plot:
    """A suspect region's profile against those that the prior expects there."""
    region, offsets = inspection.regions[index], inspection.offsets
    curves = [
        curve
        for each in region.expected
        for curve in band(
            _("Expected ({share:.0%})").format(share=each.probability), offsets, each.mean, each.sd, each.color
        )
    ]
    span = np.concatenate([region.profile, *(curve.y for curve in curves)])
    span = np.array([np.nanmin(span), np.nanmax(span)])
    curves.append(Curve(_("Probable edge"), np.full(2, region.distance), span, _INK, "dashed"))
    curves.append(Curve(_("Seen here"), offsets, region.profile, _INK, "bold"))
    title = _("Region {number}: intensity across the outline").format(number=index + 1)
    return Plot(title, _("Distance outwards from the outline (mm)"), _("Intensity"), tuple(curves))


def distance_plot(inspection: Inspection) -> Plot:
    """How much of the outline lies how far from the probable boundary."""
    if inspection.surface is None:
        return Plot("", "", "", ())
    reach = max(float(abs(inspection.distance).max()), inspection.surface.spacing)
    areas, edges = np.histogram(-inspection.distance, 31, (-reach, reach), weights=inspection.surface.areas)
    steps = Curve("", np.repeat(edges, 2)[1:-1], np.repeat(100 * areas / areas.sum(), 2), _INK)
    return Plot(_("The whole outline"), _("Too far out (mm)"), _("Share of the outline (%)"), (steps,))


def _profile_plot(prior: Prior, title: str, curves: list[Curve]) -> Plot:
    if prior.protocol.custom_feature:
        return Plot(title, _("Feature"), _("Value"), tuple(curves))
    y_title = _("Normalised intensity") if prior.protocol.normalises(prior.settings) else _("Intensity")
    return Plot(title, _("Distance outwards from the surface (mm)"), y_title, tuple(curves))


def _subject_curves(
    prior: Prior, subject: int | None, series: Sequence[tuple[np.ndarray, np.ndarray, float]]
) -> tuple[Curve, ...]:
    """One subject's curve, or else everybody's. Each of `series` is x, y and the x to mark."""
    curves = []
    for index, (x, y, current) in enumerate(series):
        if subject in (None, index):
            name = prior.subjects[index].name if subject is not None or len(series) <= _MOST_BANDS else ""
            mark = np.array([current], float)
            curves.append(Curve(name, x, y, distinct_color(index)))
            curves.append(Curve("", mark, np.interp(mark, x, y), distinct_color(index), "marks"))
    return tuple(curves)
