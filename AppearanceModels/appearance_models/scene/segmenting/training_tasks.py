"""Training. It runs in the worker, so nothing here imports ``slicer``."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

from ...cohort.case import Case
from ...formats.aam import checkpoints_in
from ...runtime.progress import Steps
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
    model = yield from train(cases, labels, settings, executor, kept := checkpoints_in(checkpoints))
    kept.clear()
    return model
