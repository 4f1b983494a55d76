"""How good the proposals have become: a small curve in the panel, in the theme's colours."""

from collections.abc import Sequence

import qt
from slicer.i18n import tr as _

from .bindings import plainTip

_RECENT = 5


class CurveView(qt.QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.dices: list[float] = []
        self.setFixedHeight(3 * self.fontMetrics().height() + 6)

    def setPoints(self, points: Sequence[tuple[str, int, float]]) -> None:
        """Each accepted case, how many its proposal had learnt from, and that proposal's Dice."""
        self.dices = [dice for _name, _count, dice in points]
        line = _("{0}: {2:.2f}, with {1} learnt")
        title = _("The Dice between each proposal and what you then accepted.")
        self.toolTip = plainTip("\n".join([title, *(line.format(*each) for each in points[-20:])]))
        self.update()

    def paintEvent(self, event: qt.QPaintEvent) -> None:
        if not self.dices:
            return
        painter, metrics, recent = qt.QPainter(self), self.fontMetrics(), self.dices[-_RECENT:]
        painter.setRenderHint(qt.QPainter.Antialiasing)
        text = _("Proposals' Dice\nlatest {:.2f}\nlast {}: {:.2f}").format(
            recent[-1], len(recent), sum(recent) / len(recent)
        )
        painter.drawText(self.rect, qt.Qt.AlignLeft | qt.Qt.AlignVCenter, text)
        axis = max(map(metrics.horizontalAdvance, text.splitlines())) + 8
        left, low = axis + metrics.horizontalAdvance("0.0") + 4, self._lowest()
        frame = qt.QRectF(left, 1, self.width - left - 1, self.height - 2)
        painter.fillRect(frame, self.palette.color(qt.QPalette.Base))
        for value, place in ((1.0, qt.Qt.AlignTop), (low, qt.Qt.AlignBottom)):
            painter.drawText(qt.QRect(axis, 0, left - axis, self.height), place, f"{value:.1f}")
        step, span = (frame.width() - 12) / max(len(self.dices) - 1, 1), frame.height() - 8
        places = [
            qt.QPointF(left + 6 + step * index, 5 + span * min((1 - dice) / (1 - low), 1))
            for index, dice in enumerate(self.dices)
        ]
        colour = self.palette.color(qt.QPalette.Active, qt.QPalette.Highlight)
        painter.setPen(qt.QPen(qt.QBrush(colour), 2))
        painter.setBrush(qt.QBrush(colour))
        for before, place in zip([places[0], *places], places, strict=False):
            painter.drawLine(before, place)
            painter.drawEllipse(place, 2.0, 2.0)
        painter.end()

    def _lowest(self) -> float:
        """A scan that was not found lies on the floor, and does not flatten the rest."""
        return min(int(10 * min(filter(None, self.dices), default=0)), 9) / 10
