"""Training, and reading a case of a batch. These run in the worker, so nothing here imports ``slicer``."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

from ..aam.model import AppearanceModel
from ..aam.settings import TrainingSettings
from ..aam.training import train
from ..checkpoints import clear_checkpoints
from ..imaging.case import Case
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


def opening(scan: Path, segmentation: Path | None) -> Steps[tuple[Volume, Segmentation | None]]:
    yield Progress("Reading the case")
    return read_scan(scan), read_segmentation(segmentation) if segmentation else None
