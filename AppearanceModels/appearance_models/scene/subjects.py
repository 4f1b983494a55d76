"""The labelled scans that a model learns from: those loaded in the scene, or a cohort on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import slicer

from ..cohort.case import Case, LoadedCase
from ..cohort.finding import read_cohort
from ..errors import InputError, listing
from ..imaging.segmentation import name_key
from .inputs import read_scan, read_segmentation, segment_labels
from .pairing import outline_nodes, scans_of
from .state import References, State, Value
from .text import _

NodePairs = Sequence[tuple[slicer.vtkMRMLScalarVolumeNode, slicer.vtkMRMLDisplayableNode]]


@dataclass(frozen=True)
class Row:
    """A segmentation, label map or model, the scan that it belongs to, and whether it is to be learnt from."""

    outline: slicer.vtkMRMLDisplayableNode
    scan: slicer.vtkMRMLScalarVolumeNode | None
    used: bool


class Subjects(State):
    """The choice of subjects and structures for one module."""

    section = "subjects"
    from_folder = Value(False)
    folder = Value("")
    ticked = Value[list[str]]([])
    included = References()
    excluded = References()

    def __init__(self, scene: slicer.vtkMRMLScene, module: str) -> None:
        super().__init__(scene)
        self.module = module

    def rows(self) -> list[Row]:
        """Unless the user says otherwise, the first outline of each scan is used."""
        rows: list[Row] = []
        included, excluded = self.included, self.excluded
        outlines = outline_nodes(self.scene)
        for outline, scan in zip(outlines, scans_of(outlines), strict=True):
            is_first = outline not in excluded and not any(row.used and row.scan is scan for row in rows)
            rows.append(Row(outline, scan, scan is not None and (outline in included or is_first)))
        return rows

    def use(self, outline: slicer.vtkMRMLDisplayableNode, used: bool) -> None:
        self.included = [node for node in self.included if node is not outline] + [outline] * used
        self.excluded = [node for node in self.excluded if node is not outline] + [outline] * (not used)

    def names(self) -> list[str]:
        """The names that `cases` will have. Raises `InputError` if the folder is no cohort."""
        if self.from_folder:
            return self._cohort()[0]
        return _names([(row.scan, row.outline) for row in self.rows() if row.used])

    def available(self) -> list[str]:
        """The names of the structures, each once. Raises `InputError` if the folder is no cohort."""
        if self.from_folder:
            return self._cohort()[1]
        outlines = [row.outline for row in self.rows() if row.used and not row.outline.IsA("vtkMRMLModelNode")]
        names = [label.name for outline in outlines for label in segment_labels(outline).values()]
        keys = [name_key(name) for name in names]
        return [name.strip() for index, name in enumerate(names) if keys.index(keys[index]) == index]

    def structures(self) -> tuple[str, ...]:
        """The ticked names that are available. A lone structure needs no tick."""
        available, ticked = self.available(), {name_key(name) for name in self.ticked}
        return tuple(name for name in available if name_key(name) in ticked or len(available) == 1)

    def cases(self) -> Sequence[Case]:
        """What a worker needs."""
        if self.from_folder:
            return read_cohort(Path(self.folder))
        return cases_of([(row.scan, row.outline) for row in self.rows() if row.used], self.structures())

    def _cohort(self) -> tuple[list[str], list[str]]:
        folder = Path(self.folder)
        return (
            _describe(folder, tuple(each.lstat().st_mtime_ns for each in folder.glob("*"))) if self.folder else ([], [])
        )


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
    names = [scan if scans.count(scan) == 1 else pair[1].GetName() for scan, pair in zip(scans, pairs, strict=True)]
    return [name if names.count(name) == 1 else f"{name} ({index + 1})" for index, name in enumerate(names)]


@lru_cache(maxsize=4)
def _describe(cohort: Path, change_times: tuple[int, ...]) -> tuple[list[str], list[str]]:
    """The names of the cases and of the structures. They are read again when the folder's entries have changed."""
    cases = read_cohort(cohort)
    first = cases[0]
    labels = list(first.dataset.labels.values()) or [each.label for each in first.load()[1].segments]
    return [case.name for case in cases], [label.name for label in labels]
