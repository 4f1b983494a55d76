"""Small PNG files of Slicer's window, for the manual."""

import tempfile
import time
from pathlib import Path

import ctk
import qt
import slicer
from PIL import Image

from in_slicer.driving import set_theme

SCREENSHOTS = Path(__file__).resolve().parents[2] / "Resources" / "Screenshots"

_BACKGROUND = (0.12, 0.13, 0.17)


def arrange_window(width=1400, height=900, panel_width=470):
    """Without the logo and the data probe, which would crowd the panel out."""
    set_theme("Light")
    window = slicer.util.mainWindow()
    slicer.util.setApplicationLogoVisible(False)
    slicer.util.setDataProbeVisible(False)
    slicer.util.setPythonConsoleVisible(False)
    slicer.util.setStatusBarVisible(False)
    for view in slicer.util.getNodesByClass("vtkMRMLViewNode"):  # A gradient would come out in bands.
        view.SetBackgroundColor(_BACKGROUND)
        view.SetBackgroundColor2(_BACKGROUND)
    window.showNormal()
    window.resize(width, height)
    window.resizeDocks([slicer.util.findChild(window, "PanelDockWidget")], [panel_width], qt.Qt.Horizontal)


def photograph(name, widget=None, folder=SCREENSHOTS):
    """Save a widget, by default the whole window, with 256 colours."""
    for _ in range(10):
        time.sleep(0.03)
        slicer.app.processEvents()
    slicer.util.forceRenderAllViews()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        ctk.ctkWidgetsUtils.grabWidget(widget or slicer.util.mainWindow()).save(f"{scratch}/full.png")
        with Image.open(f"{scratch}/full.png") as image:
            small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3, dither=Image.Dither.NONE)
    small.save(folder / f"{name}.png", optimize=True)
