"""Segmenting a scan that someone has outlined already. The outlines may help to find the anatomy, and nothing else."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from .. import tuned
from ..cohort.modality import Modality
from ..imaging.affine import compose
from ..imaging.segmentation import Segment
from ..imaging.volume import Volume
from ..registration.closest_points import ClosestPoints
from ..registration.summaries import boundary_points
from .location import Location, locate
from .model import AppearanceModel
from .preparing import check_channels, prepared
from .segmenting import Fitting, Result, fit_models, label_voxels, require_found


def segment_beside(model: AppearanceModel, scan: Volume, drawn: Mapping[int, Segment], said: str = "auto") -> Result:
    """`drawn` holds segments by the index of their structure, and `said` is what the user says of the modality.

    Where the parts give a poor fit, the search starts again from the outlines, and the better fit is kept. One that
    is too poor to count as found still does if it agrees with most outlines, as when an organ has been removed.
    """
    check_channels(model, scan)
    pyramid, modality = prepared(model, scan, said), Modality.of(scan, said)
    location, usual = locate(model, pyramid), model.usual.detection_score
    fittings = [fit_models(model, pyramid, location, modality)] if location.instance else []
    filled = {index: each for index, each in drawn.items() if len(boundary_points(each, scan.grid).points) > 3}
    if filled and not (fittings and fittings[0].detection_score > usual.below(tuned.USUAL)):
        fittings.append(fit_models(model, pyramid, _from_outlines(model, location, filled, scan), modality))
    fitting = (
        max(fittings, key=lambda each: each.detection_score)
        if fittings
        else fit_models(model, pyramid, location, modality)
    )
    if modality.conflict(model.modality, matches_well=False, same_units=False) or not _agrees(model, fitting, filled):
        require_found(model, fitting)
    return label_voxels(model, pyramid.scan, fitting, "labels", scan.grid)


def _from_outlines(model: AppearanceModel, location: Location, drawn: Mapping[int, Segment], scan: Volume) -> Location:
    """The mean shape on the outlines, but for those that most others contradict."""
    clouds = [(model.structures[index].hull, boundary_points(each, scan.grid).points) for index, each in drawn.items()]
    turn = model.upright(location.view)[:3, :3]
    shifts = np.array([points.mean(axis=0) - turn @ hull.mean(axis=0) for hull, points in clouds])
    apart = np.linalg.norm(shifts - np.median(shifts, axis=0), axis=1)
    kept = [
        (n, pair) for n, pair in enumerate(clouds) if apart[n] <= max(2 * np.median(apart), 0.2 * model.template.size)
    ]
    tagged = (
        np.concatenate([np.insert(pair[side][:: len(kept)], 3, 1e6 * n, 1) for n, pair in kept]) for side in (0, 1)
    )
    pose = ClosestPoints(*tagged).align(compose(turn, np.median(shifts, axis=0)), 10)
    return replace(location, instance=model.aam.overall.shape.mean(pose))


def _agrees(model: AppearanceModel, fitting: Fitting, drawn: Mapping[int, Segment]) -> bool:
    warps = fitting.warps(model, "structures")
    overlaps = [model.structures[index].overlap(warps[index], each) for index, each in drawn.items()]
    is_plausible = fitting.detection_score > tuned.ABSENT_BESIDE_OUTLINES * model.usual.detection_score.median
    return bool(overlaps and is_plausible and np.median(overlaps) > 0.6)
