"""A worklist's case while it is on the screen. Its nodes are working copies, and every edit reaches its draft."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import slicer

from ...cohort.modality import Modality
from ...imaging.segmentation import Segmentation
from ...imaging.volume import Volume
from ...runtime.progress import Steps
from ...worklist.judging import Judged, Question, judging_anyway, proposing_near
from ...worklist.ledger import whole_grid
from ...worklist.preparing import Prepared
from ...worklist.queue import Worklist
from ..cache import recall, remember
from ..colouring import make_way
from ..inputs import read_segmentation, segment_labels, version_of
from ..outputs import add_scan, add_segmentation, set_reference_grid
from ..pairing import choose_scan, is_linked, outline_nodes
from ..state import LISTED, UNACCEPTED, Reference, State, Value
from .correction import Correction, checksum
from .review import LEFT_OUT

_SOFT_TISSUE = (400.0, 40.0)  # Window and level, in Hounsfield units.


@dataclass
class _Opened:
    """How the case was when it came. A proposal has `learnt_from`, until it has been put by for the curve."""

    scan: Volume
    drawn: Segmentation
    had_draft: bool
    is_proposal: bool
    learnt_from: int | None


class _Saved(State):
    """`checksum` is that of the segmentation as the folder has it."""

    section = "case"
    name = Value("")
    checksum = Value(0)
    scan = Reference()


class OpenCase(Correction):
    """`worklist` gives the list that the case is of."""

    judging = staticmethod(judging_anyway)

    def __init__(self, scene: slicer.vtkMRMLScene, module: str, worklist: Callable[[], Worklist]) -> None:
        super().__init__(scene)
        self._saved, self._worklist = _Saved(scene), worklist
        self.module = self._saved.module = module
        self._ct_window = _SOFT_TISSUE

    @property
    def name(self) -> str:
        return self._saved.name

    @property
    def scan(self) -> Any:
        return self._saved.scan

    @property
    def is_open(self) -> bool:
        """Nodes that came with a saved scene, or of which one was deleted, are no open case."""
        return bool(self.scan and recall(self.outline, "opened"))

    @property
    def volume(self) -> Volume:
        """With all of its channels."""
        return self._opened.scan

    @property
    def is_saved(self) -> bool:
        return checksum(self.drawn) == self._saved.checksum

    @property
    def is_untouched(self) -> bool:
        return checksum(self.drawn) == checksum(self._opened.drawn)

    @property
    def is_proposal(self) -> bool:
        return self.is_open and self._opened.is_proposal and self.is_untouched

    @property
    def is_blank(self) -> bool:
        return not any(each.voxel_count for each in self.drawn.segments)

    def basis(self) -> list:
        """An untouched proposal keeps the verdict of the model that made it."""
        order = self._worklist().order(self.name)
        return [None if self.is_proposal else order.judge, order.modality]

    def question(self) -> Question:
        order = self._worklist().order(self.name)
        learning = self._worklist().labelling
        return Question(order.judge, self.volume, self.drawn, (), order.modality, self.name, self.earlier, learning)

    def structures(self) -> list[str]:
        """Those that a click can look for."""
        return self._worklist().judges.structures if self._worklist().order(self.name).judge else []

    def segment_to_edit(self, name: str) -> str:
        """A blank case gets a segment for each of the model's structures, so that they are named alike."""
        for each in self.structures() if self.is_blank else ():
            super().segment_to_edit(each)
        return super().segment_to_edit(name)

    def proposing_near(self, point: np.ndarray, structure: int) -> Callable[..., Steps[Judged]]:
        return partial(proposing_near, self.question(), point, structure)

    def open(self, name: str, prepared: Prepared) -> None:
        """In place of the case before, which must have been saved. A CT is shown in the window of the last one."""
        assert prepared.scan and prepared.judged
        if self.is_open and Modality.of(self.volume).hounsfield:
            self._ct_window = self.scan.GetDisplayNode().GetWindow(), self.scan.GetDisplayNode().GetLevel()
        self.close()
        judged, learnt_from, saved = prepared.judged, prepared.survey.learnt_from, self._saved
        saved.name, saved.scan, saved.checksum = name, add_scan(self.scene, prepared.scan, name), checksum(judged.drawn)
        if Modality.of(prepared.scan).hounsfield:
            self.scan.GetDisplayNode().AutoWindowLevelOff()
            self.scan.GetDisplayNode().SetWindowLevel(*self._ct_window)
        self.outline = add_segmentation(self.scan, judged.drawn.segments)
        set_reference_grid(self.outline, whole_grid(judged.drawn, prepared.scan.grid))
        choose_scan(self.outline, self.scan)
        for node, attribute, value in (
            (self.scan, LISTED, "true"),
            (self.scan, LEFT_OUT, name),
            (self.outline, LISTED, "true"),
            (self.outline, UNACCEPTED, "true"),
        ):
            node.SetAttribute(attribute, value)
        pairs = zip(judged.drawn.segments, segment_labels(self.outline), strict=True)
        drawn = replace(judged.drawn, segments=tuple(replace(each, identifier=key) for each, key in pairs))
        had_draft = self._worklist().ledger.has_draft(name)
        remember(self.outline, "opened", _Opened(prepared.scan, drawn, had_draft, learnt_from is not None, learnt_from))
        remember(self.outline, "drawn", drawn, version_of(self.outline))
        make_way(self.outline)
        self.outline.GetDisplayNode().SetSliceIntersectionThickness(2)
        self.keep(judged)
        self.stale = prepared.survey.stamps != self._worklist().order(name).stamps and not self.is_proposal

    def save(self) -> None:
        """Write a draft, if the segmentation is not as the folder has it. Undoing all edits takes the draft back."""
        if not recall(self.outline, "opened") or self.is_saved:
            return
        drawn, worklist = self.drawn, self._worklist()
        self.keep_proposal()
        if self.is_untouched and not self._opened.had_draft:
            worklist.ledger.drop_draft(self.name)
        else:
            worklist.ledger.save_draft(self.name, drawn, self.volume.grid)
        self._saved.checksum = checksum(drawn)
        worklist.measure(self.name, drawn, self.volume.grid)

    def keep_proposal(self) -> None:
        opened = self._opened
        if opened.learnt_from is not None:
            self._worklist().ledger.keep_proposal(self.name, opened.drawn, opened.scan.grid, opened.learnt_from)
            opened.learnt_from = None

    def settle(self) -> None:
        """The segmentation as it is now has been accepted, and is what later edits are told from."""
        remember(self.outline, "opened", _Opened(self.volume, self.drawn, False, False, None))

    def close(self) -> None:
        """The scan stays if the user has drawn something else on it."""
        self.discard("outline")
        if not any(is_linked(node, self.scan) for node in outline_nodes(self.scene) if self.scan):
            self._saved.discard("scan")
        self.release()

    def release(self) -> None:
        """Leave the nodes to the user."""
        self.forget()
        for node in filter(None, (self.outline, self.scan)):
            node.SetAttribute(LISTED, None)
        self._saved.name, self._saved.scan, self.outline = "", None, None

    @property
    def _opened(self) -> _Opened:
        return recall(self.outline, "opened")

    def _read(self) -> Segmentation:
        """With the label values and tags that the segments came with, which Slicer does not all keep."""
        if not recall(self.outline, "opened"):
            return super()._read()
        drawn = read_segmentation(self.outline, self.volume.grid)
        before = {each.identifier: each for each in self._opened.drawn.segments}
        values = [before.get(each.identifier, each).label.value for each in drawn.segments]
        if len(set(values)) < len(values):
            values = [each.label.value for each in drawn.segments]
        segments = (
            replace(
                each, label=replace(each.label, value=value), tags=before.get(each.identifier, each).tags | each.tags
            )
            for each, value in zip(drawn.segments, values, strict=True)
        )
        return replace(drawn, segments=tuple(segments))

    def _put(self, drawn: Segmentation) -> None:
        """A repair of the case as it was read knows no IDs, but has the segments in their order."""
        ids = dict(enumerate(segment_labels(self.outline)))
        segments = (
            replace(each, identifier=each.identifier or ids.get(n, "")) for n, each in enumerate(drawn.segments)
        )
        drawn = replace(drawn, segments=tuple(segments))
        super()._put(drawn)
        set_reference_grid(self.outline, whole_grid(drawn, self.volume.grid))
