"""Layouts with 3D views beside a plot. They are known from Slicer's start, because a saved scene may name one."""

import slicer

from .plotTheme import followTheme

_FIRST = 52090  # The main 3D view. The next have one to four views of subjects.
_MOST_SUBJECTS = 4
_NARROW, _THREE_SLICES = _FIRST - 1, 1000  # With two slices, for views of fewer pixels across than three need.
_WIDE = slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalPlotView
_RESTORED = "MainWindow/layout"


def register() -> None:
    if manager := slicer.app.layoutManager():
        node = manager.layoutLogic().GetLayoutNode()
        slices = [_view("Slice", "Red", "R", "Axial"), _view("Slice", "Green", "G", "Coronal")]
        node.AddLayoutDescription(
            _NARROW, _grid([_view("View", "1", "1"), _view("PlotView", "PlotView1", "P"), *slices])
        )
        for count in range(_MOST_SUBJECTS + 1):
            node.AddLayoutDescription(_FIRST + count, _description(count))


def forget() -> None:
    """On quitting. Slicer restores its last layout before ours are known, and falls back on one that may not fit."""
    settings = slicer.app.userSettings()
    if _NARROW <= int(settings.value(_RESTORED, 0)) <= _FIRST + _MOST_SUBJECTS:
        settings.setValue(_RESTORED, slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)


def show(subjects: int, chart: slicer.vtkMRMLPlotChartNode) -> None:
    """With no subjects, the main 3D view."""
    _use(_FIRST + subjects, chart)


def showWithSlices(chart: slicer.vtkMRMLPlotChartNode) -> None:
    """Beside the 3D view and above the slices, unless the layout has a plot view already."""
    layout = slicer.app.layoutManager().layout
    hasPlot = slicer.modules.plots.logic().GetLayoutWithPlot(layout) == layout
    _use(layout if hasPlot and shownSubjects() is None else _withSlices(), chart)


def dropPlot(chart: slicer.vtkMRMLPlotChartNode | None = None) -> None:
    """Give the plot's room back to the slices, if it is empty or shows this chart. With no chart, whatever it shows."""
    manager, view = slicer.app.layoutManager(), slicer.mrmlScene.GetSingletonNode("PlotView1", "vtkMRMLPlotViewNode")
    isOurs = manager.layout in (_NARROW, _WIDE) or shownSubjects() is not None
    if isOurs and (chart is None or view is None or view.GetPlotChartNode() in (None, chart)):
        manager.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)


def shownSubjects() -> int | None:
    """None in any other layout."""
    count = slicer.app.layoutManager().layout - _FIRST
    return count if 0 <= count <= _MOST_SUBJECTS else None


def leave() -> None:
    if shownSubjects() is not None:
        slicer.app.layoutManager().setLayout(_withSlices())


def subjectViews() -> list[slicer.vtkMRMLViewNode]:
    return [
        slicer.mrmlScene.GetSingletonNode(f"Subject{n + 1}", "vtkMRMLViewNode") for n in range(shownSubjects() or 0)
    ]


def _withSlices() -> int:
    """Slicer's own layout with a plot would widen a narrow window."""
    return _NARROW if slicer.util.mainWindow().centralWidget().width < _THREE_SLICES else _WIDE


def _use(layout: int, chart: slicer.vtkMRMLPlotChartNode) -> None:
    register()
    slicer.app.layoutManager().setLayout(layout)
    view = slicer.mrmlScene.GetSingletonNode("PlotView1", "vtkMRMLPlotViewNode")
    view.SetPlotChartNodeID(chart.GetID())
    followTheme(view)


def _description(subjects: int) -> str:
    views = [_view("View", f"Subject{n + 1}", f"S{n + 1}") for n in range(subjects)] or [_view("View", "1", "1")]
    plot = _view("PlotView", "PlotView1", "P")
    if subjects == _MOST_SUBJECTS:
        return _box("horizontal", [*(_box("vertical", views[column::2]) for column in (0, 1)), plot])
    return _grid([*views, plot])


def _grid(cells: list[str]) -> str:
    return _box("vertical", [_box("horizontal", cells[first : first + 2]) for first in range(0, len(cells), 2)])


def _box(direction: str, items: list[str]) -> str:
    return f'<layout type="{direction}">{"".join(f"<item>{item}</item>" for item in items)}</layout>'


def _view(kind: str, tag: str, label: str, orientation: str = "") -> str:
    name = f'<property name="viewlabel" action="default">{label}</property>'
    name += f'<property name="orientation" action="default">{orientation}</property>' * bool(orientation)
    return f'<view class="vtkMRML{kind}Node" singletontag="{tag}">{name}</view>'
