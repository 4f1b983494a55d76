"""Ranking a cohort's segmentations, and opening them for review."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import slicer

from ...cohort.finding import FileCase, read_cohort
from ...formats.scene import TRIAGE_FORMAT, Run
from ...reports.ranking import write_csv, write_html
from ...reports.triage import triage
from ...runtime.batch import Outcome
from ...runtime.progress import Steps
from ..case_list import CaseList
from ..outputs import add_segmentation
from ..pairing import choose_scan
from ..state import Value
from ..stored import Stored
from .choice import MODULE
from .review import LEFT_OUT, Review
from .tasks import opening


class Worklist(CaseList):
    module, section, stored = MODULE, "ranking", Stored(TRIAGE_FORMAT)
    own_subjects = Value(False)

    def __init__(self, review: Review) -> None:
        super().__init__(review.scene)
        self.review, self.cases_in = review, read_cohort

    def running(self) -> tuple[Callable[..., Steps[list[Outcome]]], Run]:
        model, folder = self.review.judge, Path(self.folder).absolute()
        task = partial(triage, model, read_cohort(folder), self.own_subjects, modality=self.review.settings.modality)
        return task, Run(str(folder), "", self.review.judge_node.GetName(), ())

    def save_report(self, path: Path) -> None:
        """A CSV file, or else an HTML page."""
        run = self.stored.get(self.result)
        if path.suffix.lower() == ".csv":
            write_csv(run.outcomes, path)
        else:
            write_html(run.outcomes, run.structure, path)

    def _opening(self, case: FileCase, outcome: Outcome) -> Callable[..., Steps[tuple[Any, ...]]]:
        return self.review.task(case.name if self.own_subjects else "", opening, case)

    def _show(self, outcome: Outcome, *rest: Any) -> slicer.vtkMRMLSegmentationNode:
        segmentation, inspection = rest
        self.scan.SetAttribute(LEFT_OUT, outcome.name if self.own_subjects else None)
        outline = add_segmentation(self.scan, segmentation.segments)
        choose_scan(outline, self.scan)
        self.review.choose(outline)
        self.review.keep(inspection)
        return outline
