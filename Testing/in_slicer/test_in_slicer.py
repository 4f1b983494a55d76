"""Each test in the ``*_checks.py`` files here, run in the real application. One Slicer runs all that are selected."""

import ast
import json
import os
from pathlib import Path

import psutil
import pytest

from in_slicer.launch import measured_start, run_in_slicer

HERE = Path(__file__).parent
NAMES = [
    f"{path.stem}.{case.name}.{method.name}"
    for path in sorted(HERE.glob("*_checks.py"))
    for case in ast.parse(path.read_text(encoding="utf-8")).body
    if isinstance(case, ast.ClassDef)
    for method in case.body
    if isinstance(method, ast.FunctionDef) and method.name.startswith("test")
]

pytestmark = pytest.mark.skipif(
    not os.environ.get("APPEARANCE_MODELS_SLICER"),
    reason="needs the application: set APPEARANCE_MODELS_SLICER to Slicer's executable",
)


@pytest.fixture(scope="module")
def slicer_run(request, tmp_path_factory):
    """The failures by test name, and the process."""
    selected = [item.callspec.params["name"] for item in request.session.items if item.originalname == "test_panel"]
    report = tmp_path_factory.mktemp("slicer") / "report.json"
    report.write_text("{}")
    process = run_in_slicer(HERE / "runner.py", report, *selected)
    return json.loads(report.read_text(encoding="utf-8")), process


@pytest.mark.parametrize("name", NAMES)
def test_panel(slicer_run, name):
    failures, process = slicer_run
    if failure := failures.get(name, f"Slicer stopped before the end of this test:\n{process.stdout[-5000:]}"):
        pytest.fail(failure, pytrace=False)


def test_slicer_starts_and_exits_cleanly(slicer_run):
    _, process = slicer_run
    assert process.returncode == 0, process.stdout[-5000:]
    assert "Traceback" not in process.stdout, process.stdout[-5000:]


def test_slicer_starts_without_importing_the_logic():
    start = measured_start()
    assert (start["loaded"], start["imported"]) == (True, [])


@pytest.mark.parametrize("way", ["quit", "crash"])
def test_no_process_outlives_slicer(way, tmp_path):
    run_in_slicer(HERE / "abandon.py", way, tmp_path / "processes")
    numbers = [int(number) for number in (tmp_path / "processes").read_text().split()]
    assert len(numbers) == 3
    _, left = psutil.wait_procs([each for each in psutil.process_iter() if each.pid in numbers], 10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)
