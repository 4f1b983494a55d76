"""Searching for the boundary near any outline with the prior's modes, live as J and beta move."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.prior.search import SearchStart
from appearance_models.scene.inputs import segment_labels
from appearance_models.scene.pairing import choose_scan, outline_nodes, scan_nodes
from appearance_models.scene.priors.boundary import BoundarySearch
from AppearanceModelsLib import views
from AppearanceModelsLib.bindings import setChoices
from AppearanceModelsLib.Section import Section


class BoundarySection(Section):
    uiFile = "MultimodalAppearanceBoundary.ui"

    def __init__(self, resources: Path, search: BoundarySearch, onShow: Callable[[], None]) -> None:
        super().__init__(resources, search)
        self.search, self.priors, self._onShow = search, search.priors, onShow
        ui = self.ui
        setChoices(ui.mapBox, [(_("Displacement"), "Displacement"), (_("Likelihood"), "Likelihood")])
        self.bind(ui.mapBox, search, "map")
        for box in (ui.outlineBox, ui.scanBox, ui.segmentBox):
            self.on(box, "activated(int)", partial(self._choose, box))
        self.on(ui.section, "contentsCollapsed(bool)", self.scheduleRefresh)
        self.onClick(ui.searchButton, self._start)
        self.onClick(ui.keepButton, self._keepFound)

    def refresh(self) -> None:
        search, ui = self.search, self.ui
        self.watch(self.priors.chosen)
        if search.visible:
            search.update()
        if ui.section.collapsed:
            return
        outlines = outline_nodes(search.scene)
        if search.outline is None and outlines:
            search.forget()
            search.outline = outlines[-1]
        self.watch(search.outline)
        for box, nodes, node in (
            (ui.outlineBox, outlines, search.outline),
            (ui.scanBox, scan_nodes(search.scene), search.scan),
        ):
            setChoices(box, [(each.GetName(), each.GetID()) for each in nodes])
            box.currentIndex = nodes.index(node) if node in nodes else -1
        labels = segment_labels(search.outline) if search.outline else {}
        setChoices(
            ui.segmentBox, [(_("The prior's structure"), ""), *((each.name, key) for key, each in labels.items())]
        )
        ui.segmentBox.currentIndex = max(ui.segmentBox.findData(search.segment), 0)
        missing = self.require(
            ui.searchButton,
            self.idle,
            (self.priors.chosen, _("Choose or build a prior first.")),
            (search.outline, _("Load a scan and its outline.")),
            (search.scan, _("Choose the outline's scan.")),
            (search.segment_ids, _("Choose a segment.")),
        )
        isLive = not self.require(ui.keepButton, (search.visible and search.start and search.scan, _("Search first.")))
        moved = _("The surface moves {length:.2f} mm on average, to the green line.")
        self.feedback.hint(moved.format(length=search.mean_move()) if isLive else missing)

    def _choose(self, box: qt.QComboBox) -> None:
        search, value = self.search, box.itemData(box.currentIndex)
        search.forget()
        if box is self.ui.outlineBox:
            search.outline, search.segment = search.scene.GetNodeByID(value), ""
        elif box is self.ui.segmentBox:
            search.segment = value
        elif search.outline:
            choose_scan(search.outline, search.scene.GetNodeByID(value))
        self.cancel()

    def _start(self) -> None:
        search, node = self.search, self.priors.chosen
        self.run(search.starting(), partial(self._present, node), [node, search.outline, search.scan])

    def _present(self, node: slicer.vtkMRMLTextNode, start: SearchStart) -> None:
        self._onShow()
        self.search.keep(node, start)
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
        views.showScan(self.search.scan)
        surface = start.outline.surface
        views.fitSlices(surface.vertices)
        views.frame(surface.vertices)

    def _keepFound(self) -> None:
        self.feedback.say(_("Added {name}.").format(name=self.search.keep_found().GetName()))
