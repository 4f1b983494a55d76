"""Layouts with 3D views beside a plot. They are known from Slicer's start, because a saved scene may name one."""

import slicer

_FIRST = 52090  # The main 3D view. The next have one to four views of subjects.
_MOST_SUBJECTS = 4
_NARROW, _THREE_SLICES = _FIRST - 1, 1000  # With two slices, for views of fewer pixels across than three need.


def register() -> None:
    if manager := slicer.app.layoutManager():
        node = manager.layoutLogic().GetLayoutNode()
        slices = [_view("Slice", "Red", "R", "Axial"), _view("Slice", "Green", "G", "Coronal")]
        node.AddLayoutDescription(
            _NARROW, _grid([_view("View", "1", "1"), _view("PlotView", "PlotView1", "P"), *slices])
        )
        for count in range(_MOST_SUBJECTS + 1):
            node.AddLayoutDescription(_FIRST + count, _description(count))


def show(subjects: int, chart: slicer.vtkMRMLPlotChartNode) -> None:
    """With no subjects, the main 3D view."""
    _use(_FIRST + subjects, chart)


def showWithSlices(chart: slicer.vtkMRMLPlotChartNode) -> bool:
    """In a narrow window, which Slicer's own layout with a plot would widen. Says whether that was so."""
    layout = slicer.app.layoutManager().layout
    hasPlot = slicer.modules.plots.logic().GetLayoutWithPlot(layout) == layout
    if isUsed := _isNarrow() and not hasPlot:
        _use(_NARROW, chart)
    return isUsed


def shownSubjects() -> int | None:
    """None in any other layout."""
    count = slicer.app.layoutManager().layout - _FIRST
    return count if 0 <= count <= _MOST_SUBJECTS else None


def leave() -> None:
    if shownSubjects() is not None:
        wide = slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalPlotView
        slicer.app.layoutManager().setLayout(_NARROW if _isNarrow() else wide)


def subjectViews() -> list[slicer.vtkMRMLViewNode]:
    return [
        slicer.mrmlScene.GetSingletonNode(f"Subject{n + 1}", "vtkMRMLViewNode") for n in range(shownSubjects() or 0)
    ]


def _isNarrow() -> bool:
    return bool(slicer.util.mainWindow().centralWidget().width < _THREE_SLICES)


def _use(layout: int, chart: slicer.vtkMRMLPlotChartNode) -> None:
    register()
    slicer.app.layoutManager().setLayout(layout)
    slicer.mrmlScene.GetSingletonNode("PlotView1", "vtkMRMLPlotViewNode").SetPlotChartNodeID(chart.GetID())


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
