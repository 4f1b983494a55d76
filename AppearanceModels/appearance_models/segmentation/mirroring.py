"""Scans whose header may have left and right the wrong way round."""

import numpy as np

from .. import tuned
from ..errors import NotFoundError
from ..imaging.pyramid import Pyramid
from ..registration.sides import side_by_side
from .location import trial_score
from .model import AppearanceModel

_FLIPS = [np.diag([*(1 - 2 * axis), 1]) for axis in np.eye(3)]


def unsure_sides(model: AppearanceModel, scan: Pyramid, pose: np.ndarray, detection_score: float) -> set[int]:
    """The paired structures, by index, if neither the header nor the anatomy tells their sides.

    One reversed axis looks like a half turn of the mirror image, so a scan that is found turned has no sides unless its
    anatomy is lopsided. Raises `NotFoundError` if the mirror image fits clearly better than the scan.
    """
    turned = model.turn_in(scan.frame, pose) > tuned.TURNED
    is_odd = turned or detection_score < model.usual.detection_score.below(tuned.MIRROR_FROM)
    if not (is_odd and (paired := _paired(model))):
        return set()
    own = trial_score(model, scan, pose)
    mirrored = trial_score(model, Pyramid(scan.scan.moved(pose @ _FLIPS[0] @ np.linalg.inv(pose))), pose)
    if detection_score < model.usual.detection_score.below(tuned.USUAL):  # The pose itself may be wrong.
        mirrored = max(mirrored, *(trial_score(model, Pyramid(scan.scan.moved(flip))) for flip in _FLIPS))
    if mirrored > max(own + tuned.MIRROR_MARGIN, model.usual.coarse_score.below(tuned.USUAL)):
        raise NotFoundError(
            f"The scan's mirror image matches the model clearly better than the scan ({mirrored:.2f} against "
            f"{own:.2f}), so its header probably has an axis reversed. Check that its orientation is right."
        )
    return paired if turned and mirrored > own - tuned.MIRROR_MARGIN / 2 else set()


def _paired(model: AppearanceModel) -> set[int]:
    centres = np.array([structure.hull.mean(axis=0) for structure in model.structures])
    volumes = np.array([structure.volume for structure in model.structures])
    return {index for pair in side_by_side(centres, volumes) for index in pair}
