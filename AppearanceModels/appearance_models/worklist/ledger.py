"""What a person has done with each case: drafts, accepted segmentations and decisions. Each step is on disk at once."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..cohort.files import FileCase
from ..cohort.structures import matches
from ..errors import InputError
from ..imaging.grid import Grid
from ..imaging.segmentation import Segmentation
from ..inspection.edits import covering, segment_dice
from ..io.atomic import writing_to
from ..io.reading import read_segmentation
from ..io.writing import write_segmentation
from ..runtime.progress import Progress, Steps
from .folder import DRAFTS, FINAL, INNER, RECORD, WorkFolder, stamp
from .record import ACCEPTED, Decision, read_record, write_record

DRAFTED, REOPENED = "edited", "accepted, edited since"
_SHOWN = f"{INNER}/shown"  # The proposal that the user started from.


class Ledger:
    """`cases` are as they came. `accepted` has the stamps of the accepted files, by case."""

    def __init__(self, folder: WorkFolder, cases: list[FileCase]) -> None:
        self.folder, self.cases = folder, {case.name: case for case in cases}
        self.record = read_record(folder.path / RECORD)
        self.accepted: dict[str, str] = {}
        self._drafted: set[str] = set()
        self._latest: dict[str, tuple[Path | None, str]] = {}
        for name in self.cases:
            self._look(name)

    def latest(self, name: str) -> tuple[FileCase, str]:
        """The case with its draft, or else its accepted or its given segmentation, and that file's stamp."""
        path, found = self._latest[name]
        return replace(self.cases[name], segmentation=path), found

    def source(self, name: str) -> str:
        """The stamp alone. It is empty if the case has no segmentation."""
        return self._latest[name][1]

    def settled(self) -> list[FileCase]:
        """Each case with its accepted segmentation, or else the given one."""
        return [
            replace(case, segmentation=self.folder.file(FINAL, name)) if name in self.accepted else case
            for name, case in self.cases.items()
        ]

    def row(self, name: str) -> Decision:
        return self.record.get(name) or Decision(name)

    def has_draft(self, name: str) -> bool:
        return name in self._drafted

    def state(self, name: str) -> str:
        """A decision, `DRAFTED`, `REOPENED` or nothing. A case whose accepted file is gone is undecided again."""
        decision = self.record[name].decision if name in self.record else ""
        if name in self.accepted:
            return REOPENED if self.has_draft(name) else ACCEPTED
        return ("" if decision == ACCEPTED else decision) or DRAFTED * self.has_draft(name)

    def given(self) -> list[str]:
        """The undecided cases that are as they came, with a segmentation."""
        return [
            name
            for name, case in self.cases.items()
            if case.segmentation and self._latest[name][0] == case.segmentation and not self.state(name)
        ]

    def save_draft(self, name: str, drawn: Segmentation, scan: Grid) -> None:
        _write_cropped(drawn, self.folder.file(DRAFTS, name), scan)
        self._look(name)

    def drop_draft(self, name: str) -> None:
        with writing_to(path := self.folder.file(DRAFTS, name)):
            path.unlink(missing_ok=True)
        self._look(name)

    def keep_proposal(self, name: str, proposal: Segmentation, scan: Grid, learnt_from: int) -> None:
        """To measure it against what is accepted in the end, whenever that is."""
        _write_cropped(proposal, self.folder.file(_SHOWN, name), scan)
        self.note(name, learnt_from=learnt_from)

    def accept(self, name: str, drawn: Segmentation, scan: Grid, note: str) -> None:
        if not any(each.voxel_count for each in drawn.segments):
            raise InputError(f"{name}: nothing is drawn, so there is nothing to accept. Draw it, or reject or skip it.")
        write_segmentation(replace(drawn, grid=whole_grid(drawn, scan)), self.folder.file(FINAL, name), scan)
        shown = self.folder.file(_SHOWN, name)
        dice = mean_dice(read_segmentation(shown, scan=scan), drawn) if shown.is_file() else None
        corrected = self.has_draft(name) or self.row(name).corrected
        self.note(name, decision=ACCEPTED, note=note, corrected=corrected, time=_now(), proposal_dice=dice)
        self.drop_draft(name)

    def decide(self, name: str, decision: str, note: str) -> None:
        """Anything but accepting. What was accepted before goes back among the drafts."""
        self.note(name, decision=decision, note=note, time=_now(), proposal_dice=None)
        final, draft = self.folder.file(FINAL, name), self.folder.file(DRAFTS, name)
        with writing_to(draft):
            if final.exists():
                draft.parent.mkdir(exist_ok=True)
                final.unlink() if draft.exists() else final.replace(draft)
        self._look(name)

    def note(self, name: str, **cells: Any) -> None:
        """Change a case's row, in the table as it is on disk now."""
        path = self.folder.path / RECORD
        record = read_record(path) if path.exists() else dict(self.record)
        row = replace((record.pop if "time" in cells else record.get)(name, Decision(name)), **cells)
        write_record(path, record := record | {name: row})
        self.record = record
        self._look(name)

    def _look(self, name: str) -> None:
        final = self.folder.file(FINAL, name)
        places = (self.folder.file(DRAFTS, name), final, self.cases[name].segmentation)
        self._latest[name] = next(((path, found) for path in places if (found := stamp(path))), (places[-1], ""))
        (self._drafted.add if self._latest[name][0] is places[0] else self._drafted.discard)(name)
        self.accepted.pop(name, None)
        if self.row(name).decision == ACCEPTED and (found := stamp(final)):
            self.accepted[name] = found


