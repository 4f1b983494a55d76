"""The plots that explain an inspection."""

import numpy as np

from ...inspection.maps import Inspection
from ...reports.curves import Curve, Plot, band
from ...reports.drawing import INK
from ..text import _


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
    curves.append(Curve(_("Probable edge"), np.full(2, region.distance), span, INK, "dashed"))
    curves.append(Curve(_("Seen here"), offsets, region.profile, INK, "bold"))
    title = _("Region {number}: intensity across the outline").format(number=index + 1)
    return Plot(title, _("Distance outwards from the outline (mm)"), _("Intensity"), tuple(curves))


def distance_plot(inspection: Inspection) -> Plot:
    """How much of the outline lies how far from the probable boundary."""
    if inspection.surface is None:
        return Plot("", "", "", ())
    reach = max(float(abs(inspection.distance).max()), inspection.surface.spacing)
    areas, edges = np.histogram(-inspection.distance, 31, (-reach, reach), weights=inspection.surface.areas)
    steps = Curve("", np.repeat(edges, 2)[1:-1], np.repeat(100 * areas / areas.sum(), 2), INK)
    return Plot(_("The whole outline"), _("Too far out (mm)"), _("Share of the outline (%)"), (steps,))
