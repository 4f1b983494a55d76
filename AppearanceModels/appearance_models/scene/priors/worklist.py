"""A cohort ranked worst first, and stepping through it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...cohort.finding import read_cohort
from ...errors import InputError
from ...formats.archive import Format
from ...imaging.segmentation import Segmentation
from ...imaging.volume import Volume
from ...inspection.inspecting import Inspection
from ...reports.ranking import write_csv, write_html
from ...reports.triage import Triage, leave_one_out, triage
from ...runtime.progress import Steps
from ..open_case import OpenCase
from ..outputs import add_scan, add_segmentation
from ..pairing import choose_scan
from ..state import Reference, State, Value
from ..stored import Stored
from ..text import _
from .choice import MODULE
from .review import LEFT_OUT, Review
from .tasks import leaving_out, opening

TRIAGES = Stored(Format("triage", 1, Triage))


class Worklist(State):
    """`position` is the index of the open case among the findings, or -1."""

    module = MODULE
    folder = Value("")
    own_subjects = Value(False)
    position = Value(-1)
    result = Reference()

    def __init__(self, review: Review) -> None:
        super().__init__(review.scene)
        self.review, self.case = review, OpenCase(review.scene, MODULE)

    @property
    def triage(self) -> Triage | None:
        return TRIAGES.get(self.result) if self.result else None

    def ranking(self) -> Callable[..., Steps[Triage]]:
        cases = read_cohort(Path(self.folder))
        return partial(leave_one_out if self.own_subjects else triage, self.review.priors.prior, cases)

    def keep(self, ranked: Triage) -> None:
        TRIAGES.put(self.output("result", "vtkMRMLTextNode", _("Ranked cases")), ranked)
        self.position = -1

    def save_report(self, path: Path) -> None:
        """A CSV file, or else an HTML page."""
        (write_csv if path.suffix.lower() == ".csv" else write_html)(TRIAGES.get(self.result), path)

    def opening(self, position: int) -> Callable[..., Steps[tuple[Volume, Segmentation, Inspection]]]:
        name = TRIAGES.get(self.result).findings[position].name
        case = next((case for case in read_cohort(Path(self.folder)) if case.name == name), None)
        if case is None:
            raise InputError(f"{self.folder}: has no case {name!r}. Choose the folder that was ranked, or rank again.")
        self.review.judge = self.review.priors.chosen
        return partial(leaving_out, name if self.own_subjects else "", opening, self.review.priors.prior, case)

    def keep_case(self, position: int, scan: Volume, segmentation: Segmentation, inspection: Inspection) -> None:
        """Show a case for review. The last one leaves the scene, unless the user has worked on it."""
        self.case.leave()
        self.position = position
        name = TRIAGES.get(self.result).findings[position].name
        scan_node = add_scan(self.scene, scan, name)
        scan_node.SetAttribute(LEFT_OUT, name if self.own_subjects else None)
        outline = add_segmentation(scan_node, segmentation.segments)
        choose_scan(outline, scan_node)
        self.case.enter(scan_node, outline)
        self.review.choose(outline)
        self.review.keep(inspection)
