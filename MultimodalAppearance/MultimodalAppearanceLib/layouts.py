"""Layouts with 3D views beside a plot. They are known from Slicer's start, because a saved scene may name one."""

import slicer

_FIRST = 52090  # The main 3D view. The next have one to four views of subjects.
_MOST_SUBJECTS = 4


def register() -> None:
    if manager := slicer.app.layoutManager():
        for count in range(_MOST_SUBJECTS + 1):
            manager.layoutLogic().GetLayoutNode().AddLayoutDescription(_FIRST + count, _description(count))


def show(subjects: int, chart: slicer.vtkMRMLPlotChartNode) -> None:
    """With no subjects, the main 3D view."""
    register()
    slicer.app.layoutManager().setLayout(_FIRST + subjects)
    slicer.mrmlScene.GetSingletonNode("PlotView1", "vtkMRMLPlotViewNode").SetPlotChartNodeID(chart.GetID())


def shownSubjects() -> int | None:
    """None in any other layout."""
    count = slicer.app.layoutManager().layout - _FIRST
    return count if 0 <= count <= _MOST_SUBJECTS else None


def leave() -> None:
    if shownSubjects() is not None:
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalPlotView)


def subjectViews() -> list[slicer.vtkMRMLViewNode]:
    return [
        slicer.mrmlScene.GetSingletonNode(f"Subject{n + 1}", "vtkMRMLViewNode") for n in range(shownSubjects() or 0)
    ]


def _description(subjects: int) -> str:
    views = [_view("View", f"Subject{n + 1}", f"S{n + 1}") for n in range(subjects)] or [_view("View", "1", "1")]
    plot = _view("PlotView", "PlotView1", "P")
    if subjects == _MOST_SUBJECTS:
        return _box("horizontal", [*(_box("vertical", views[column::2]) for column in (0, 1)), plot])
    cells = [*views, plot]
    return _box("vertical", [_box("horizontal", cells[first : first + 2]) for first in range(0, len(cells), 2)])


def _box(direction: str, items: list[str]) -> str:
    return f'<layout type="{direction}">{"".join(f"<item>{item}</item>" for item in items)}</layout>'


def _view(kind: str, tag: str, label: str) -> str:
    name = f'<property name="viewlabel" action="default">{label}</property>'
    return f'<view class="vtkMRML{kind}Node" singletontag="{tag}">{name}</view>'