def accepting_given(folder: WorkFolder, cases: list[FileCase]) -> Steps[None]:
    """Cases that cannot be read, or in which nothing is drawn, stay undecided."""
    ledger = Ledger(folder, cases)
    for done, name in enumerate(names := ledger.given()):
        yield Progress("Accepting", done, len(names))
        try:
            scan, drawn = ledger.cases[name].load()
        except InputError:
            continue
        if any(each.voxel_count for each in drawn.segments):
            ledger.accept(name, drawn, scan.grid, ledger.row(name).note)


def accepted_cases(path: Path) -> list[FileCase]:
    """Those of a folder of results, to learn from."""
    folder = WorkFolder.planned(path.absolute())
    ledger = Ledger(folder, folder.cases())
    if not ledger.accepted:
        raise InputError(f"{path}: has no accepted case yet. Accept some, or choose another folder.")
    return [case for case in ledger.settled() if case.name in ledger.accepted]


def whole_grid(drawn: Segmentation, scan: Grid) -> Grid:
    """The scan's grid if the segments lie on its voxels. Otherwise their own finest, over the scan and all of them."""
    filled = [each for each in drawn.segments if each.voxel_count]
    finest = min((each.mask.grid for each in filled), key=lambda grid: grid.voxel_volume, default=scan)
    steps = scan.inverse @ finest.affine
    on_scan = abs(steps - steps.round()).max() < 0.01 and abs(finest.voxel_volume / scan.voxel_volume - 1) < 0.01
    lattice = scan if on_scan else finest
    corners = np.concatenate([scan.corners, *(each.mask.grid.corners for each in filled)])
    grid = Grid.around(lattice.to_index(corners).round(), 1.0).moved(lattice.affine)
    return scan if grid.matches(scan) else grid


def mean_dice(proposal: Segmentation, accepted: Segmentation) -> float:
    """Over the structures that either has."""
    proposed, final = ([each for each in side.segments if each.voxel_count] for side in (proposal, accepted))
    pairs = [(each, matches(each.label, [own.label for own in proposed])[:1]) for each in final]
    overlaps = [segment_dice(each, proposed[index]) for each, found in pairs for index in found]
    return float(sum(overlaps)) / max(len(final) + len(proposed) - len(overlaps), 1)


def _write_cropped(drawn: Segmentation, path: Path, scan: Grid) -> None:
    """Quicker than the whole, which matters while someone is drawing."""
    filled = [each for each in drawn.segments if each.voxel_count]
    grid = covering(whole_grid(drawn, scan), filled).padded(1)
    write_segmentation(replace(drawn, grid=grid), path, scan)


def _now() -> str:
    return datetime.now().isoformat(" ", "seconds")
