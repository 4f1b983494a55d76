"""Making a scan like those that a model was trained on."""

from ..cohort.modality import Modality
from ..errors import InputError
from ..imaging.content import emptiness
from ..imaging.pyramid import Pyramid
from ..imaging.volume import Volume, channels_of
from ..imaging.window import Window, windowed
from .location import trial_score
from .model import AppearanceModel

# The windows, in Hounsfield units, that CT is commonly cut to: soft tissue, liver, brain, wide, lung and bone.
_COMMON: tuple[Window, ...] = ((-160, 240), (-100, 200), (-250, 250), (0, 80), (-1000, 400), (-1350, 150), (-500, 1300))


def check_channels(model: AppearanceModel, scan: Volume) -> None:
    count = len(channels_of(scan))
    if count != model.channels:
        raise InputError(
            f"the scan: has {count} channel{'s' * (count > 1)}, and the model was trained on {model.channels}. Give "
            "the channels that it was trained on, in the same order."
        )


def prepared(model: AppearanceModel, scan: Volume, modality: str = "auto") -> Pyramid:
    """The scan without its padding, and clipped as the training scans were. `modality` is what the user says.

    Where those were also rescaled their window is lost, and the common one that fits best stands in for it.
    """
    pyramid = Pyramid.of(scan)
    if model.window is None or Modality.of(scan, modality).hounsfield is False:
        return pyramid
    if model.modality.hounsfield:
        return Pyramid.of(windowed(pyramid.scan, model.window))
    if not Modality.of(scan, modality).hounsfield:
        return pyramid
    trials = (Pyramid.of(windowed(pyramid.scan, window)) for window in (model.window, *_COMMON))
    shown = (trial for trial in trials if not emptiness(trial.scan.array))
    return max(shown, key=lambda trial: trial_score(model, trial), default=pyramid)
