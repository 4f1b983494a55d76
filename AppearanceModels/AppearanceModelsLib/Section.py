"""The base of one collapsible section of a panel: a .ui file, bound to a state that lives in the scene."""

import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import ctk
import qt
import slicer
from slicer.i18n import tr as _
from slicer.util import VTKObservationMixin
from vtkmodules.vtkCommonCore import vtkCommand

from appearance_models.errors import InputError, NotFoundError
from appearance_models.runtime.progress import Progress, Steps
from appearance_models.runtime.worker import WorkerError
from appearance_models.scene.state import State
from appearance_models.scene.stored import Choice

from . import views
from .Background import Background
from .bindings import accessOf, connect, plainTip
from .Feedback import Feedback
from .JobProcess import JobProcess
from .WorkerProcess import WorkerProcess

T = TypeVar("T")

RESOURCES = Path(__file__).parents[1] / "Resources"
_BEFORE_WIDGETS = 100.0
_PAUSE_MILLISECONDS = 800
_EDITS = (
    slicer.vtkSegmentation.SourceRepresentationModified,
    slicer.vtkSegmentation.SegmentAdded,
    slicer.vtkSegmentation.SegmentRemoved,
    slicer.vtkSegmentation.SegmentModified,
    slicer.vtkMRMLTransformableNode.TransformModifiedEvent,
    slicer.vtkMRMLVolumeNode.ImageDataModifiedEvent,
    slicer.vtkMRMLModelNode.MeshModifiedEvent,
    slicer.vtkMRMLTextNode.TextModifiedEvent,
)


def loadInto(container: qt.QWidget, uiFile: str) -> Any:
    """Fill an empty widget with one of the shared .ui files, and return its widgets by name."""
    widget, layout = slicer.util.loadUI(str(RESOURCES / "UI" / uiFile)), qt.QVBoxLayout(container)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(widget)
    return slicer.util.childWidgetVariables(widget)


