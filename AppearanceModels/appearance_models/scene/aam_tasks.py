"""Small tasks of the PartsGeometryInit panel. They run in the worker, so nothing here imports ``slicer``."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

from ..aam.location import Location, locate
from ..aam.model import AppearanceModel
from ..aam.segmenting import Fitting, find, fit_models
from ..aam.settings import TrainingSettings
from ..aam.training import train
from ..checkpoints import clear_checkpoints
from ..imaging.case import Case
from ..imaging.pyramid import Pyramid
from ..imaging.reading import read_scan, read_segmentation
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Volume
from ..progress import Progress, Steps


def training(
    cases: Sequence[Case],
    labels: Sequence[str],
    settings: TrainingSettings,
    checkpoints: Path,
    executor: Executor | None = None,
) -> Steps[AppearanceModel]:
    model = yield from train(cases, labels, settings, executor, checkpoints)
    clear_checkpoints(checkpoints)
    return model


def finding(model: AppearanceModel, scan: Volume, guess: bool) -> Steps[Location]:
    """With `guess`, the best match is returned however poor it is, for someone to correct."""
    yield Progress("Finding the parts")
    return locate(model, Pyramid.of(scan)) if guess else find(model, scan)


def fitting(model: AppearanceModel, scan: Volume, location: Location) -> Steps[Fitting]:
    yield Progress("Fitting the models")
    return fit_models(model, Pyramid.of(scan), location, structures=True)


def opening(scan: Path, segmentation: Path | None) -> Steps[tuple[Volume, Segmentation | None]]:
    yield Progress("Reading the case")
    return read_scan(scan), read_segmentation(segmentation) if segmentation else None
