"""What a section says below its buttons, in place of pop-ups: progress with Cancel, a message, or what is missing."""

from collections.abc import Callable

import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.runtime.progress import Progress


class Feedback:
    """Fills an empty widget of a .ui file. All text is shown as it is, never as HTML."""

    def __init__(self, container: qt.QWidget, onCancel: Callable[[], None]) -> None:
        self.progressBar = qt.QProgressBar()
        self.cancelButton = qt.QPushButton(_("Cancel"))
        self.cancelButton.toolTip = _("Stop the work. Nothing in the scene changes.")
        self.cancelButton.connect("clicked()", onCancel)
        self.icon, self.label = qt.QLabel(), qt.QLabel()
        self.label.textFormat = qt.Qt.PlainText
        self.label.wordWrap = True
        self.label.textInteractionFlags = qt.Qt.TextSelectableByMouse
        self.label.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Preferred)  # A long path must not widen it.
        layout = qt.QGridLayout(container)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.progressBar, 0, 0, 1, 2)
        layout.addWidget(self.cancelButton, 0, 2)
        layout.addWidget(self.icon, 1, 0, qt.Qt.AlignTop)
        layout.addWidget(self.label, 1, 1, 1, 2)
        layout.setColumnStretch(1, 1)
        self._container, self._hint = container, ""
        self.message, self.isWarning, self._working = "", False, False
        self._show()

    def say(self, message: str) -> None:
        self.message, self.isWarning, self._working = message, False, False
        self._show()

    def warn(self, message: str) -> None:
        self.message, self.isWarning, self._working = message, True, False
        self._show()

    def hint(self, text: str) -> None:
        """Shown for as long as there is no message."""
        self._hint = text
        self._show()

    def progress(self, progress: Progress) -> None:
        self.progressBar.setRange(0, progress.total if progress.total > 1 else 0)
        self.progressBar.value = progress.done
        self.message, self.isWarning, self._working = f"{progress.stage[:1].upper()}{progress.stage[1:]}…", False, True
        self._show()

    def _show(self) -> None:
        self.progressBar.visible = self.cancelButton.visible = self._working
        self.label.text = self.message or self._hint
        self.icon.setPixmap(slicer.app.style().standardIcon(qt.QStyle.SP_MessageBoxWarning).pixmap(16, 16))
        self.icon.visible = self.isWarning
        self._container.visible = bool(self.label.text)
