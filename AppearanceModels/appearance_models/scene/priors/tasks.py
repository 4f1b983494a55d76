"""Small tasks of the MultimodalAppearance panel. They run in the worker, so nothing here imports ``slicer``."""

from ...cohort.case import Case
from ...imaging.volume import Volume
from ...runtime.progress import Progress, Steps


def loading_scan(case: Case) -> Steps[tuple[str, Volume]]:
    yield Progress("Reading the scan")
    return case.name, case.load()[0]
