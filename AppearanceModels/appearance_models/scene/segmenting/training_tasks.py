"""Training, and reading a case of a batch. These run in the worker, so nothing here imports ``slicer``."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

from ...cohort.case import Case
from ...imaging.segmentation import Segmentation
from ...imaging.volume import Volume
from ...io.reading import read_scan, read_segmentation
from ...runtime.checkpoints import clear_checkpoints
from ...runtime.progress import Progress, Steps
from ...segmentation.model import AppearanceModel
from ...segmentation.settings import TrainingSettings
from ...segmentation.training import train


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
