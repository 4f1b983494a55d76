"""A cohort ranked worst first, and stepping through it."""

import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..imaging.cohort import read_cohort
from ..imaging.segmentation import Segmentation
from ..imaging.volume import Volume
from ..prior.inspection import Inspection
from ..prior.report import write_csv, write_html
from ..prior.triage import Triage, leave_one_out, triage
from ..progress import Steps
from ..storage import Format
from .inputs import read_segmentation, reference_grid
from .outputs import add_scan, add_segmentation
from .pairing import choose_scan, outline_nodes, scans_of
from .prior_tasks import opening
from .priors import MODULE
from .review import Review
from .state import Reference, State, Value
from .stored import Stored
from .text import _

TRIAGES = Stored(Format("triage", 1, Triage))


class Worklist(State):
    """`position` is the index of the open case among the findings, or -1."""

    module = MODULE
    folder = Value("")
    own_subjects = Value(False)
    position = Value(-1)
    result = Reference()
    scan = Reference()
    segmentation = Reference()
    checksum = Value(0)

    def __init__(self, review: Review) -> None:
        super().__init__(review.scene)
        self.review = review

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
        return partial(opening, self.review.priors.prior, case)

    def keep_case(self, position: int, scan: Volume, segmentation: Segmentation, inspection: Inspection) -> None:
        """Show a case for review. The last one leaves the scene, unless the user has worked on it."""
        if self._is_untouched():
            self.discard("segmentation", "scan")
        elif self.segmentation:
            self.segmentation.SetDisplayVisibility(False)
        self.position = position
        self.scan = add_scan(self.scene, scan, TRIAGES.get(self.result).findings[position].name)
        self.segmentation = add_segmentation(self.scan, segmentation.segments)
        choose_scan(self.segmentation, self.scan)
        self.checksum = self._checksum()
        self.review.choose(self.segmentation)
        self.review.keep(inspection)

    def _is_untouched(self) -> bool:
        if not self.scan or not self.segmentation:
            return False
        return scans_of(outline_nodes(self.scene)).count(self.scan) == 1 and self._checksum() == self.checksum

    def _checksum(self) -> int:
        """Of the names and voxels of the open case's segments."""
        grid = reference_grid(self.scan)
        segments = read_segmentation(self.segmentation, grid).segments if grid else ()
        parts = [(each.label.name, zlib.crc32(each.mask.array), each.mask.grid.centre.round(2)) for each in segments]
        return zlib.crc32(repr(parts).encode())
