"""Small tasks of the MultimodalAppearance panel. They run in the worker, so nothing here imports ``slicer``."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import TypeVar

from ...cohort.case import Case
from ...imaging.segmentation import Segmentation
from ...imaging.volume import Volume
from ...inspection.inspecting import Model, assess
from ...inspection.maps import Inspection
from ...inspection.repair import repair
from ...reports.triage import ready
from ...runtime.progress import Progress, Steps

T = TypeVar("T")


def loading_scan(case: Case) -> Steps[tuple[str, Volume]]:
    yield Progress("Reading the scan")
    return case.name, case.load()[0]


def inspecting(model: Model, modality: str, scan: Volume, drawn: Segmentation, names: Sequence[str]) -> Inspection:
    return Inspection.of(assess(model, scan, drawn, names, modality))


def refining(
    model: Model, modality: str, scan: Volume, drawn: Segmentation, names: Sequence[str], region: int | None
) -> tuple[Segmentation, Inspection]:
    """The whole segmentation as mended, and its own inspection."""
    before = assess(model, scan, drawn, names, modality)
    mended = repair(model, scan, before, region)
    return mended, Inspection.of(assess(model, scan, mended, names, modality, like=before))


def opening(model: Model, modality: str, case: Case) -> tuple[Volume, Segmentation, Inspection]:
    scan, segmentation = case.load()
    return scan, segmentation, inspecting(model, modality, scan, segmentation, ())


def leaving_out(
    subject: str, task: Callable[..., T], model: Model, *arguments: object, executor: Executor | None = None
) -> Steps[T]:
    """Run one of the tasks above without what a prior learnt from the named subject, if it has that one."""
    others = yield from ready(model, [subject], executor)
    yield Progress("Inspecting")
    return task(others, *arguments)
