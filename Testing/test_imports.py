"""Imports point one way, and the logic needs only what Slicer ships."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import appearance_models
from appearance_models.cli.main import COMMANDS

PACKAGE = Path(appearance_models.__file__).parent
MODULES = sorted(PACKAGE.rglob("*.py"))
LOGIC = {"imaging", "samples", "parts", "prior", "aam"}
MAY_IMPORT = {
    "imaging": set(),
    "samples": {"imaging"},
    "parts": {"imaging"},
    "prior": {"imaging"},
    "aam": {"imaging", "parts", "prior"},
    "api": LOGIC,
    "scene": LOGIC | {"api"},
    "demo": LOGIC,
    "cli": LOGIC | {"demo"},
    "__init__": LOGIC | {"api"},
    "__main__": {"cli"},
}
FOUNDATIONS = {path.stem for path in PACKAGE.glob("*.py")} - set(MAY_IMPORT)
SHIPPED = {"numpy", "scipy", "vtkmodules", "SimpleITK", *sys.stdlib_module_names}
EXTRAS = {"scene": {"slicer", "vtk"}, "cli": {"tqdm"}, "parallel": {"distributed"}}


def imported_names(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


def test_imports_point_one_way():
    wrong = []
    for path in MODULES:
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for top, *inner in imported_names(path):
            if top == PACKAGE.name:
                allowed = inner[0] in MAY_IMPORT.get(layer, set()) | FOUNDATIONS | {layer, "__version__"}
            else:
                allowed = top in SHIPPED | EXTRAS.get(layer, set())
            if not allowed:
                wrong.append(f"{path.relative_to(PACKAGE)} imports {'.'.join([top, *inner])}")
    assert not wrong


@pytest.mark.parametrize("names", [[], list(COMMANDS)], ids=["overview", "commands"])
def test_help_loads_no_numerical_library(names):
    script = (
        f"import sys; from appearance_models.cli.main import build_parser; build_parser({names}); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=PACKAGE.parent, text=True).split()
    assert not {"numpy", "scipy", "vtkmodules", "SimpleITK", "tqdm"} & set(loaded)
