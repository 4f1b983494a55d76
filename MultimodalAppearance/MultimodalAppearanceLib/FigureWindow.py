"""A window below the views that shows one figure, just as it is exported."""

from collections.abc import Callable

import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.reports.drawing import Drawing


class FigureCanvas(qt.QWidget):
    """Fits its `drawing`, and tells `onClick` the point of it that was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.drawing: Drawing | None = None
        self.onClick: Callable[[float, float], None] = lambda x, y: None
        self._rendered: tuple[object, qt.QPixmap] = (None, qt.QPixmap())
        self.setMinimumSize(300, 120)

    def placement(self) -> tuple[float, float, float]:
        """The drawing's scale, and its left and top in the widget."""
        assert self.drawing
        scale = min(self.width / self.drawing.width, self.height / self.drawing.height)
        return scale, (self.width - scale * self.drawing.width) // 2, (self.height - scale * self.drawing.height) // 2

    def paintEvent(self, event: qt.QPaintEvent) -> None:
        painter = qt.QPainter(self)
        painter.fillRect(self.rect, qt.QColor("white"))
        if self.drawing:
            (scale, left, top), ratio = self.placement(), self.devicePixelRatioF()
            if self._rendered[0] != (wanted := (self.drawing, scale * ratio)):
                self._rendered = wanted, qt.QPixmap()
                self._rendered[1].loadFromData(qt.QByteArray(self.drawing.svg(scale * ratio).encode()), "svg")
                self._rendered[1].setDevicePixelRatio(ratio)
            painter.drawPixmap(int(left), int(top), self._rendered[1])
        painter.end()

    def mousePressEvent(self, event: qt.QMouseEvent) -> None:
        if self.drawing and event.button() == qt.Qt.LeftButton:
            scale, left, top = self.placement()
            self.onClick((event.pos().x() - left) / scale, (event.pos().y() - top) / scale)


class FigureWindow:
    """It can be resized, or dragged out of the main window."""

    def __init__(self) -> None:
        self.canvas, self.dock = FigureCanvas(), qt.QDockWidget(_("Prior figure"))
        self.dock.objectName = "MultimodalAppearanceFigure"
        self.dock.features = qt.QDockWidget.DockWidgetMovable | qt.QDockWidget.DockWidgetFloatable
        self.dock.setWidget(self.canvas)
        slicer.util.mainWindow().addDockWidget(qt.Qt.BottomDockWidgetArea, self.dock)
        self.dock.hide()

    def show(self, drawing: Drawing | None) -> None:
        """With no drawing, the window goes."""
        if drawing is not self.canvas.drawing:
            self.canvas.drawing = drawing
            self.canvas.update()
        if drawing and not self.dock.visible:
            self.dock.show()
            window = slicer.util.mainWindow()
            height = min(window.centralWidget().width * 0.34 + 24, window.height / 2)
            window.resizeDocks([self.dock], [int(height)], qt.Qt.Vertical)
        self.dock.visible = drawing is not None

    def remove(self) -> None:
        slicer.util.mainWindow().removeDockWidget(self.dock)
        self.dock.deleteLater()
