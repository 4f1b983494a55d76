"""Small tasks of the MultimodalAppearance panel. They run in the worker, so nothing here imports ``slicer``."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

from ...cohort.case import Case
from ...imaging.segmentation import Segment, Segmentation
from ...imaging.volume import Volume
from ...inspection.inspecting import Inspection, inspect
from ...inspection.repair import refine
from ...prior.building import remove_subjects
from ...prior.model import Prior
from ...runtime.progress import Progress, Steps

T = TypeVar("T")


def loading_scan(case: Case) -> Steps[tuple[str, Volume]]:
    yield Progress("Reading the scan")
    return case.name, case.load()[0]


def inspecting(prior: Prior, scan: Volume, segment: Segment) -> Steps[Inspection]:
    yield Progress("Inspecting")
    return inspect(prior, scan, segment)


def refining(prior: Prior, scan: Volume, segment: Segment, region: int | None) -> Steps[tuple[Segment, Inspection]]:
    """The refined segment, and its own inspection."""
    yield Progress("Refining")
    refined = refine(prior, scan, segment, region)
    return refined, (yield from inspecting(prior, scan, refined))


def opening(prior: Prior, case: Case) -> Steps[tuple[Volume, Segmentation, Inspection]]:
    yield Progress("Reading the case")
    scan, segmentation = case.load()
    return scan, segmentation, (yield from inspecting(prior, scan, prior.protocol.structure_in(segmentation)))


def leaving_out(
    subject: str, task: Callable[..., Steps[T]], prior: Prior, *arguments: object, executor: Executor | None = None
) -> Steps[T]:
    """Run one of the tasks above without what the prior learnt from the named subject, if it has that one."""
    if any(each.name == subject for each in prior.subjects):
        prior = yield from remove_subjects(prior, [subject], executor)
    return (yield from task(prior, *arguments))
