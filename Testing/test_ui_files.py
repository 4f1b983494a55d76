"""The code's widget names agree with the .ui files. A class names its file in ``uiFile`` and uses ``self.ui.NAME``."""

import ast
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[1]
UI_FILES = sorted(ROOT.glob("*/Resources/UI/*.ui"))
PASSIVE = {"QWidget", "qMRMLWidget", "QLabel", "QFrame", "ctkCollapsibleButton", "ctkCollapsibleGroupBox", "Line"}


def names_in_code():
    used = {}
    for folder in ROOT.glob("*/*Lib"):
        trees = [ast.parse(path.read_text(encoding="utf-8")) for path in folder.glob("*.py")]
        classes = {each.name: each for tree in trees for each in tree.body if isinstance(each, ast.ClassDef)}
        for each in classes.values():
            bases = [classes[name] for name in map(ast.unparse, each.bases) if name in classes]
            nodes = [node for source in (each, *bases) for node in ast.walk(source)]
            for assignment in nodes:
                if isinstance(assignment, ast.Assign) and ast.unparse(assignment.targets[0]) == "uiFile":
                    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
                    names = {node.attr for node in attributes if ast.unparse(node.value) in ("self.ui", "ui")}
                    used[ast.literal_eval(assignment.value)] = names
    return used


def test_each_ui_file_has_its_class_and_a_name_of_its_own():
    assert sorted(path.name for path in UI_FILES) == sorted(names_in_code())


@pytest.mark.parametrize("path", UI_FILES, ids=lambda path: path.name)
def test_widgets_and_code_agree(path):
    widgets = list(ElementTree.parse(path).iter("widget"))
    names, used = [widget.get("name") for widget in widgets], names_in_code()[path.name]
    controls = [widget for widget in widgets if widget.get("class") not in PASSIVE]
    assert len(set(names)) == len(names)
    assert not used - set(names), "the code uses widgets that the file lacks"
    assert not {widget.get("name") for widget in controls} - used, "the code never uses these controls"
    assert not [each.get("name") for each in controls if each.find("property[@name='toolTip']") is None], "no tooltip"
