"""The choice of labelled scans, from the scene and from folders, and of the structures in them."""

import itertools

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.errors import InputError
from appearance_models.scene.pairing import choose_scan, scan_nodes
from appearance_models.scene.subjects import Row, Subjects

from .bindings import fitTable, setChoices, silenced
from .Section import Section, loadInto

SEGMENT_EVENTS = (
    slicer.vtkSegmentation.SegmentAdded,
    slicer.vtkSegmentation.SegmentRemoved,
    slicer.vtkSegmentation.SegmentModified,
)


class SubjectsChooser:
    """Fills an empty widget of a section. The section calls `refresh` in its own, and has `need` for its button."""

    uiFile = "AppearanceModelsSubjects.ui"

    def __init__(self, section: Section, container: qt.QWidget, subjects: Subjects) -> None:
        self.ui = loadInto(container, self.uiFile)
        self.folderEdits: list[ctk.ctkPathLineEdit] = []
        qt.QVBoxLayout(self.ui.folders).setContentsMargins(0, 0, 0, 0)
        self.need: tuple[bool, str] = (False, "")
        self._section, self._subjects, self._rows = section, subjects, list[Row]()
        section.bind(self.ui.sceneBox, subjects, "from_scene")
        section.bind(self.ui.folderBox, subjects, "from_folder")
        section.on(self.ui.subjectsTable, "itemChanged(QTableWidgetItem*)", self._readRows)
        section.on(self.ui.structuresList, "itemChanged(QListWidgetItem*)", self._readStructures)

    def refresh(self) -> None:
        subjects = self._subjects
        self.ui.folders.visible = subjects.from_folder
        self._showFolders(subjects.folders)
        self._showRows(subjects.rows() if subjects.from_scene else [])
        try:
            count, available, chosen = len(subjects.names()), subjects.available(), subjects.structures()
            self.need = (count > 0, self._whatIsMissing())
        except InputError as error:
            count, available, chosen, self.need = 0, [], (), (False, str(error))
        self.ui.countLabel.text = _("{count} in all").format(count=count) if count else ""
        self._showStructures(available, chosen)

    def _whatIsMissing(self) -> str:
        if self._subjects.from_folder:
            return _("Choose a folder with images/ and labels/, a Decathlon or nnU-Net folder, or a list's results.")
        if self._rows:
            return _("Tick at least one segmentation, and choose its scan.")
        return _("Load scans with their segmentations, or choose a folder. Sample Data has synthetic ones.")

    def _showFolders(self, folders: list[str]) -> None:
        """Each has a line, and an empty one follows. Lines that say the same are left alone, as one may be in use."""
        while len(self.folderEdits) <= len(folders):
            edit = ctk.ctkPathLineEdit()
            edit.filters = ctk.ctkPathLineEdit.Dirs | ctk.ctkPathLineEdit.NoDot | ctk.ctkPathLineEdit.NoDotDot
            edit.showHistoryButton, edit.toolTip = False, self.ui.folderBox.toolTip
            edit.sizeAdjustPolicy = ctk.ctkPathLineEdit.AdjustToMinimumContentsLength
            self._section.on(edit, "currentPathChanged(QString)", self._readFolders)
            self.ui.folders.layout().addWidget(edit)
            self.folderEdits.append(edit)
        if list(dict.fromkeys(edit.currentPath for edit in self.folderEdits if edit.currentPath)) != folders:
            for edit, folder in zip(self.folderEdits, itertools.chain(folders, itertools.repeat("")), strict=False):
                edit.currentPath = folder

    def _readFolders(self) -> None:
        self._subjects.folders = [edit.currentPath for edit in self.folderEdits]

    def _showRows(self, rows: list[Row]) -> None:
        table, self._rows = self.ui.subjectsTable, rows
        scans = [(scan.GetName(), scan.GetID()) for scan in scan_nodes(self._subjects.scene)]
        with silenced(table):
            table.setRowCount(len(rows))
            for index, row in enumerate(rows):
                self._section.watch(row.outline)
                self._section.watch(row.outline, *SEGMENT_EVENTS)
                if table.item(index, 0) is None:
                    self._addRow(index)
                table.item(index, 0).setText(row.outline.GetName())
                table.item(index, 0).setCheckState(qt.Qt.Checked if row.used else qt.Qt.Unchecked)
                box = table.cellWidget(index, 1)
                setChoices(box, scans)
                box.setCurrentIndex(box.findData(row.scan.GetID() if row.scan else ""))
        fitTable(table)
        table.visible = bool(rows)

    def _addRow(self, index: int) -> None:
        item, box = qt.QTableWidgetItem(), qt.QComboBox()
        item.setFlags(qt.Qt.ItemIsEnabled | qt.Qt.ItemIsUserCheckable)
        box.placeholderText = _("Choose its scan")
        self.ui.subjectsTable.setItem(index, 0, item)
        self.ui.subjectsTable.setCellWidget(index, 1, box)
        self._section.on(box, "currentIndexChanged(int)", lambda: self._readScan(index))

    def _readScan(self, index: int) -> None:
        box, outline = self.ui.subjectsTable.cellWidget(index, 1), self._rows[index].outline
        choose_scan(outline, self._subjects.scene.GetNodeByID(box.itemData(box.currentIndex)))

    def _readRows(self) -> None:
        for index, row in enumerate(self._rows):
            if (used := self.ui.subjectsTable.item(index, 0).checkState() == qt.Qt.Checked) != row.used:
                self._subjects.use(row.outline, used)

    def _showStructures(self, available: list[str], chosen: tuple[str, ...]) -> None:
        view = self.ui.structuresList
        with silenced(view):
            if [view.item(index).text() for index in range(view.count)] != available:
                view.clear()
                view.addItems(available)
            for index, name in enumerate(available):
                view.item(index).setCheckState(qt.Qt.Checked if name in chosen else qt.Qt.Unchecked)
        view.setFixedHeight(max(view.sizeHintForRow(0), 0) * min(len(available), 5) + 2 * view.frameWidth + 2)
        view.visible = self.ui.structuresLabel.visible = bool(available)

    def _readStructures(self) -> None:
        items = map(self.ui.structuresList.item, range(self.ui.structuresList.count))
        self._subjects.ticked = [item.text() for item in items if item.checkState() == qt.Qt.Checked]
