"""Small tasks of the MultimodalAppearance panel. They run in the worker, so nothing here imports ``slicer``."""

from concurrent.futures import Executor

from ..imaging.case import Case
from ..imaging.segmentation import Segment, Segmentation
from ..imaging.volume import Volume
from ..prior.building import remove_subjects
from ..prior.inspection import Inspection, inspect
from ..prior.model import Prior
from ..prior.refinement import refine
from ..progress import Progress, Steps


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


def opening(
    prior: Prior, case: Case, leave_out: bool, executor: Executor | None = None
) -> Steps[tuple[Volume, Segmentation, Inspection]]:
    """With `leave_out`, what the prior learnt from this case plays no part."""
    if leave_out and any(subject.name == case.name for subject in prior.subjects):
        prior = yield from remove_subjects(prior, [case.name], executor)
    yield Progress("Reading the case")
    scan, segmentation = case.load()
    return scan, segmentation, (yield from inspecting(prior, scan, prior.protocol.structure_in(segmentation)))
