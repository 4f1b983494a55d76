"""Small tasks of the MultimodalAppearance panel. They run in the worker, so nothing here imports ``slicer``."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

from ...cohort.case import Case
from ...cohort.structures import structure_in
from ...imaging.segmentation import Segment, Segmentation
from ...imaging.volume import Volume
from ...inspection.inspecting import Inspection, inspect
from ...inspection.prior import Prior
from ...inspection.repair import refine
from ...prior.building import remove
from ...runtime.progress import Progress, Steps

T = TypeVar("T")


def loading_scan(case: Case) -> Steps[tuple[str, Volume]]:
    yield Progress("Reading the scan")
    return case.name, case.load()[0]


def inspecting(prior: Prior, modality: str, scan: Volume, segment: Segment) -> Inspection:
    return inspect(prior, scan, segment, modality)


def refining(
    prior: Prior, modality: str, scan: Volume, segment: Segment, region: int | None
) -> tuple[Segment, Inspection]:
    """The refined segment, and its own inspection."""
    refined = refine(prior, scan, segment, region, modality)
    return refined, inspect(prior, scan, refined, modality)


def opening(prior: Prior, modality: str, case: Case) -> tuple[Volume, Segmentation, Inspection]:
    scan, segmentation = case.load()
    return scan, segmentation, inspect(prior, scan, structure_in(segmentation, prior.protocol.members), modality)


def leaving_out(
    subject: str, task: Callable[..., T], prior: Prior, *arguments: object, executor: Executor | None = None
) -> Steps[T]:
    """Run one of the tasks above without what the prior learnt from the named subject, if it has that one."""
    others = yield from (
        remove(prior, [subject]) if any(each.name == subject for each in prior.subjects) else prior
    ).trained(executor)
    yield Progress("Inspecting")
    return task(others, *arguments)
