"""Segmenting a folder of scans, and opening its cases for review."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import slicer

from ...cohort.finding import FileCase, find_scans
from ...formats.scene import BATCH_FORMAT, Run
from ...runtime.batch import Outcome
from ...runtime.progress import Steps
from ...segmentation.export import SegmentJob, segment_all
from ..case_list import CaseList
from ..stored import Stored
from .models import MODULE
from .results import Results
from .tasks import opening


class Batch(CaseList):
    module, stored = MODULE, Stored(BATCH_FORMAT)

    def __init__(self, results: Results) -> None:
        super().__init__(results.scene)
        self.results, self.cases_in = results, find_scans

    def running(self) -> tuple[Callable[..., Steps[list[Outcome]]], Run]:
        """With the settings that a single scan would get."""
        job = SegmentJob(
            self.results.models.model, self.results.settings, probabilities=self.results.with_probabilities
        )
        scans, output = Path(self.folder).absolute(), Path(self.output_folder).absolute()
        return partial(segment_all, job, scans, output), Run(str(scans), str(output), "", ())

    def _opening(self, case: FileCase, outcome: Outcome) -> Callable[..., Steps[tuple[Any, ...]]]:
        files = (Path(self.stored.get(self.result).output, name) for name in outcome.files)
        return partial(opening, replace(case, segmentation=next(files, None)))

    def _show(self, outcome: Outcome, *rest: Any) -> slicer.vtkMRMLSegmentationNode | None:
        self.results.scan, (segmentation,) = self.scan, rest
        if segmentation:
            measured = outcome.summary["structures"] if outcome.summary else ()
            self.results.add(segmentation.segments, {each["name"]: each["confidence"] for each in measured})
        self.results.show()
        return self.results.segmentation