class Section(VTKObservationMixin):
    """A subclass names its `uiFile`, wires its widgets in `__init__`, and shows the state in `refresh`.

    The .ui file holds an empty widget called ``feedback``. Widgets only ever change the state; `refresh` follows, once
    per turn of the event loop, after any change to the state, to the scene's list of nodes or to a watched node.
    """

    uiFile: str

    def __init__(self, resources: Path, state: State | Choice) -> None:
        super().__init__()
        self.widget = slicer.util.loadUI(str(resources / "UI" / self.uiFile))
        self.widget.setMRMLScene(state.scene)
        self.ui = slicer.util.childWidgetVariables(self.widget)
        self.feedback = Feedback(self.ui.feedback, self.cancel)
        self.process: JobProcess | None = None
        self.background = Background(self._deliver, self.scheduleRefresh)
        self._state, self._inputs, self._refreshing = state, list[slicer.vtkMRMLNode](), False
        self._leaving, self.isPausing = 0, False
        self._bound: list[Callable[[], None]] = []
        self._toolTips: dict[str, str] = {}
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self.refreshNow)
        scene = state.scene
        for event in (scene.NodeAddedEvent, scene.EndBatchProcessEvent, scene.EndImportEvent):
            self.addObserver(scene, event, self.scheduleRefresh)
        self.addObserver(scene, scene.NodeAboutToBeRemovedEvent, self._onNodeLeaving, priority=_BEFORE_WIDGETS)
        self.addObserver(scene, scene.NodeRemovedEvent, self._onNodeRemoved, priority=-_BEFORE_WIDGETS)
        self.addObserver(scene, scene.StartCloseEvent, self._onSceneClosing)
        self.scheduleRefresh()

    def refresh(self) -> None:
        """Show the state in the widgets. The bound ones are filled in afterwards."""
        raise NotImplementedError

    def cleanup(self) -> None:
        self.cancel()
        self.background.stop()
        self.removeObservers()
        self._timer.stop()
        WorkerProcess.endIdle()
        WorkerProcess.awaitEnding()

    def scheduleRefresh(self, *ignored: object) -> None:
        if not (self._refreshing or self.isPausing):
            self._timer.start(0)

    def refreshNow(self) -> None:
        if self._refreshing:  # It has let the event loop run.
            self._timer.start(0)
            return
        self.isPausing = False
        if self._state.scene.IsBatchProcessing():
            return
        self._timer.stop()
        self._refreshing = True
        try:
            self.removeObservers(self._onWatchedNode)
            self.removeObservers(self._onEdit)
            self.watch(self._state.node)
            for show in (self.refresh, *self._bound):
                with self.reporting():
                    show()
        finally:
            self._refreshing = False

    def reveal(self) -> None:
        """Open the section, and scroll the panel to its top."""
        self.widget.findChild(ctk.ctkCollapsibleButton).collapsed = False
        qt.QTimer.singleShot(0, partial(views.scrollTo, self.widget))

    def watch(self, node: slicer.vtkMRMLNode | None, *events: int) -> None:
        """In `refresh`: refresh again when the node is modified, or else at the given events."""
        for event in (events or (vtkCommand.ModifiedEvent,)) if node else ():
            if not self.hasObserver(node, event, self._onWatchedNode):
                self.addObserver(node, event, self._onWatchedNode)

    def watchEdits(self, *nodes: slicer.vtkMRMLNode | None) -> None:
        """In `refresh`: refresh again once the user has edited one of these and then paused."""
        for node, event in itertools.product(filter(None, nodes), _EDITS):
            if not self.hasObserver(node, event, self._onEdit):
                self.addObserver(node, event, self._onEdit)

    def on(self, widget: qt.QObject, signal: str, action: Callable[[], object]) -> None:
        """Call `action` when the user causes the signal. Its `InputError` or `NotFoundError` becomes a message."""

        def slot() -> None:
            if not (self._refreshing or self._leaving or self._state.scene.IsBatchProcessing()):
                self.act(action)

        connect(widget, signal, slot)

    def onClick(self, button: qt.QAbstractButton, action: Callable[[], object]) -> None:
        self.on(button, "clicked()", action)

    def act(self, action: Callable[[], object]) -> None:
        """Do something for the user: the last message goes, and the widgets follow."""
        if not self.busy:
            self.feedback.say("")
        with self.reporting():
            action()
        self.isPausing = False
        self.scheduleRefresh()

    def bind(self, widget: qt.QWidget, owner: object, attribute: str) -> None:
        """Keep a widget and an attribute or property equal. A combo box's value is its item's data."""
        access = accessOf(widget)
        self.on(widget, access.signal, lambda: setattr(owner, attribute, access.read(widget)))
        self.afterRefresh(lambda: access.write(widget, getattr(owner, attribute)))

    def afterRefresh(self, show: Callable[[], None]) -> None:
        self._bound.append(show)

    def require(self, button: qt.QWidget, *needs: tuple[object, str]) -> str:
        """Enable a button if each need holds. Otherwise its tooltip says what is missing, and that is returned."""
        missing = next((text for holds, text in needs if not holds), "")
        toolTip = self._toolTips.setdefault(button.objectName, button.toolTip)
        button.enabled = not missing
        button.toolTip = plainTip(missing) or toolTip
        return missing

    @property
    def busy(self) -> bool:
        return self.process is not None

    @property
    def isSettled(self) -> bool:
        """Whether it has nothing left to do or to show."""
        return not (self.busy or self.background or self._timer.active)

    @property
    def idle(self) -> tuple[bool, str]:
        """The need of every button that starts a job."""
        return not self.busy, _("Wait for the work to finish, or cancel it.")

    def run(
        self,
        task: Callable[..., Steps[T]],
        onResult: Callable[[T], object],
        inputs: Sequence[slicer.vtkMRMLNode] = (),
    ) -> None:
        """Run a task in a worker. It is cancelled if the scene is closed or one of the `inputs` is deleted."""
        self.cancel()
        self.process = JobProcess(task, self.feedback.progress, partial(self._onEnd, onResult))
        self._inputs = list(inputs)
        self.feedback.progress(Progress(_("Starting")))
        self.process.start()
        self.scheduleRefresh()

    def cancel(self) -> None:
        if self.process:
            self.process.cancel()
            self.process, self._inputs = None, []
            self.feedback.say(_("Cancelled."))
            self.scheduleRefresh()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.feedback.warn(str(error))
        except NotFoundError as error:
            self.onNotFound(error)

    def onNotFound(self, error: NotFoundError) -> None:
        self.feedback.warn(_("Not found: {reason}").format(reason=error))

    def _onEnd(self, onResult: Callable[[Any], object], process: JobProcess) -> None:
        self.process, self._inputs = None, []
        self.feedback.say("")
        self._deliver(process, onResult)
        self.isPausing = False
        self.scheduleRefresh()

    def _deliver(self, process: JobProcess, onResult: Callable[[Any], object]) -> bool:
        """Whether the job has succeeded. If not, the user is told."""
        if not self.isPausing:
            self._timer.start(0)
        with self.reporting():
            try:
                onResult(process.job.result())
                return True
            except WorkerError:
                logging.error("The AppearanceModels worker stopped without a result.\n%s", process.worker.errors)
                self.feedback.warn(_("The work stopped unexpectedly, perhaps for lack of memory. See the error log."))
        return False

    def _onWatchedNode(self, *ignored: object) -> None:
        self.scheduleRefresh()

    def _onEdit(self, *ignored: object) -> None:
        if not self._refreshing:
            self.isPausing = True
            self._timer.start(_PAUSE_MILLISECONDS)

    def _onNodeLeaving(self, *ignored: object) -> None:
        """A selector that loses its node jumps to another, which must not pass for the user's choice."""
        self._leaving += 1

    def _onNodeRemoved(self, scene: slicer.vtkMRMLScene, event: str) -> None:
        self._leaving, self.isPausing = self._leaving - 1, False
        if gone := [node for node in self._inputs if not scene.IsNodePresent(node)]:
            self.cancel()
            self.feedback.warn(_("Stopped, because {name} was deleted.").format(name=gone[0].GetName()))
        self.scheduleRefresh()

    def _onSceneClosing(self, *ignored: object) -> None:
        self.cancel()
        self.background.stop()
        WorkerProcess.endIdle()
        self.feedback.say("")
        self.removeObservers(self._onWatchedNode)
