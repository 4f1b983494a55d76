"""The labelled scans that a model learns from: those loaded in the scene, and cohorts on disk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import slicer

from ..cohort.case import Case, LoadedCase
from ..cohort.files import FileCase
from ..cohort.finding import read_cohort
from ..errors import InputError, listing
from ..imaging.segmentation import name_key
from ..worklist.folder import PLAN
from ..worklist.ledger import accepted_cases
from .inputs import read_scan, read_segmentation, segment_labels
from .pairing import outline_nodes, scans_of
from .state import UNACCEPTED, References, State, Value
from .text import _

NodePairs = Sequence[tuple[slicer.vtkMRMLScalarVolumeNode, slicer.vtkMRMLDisplayableNode]]


@dataclass(frozen=True)
class Row:
    """A segmentation, label map or model, the scan that it belongs to, and whether it is to be learnt from."""

    outline: slicer.vtkMRMLDisplayableNode
    scan: slicer.vtkMRMLScalarVolumeNode | None
    used: bool


class Subjects(State):
    """The choice of subjects and structures for one module. A worklist's results count by their accepted cases."""

    section = "subjects"
    from_scene = Value(True)
    from_folder = Value(False)
    folder = Value("")
    further_folders = Value[list[str]]([])
    ticked = Value[list[str]]([])
    included = References()
    excluded = References()

    def __init__(self, scene: slicer.vtkMRMLScene, module: str) -> None:
        super().__init__(scene)
        self.module = module

    @property
    def folders(self) -> list[str]:
        """Each once."""
        return list(dict.fromkeys(filter(None, (self.folder, *self.further_folders))))

    @folders.setter
    def folders(self, folders: list[str]) -> None:
        self.folder, *self.further_folders = list(filter(None, folders)) or [""]

    def rows(self) -> list[Row]:
        """Unless the user says otherwise, each scan's first outline is used, but none that is still unaccepted."""
        rows: list[Row] = []
        included, excluded = self.included, self.excluded
        outlines = outline_nodes(self.scene)
        for outline, scan in zip(outlines, scans_of(outlines), strict=True):
            is_first = outline not in excluded and not any(row.used and row.scan is scan for row in rows)
            is_usual = is_first and not outline.GetAttribute(UNACCEPTED)
            rows.append(Row(outline, scan, scan is not None and (outline in included or is_usual)))
        return rows

    def use(self, outline: slicer.vtkMRMLDisplayableNode, used: bool) -> None:
        self.included = [node for node in self.included if node is not outline] + [outline] * used
        self.excluded = [node for node in self.excluded if node is not outline] + [outline] * (not used)

    def names(self) -> list[str]:
        """The names that `cases` will have. Raises `InputError` if a folder is no cohort."""
        return _distinct(_names(self._pairs()) + [case.name for cases, _ in self._cohorts() for case in cases])

    def available(self) -> list[str]:
        """The names of the structures, each once. Raises `InputError` if a folder is no cohort."""
        outlines = [outline for _, outline in self._pairs() if not outline.IsA("vtkMRMLModelNode")]
        names = [label.name for outline in outlines for label in segment_labels(outline).values()]
        names += [name for _, structures in self._cohorts() for name in structures]
        keys = [name_key(name) for name in names]
        return [name.strip() for index, name in enumerate(names) if keys.index(keys[index]) == index]

    def structures(self) -> tuple[str, ...]:
        """The ticked names that are available. A lone structure needs no tick."""
        available, ticked = self.available(), {name_key(name) for name in self.ticked}
        return tuple(name for name in available if name_key(name) in ticked or len(available) == 1)

    def cases(self) -> Sequence[Case]:
        """What a worker needs: those of the scene, and then those of each folder."""
        _describe.cache_clear()
        return [*cases_of(self._pairs(), self.structures()), *self.file_cases()]

    def file_cases(self) -> list[FileCase]:
        cases = [case for cases, _ in self._cohorts() for case in cases]
        return [replace(case, name=name) for case, name in zip(cases[::-1], self.names()[::-1], strict=False)][::-1]

    def _pairs(self) -> NodePairs:
        return [(row.scan, row.outline) for row in self.rows() if row.used] if self.from_scene else []

    def _cohorts(self) -> list[tuple[list[FileCase], list[str]]]:
        folders = map(Path, self.folders if self.from_folder else ())
        return [_describe(each, tuple(own.lstat().st_mtime_ns for own in each.glob("*"))) for each in folders]


def cases_of(pairs: NodePairs, structures: Sequence[str]) -> list[Case]:
    """A model node counts as the first of the `structures`. All that is wrong with the nodes is raised at once."""
    cases, problems = list[Case](), []
    for (node, outline), name in zip(pairs, _names(pairs), strict=True):
        try:
            scan = read_scan(node)
            cases.append(
                LoadedCase(name, scan, read_segmentation(outline, scan.grid, next(iter(structures), _("Model"))))
            )
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError(listing(_("The scene"), problems))
    return cases


def _names(pairs: NodePairs) -> list[str]:
    scans = [scan.GetName() for scan, _outline in pairs]
    return _distinct(
        [scan if scans.count(scan) == 1 else pair[1].GetName() for scan, pair in zip(scans, pairs, strict=True)]
    )


def _distinct(names: list[str]) -> list[str]:
    """The first of a name keeps it."""
    return [f"{name} ({index + 1})" if names.index(name) < index else name for index, name in enumerate(names)]


@lru_cache(maxsize=16)
def _describe(cohort: Path, change_times: tuple[int, ...]) -> tuple[list[FileCase], list[str]]:
    """The cases, and the names of the structures. They are read again when the folder's entries have changed."""
    cases = accepted_cases(cohort) if (cohort / PLAN).is_file() else read_cohort(cohort)
    labels = list(cases[0].dataset.labels.values()) or [each.label for each in cases[0].load()[1].segments]
    return cases, [label.name for label in labels]
