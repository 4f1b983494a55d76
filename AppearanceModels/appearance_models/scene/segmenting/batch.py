"""Segmenting a folder of scans, and opening its cases for review."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...cohort.finding import cohort_files, find_scans
from ...errors import InputError
from ...formats.archive import Format
from ...imaging.segmentation import Segmentation
from ...imaging.volume import Volume
from ...io.atomic import refuse_overwriting
from ...runtime.batch import TABLE, Outcome, segment_all
from ...runtime.progress import Steps
from ..open_case import OpenCase
from ..outputs import add_scan
from ..state import Reference, State, Value
from ..stored import Stored
from ..text import _
from .models import MODULE
from .results import Results
from .training_tasks import opening


@dataclass(frozen=True)
class Run:
    """The two folders of a finished run, and its outcomes with the least certain first."""

    scans: str
    output: str
    outcomes: tuple[Outcome, ...]


RUNS = Stored(Format("batch", 1, Run))


class Batch(State):
    """`position` is the index of the open case among the outcomes, or -1."""

    module = MODULE
    scans = Value("")
    output_folder = Value("")
    position = Value(-1)
    result = Reference()

    def __init__(self, results: Results) -> None:
        super().__init__(results.scene)
        self.results, self.case = results, OpenCase(results.scene, MODULE)

    @property
    def run(self) -> Run | None:
        return RUNS.get(self.result) if self.result else None

    def segmenting(self) -> Callable[..., Steps[tuple[Outcome, ...]]]:
        """With the settings that a single scan would get."""
        scans, output, results = Path(self.scans), Path(self.output_folder).absolute(), self.results
        found = find_scans(scans)
        refuse_overwriting([output, output / TABLE], [scans, *cohort_files(scans)])
        model, settings = results.models.model, results.settings
        return partial(segment_all, model, found, output, settings, probabilities=results.with_probabilities)

    def keep(self, scans: str, output: str, outcomes: tuple[Outcome, ...]) -> None:
        ranked = sorted(outcomes, key=lambda each: min((part.confidence for part in each.structures), default=-1))
        RUNS.put(self.output("result", "vtkMRMLTextNode", _("Segmented folder")), Run(scans, output, tuple(ranked)))
        self.position = -1

    def opening(self, position: int) -> Callable[..., Steps[tuple[Volume, Segmentation | None]]]:
        run = RUNS.get(self.result)
        outcome = run.outcomes[position]
        scan = find_scans(Path(run.scans)).get(outcome.name)
        if scan is None:
            raise InputError(f"{run.scans}: no longer has the scan {outcome.name!r}. Segment the folder again.")
        return partial(opening, scan, next((Path(run.output, name) for name in outcome.files), None))

    def keep_case(self, position: int, scan: Volume, segmentation: Segmentation | None) -> None:
        """Make a case the chosen scan, with its result. The last one leaves the scene, unless it was worked on."""
        outcome, results = RUNS.get(self.result).outcomes[position], self.results
        self.case.leave()
        self.position, results.scan = position, add_scan(self.scene, scan, outcome.name)
        if segmentation:
            results.add(segmentation.segments, {each.name: each.confidence for each in outcome.structures})
        results.show()
        self.case.enter(results.scan, results.segmentation)
