"""The cases of a finished batch, worst first, of which one at a time is loaded."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import slicer

from ..cohort.finding import FileCase
from ..errors import InputError
from ..formats.scene import Run
from ..imaging.volume import Volume
from ..runtime.batch import Outcome, worst_first
from ..runtime.progress import Steps
from .inputs import read_segmentation, reference_grid
from .outputs import add_scan
from .pairing import outline_nodes, scans_of
from .state import Reference, State, Value
from .stored import Stored
from .text import _


class CaseList(State):
    """`position` is the index of the open case among the outcomes, or -1. A subclass says what the batch does."""

    section = "cases"
    folder = Value("")
    output_folder = Value("")
    position = Value(-1)
    checksum = Value(0)
    result = Reference()
    scan = Reference()
    segmentation = Reference()
    stored: Stored[Run]
    cases_in: Callable[[Path], list[FileCase]]

    @property
    def run(self) -> Run | None:
        return self.stored.get(self.result) if self.result else None

    def running(self) -> tuple[Callable[..., Steps[list[Outcome]]], Run]:
        """The task, and what to `keep` its outcomes in."""
        raise NotImplementedError

    def keep(self, run: Run, outcomes: Sequence[Outcome]) -> None:
        node = self.output("result", "vtkMRMLTextNode", _("Cases"))
        self.stored.put(node, Run(run.source, run.output, run.structure, tuple(worst_first(outcomes))))
        self.position = -1

    def opening(self, position: int) -> Callable[..., Steps[tuple[Any, ...]]]:
        """A task that gives the scan, and whatever else `keep_case` takes."""
        run = self.stored.get(self.result)
        source, outcome = Path(run.source or self.folder), run.outcomes[position]
        case = next((case for case in self.cases_in(source) if case.name == outcome.name), None)
        if case is None:
            raise InputError(f"{source}: no longer has the case {outcome.name!r}. Run the folder again.")
        return self._opening(case, outcome)

    def keep_case(self, position: int, scan: Volume, *rest: Any) -> None:
        """The last case leaves the scene, unless the user has worked on it."""
        if self._is_untouched():
            self.discard("segmentation", "scan")
        elif self.segmentation:
            self.segmentation.SetDisplayVisibility(False)
        outcome = self.stored.get(self.result).outcomes[position]
        self.position, self.scan = position, add_scan(self.scene, scan, outcome.name)
        self.segmentation = self._show(outcome, *rest)
        self.checksum = self._checksum()

    def _opening(self, case: FileCase, outcome: Outcome) -> Callable[..., Steps[tuple[Any, ...]]]:
        raise NotImplementedError

    def _show(self, outcome: Outcome, *rest: Any) -> slicer.vtkMRMLSegmentationNode | None:
        raise NotImplementedError

    def _is_untouched(self) -> bool:
        outlines = scans_of(outline_nodes(self.scene)).count(self.scan)
        return bool(self.scan) and outlines == bool(self.segmentation) and self._checksum() == self.checksum

    def _checksum(self) -> int:
        """Of the names and voxels of the segments."""
        grid = reference_grid(self.scan)
        segments = read_segmentation(self.segmentation, grid).segments if grid and self.segmentation else ()
        parts = [
            (each.label.name, zlib.crc32(each.mask.array.data), each.mask.grid.centre.round(2)) for each in segments
        ]
        return zlib.crc32(repr(parts).encode())
