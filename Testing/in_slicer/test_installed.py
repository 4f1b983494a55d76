"""The extension as the Extensions Manager installs it: all modules in one folder, away from the checkout."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from extension import MODULES, ROOT, listed_files
from in_slicer.launch import run_in_slicer

HERE = Path(__file__).parent
SLICER_BUILD = os.environ.get("APPEARANCE_MODELS_SLICER_BUILD")


@pytest.fixture(scope="module")
def packaged_modules(tmp_path_factory):
    """The modules' folder in the package that Slicer's own CMake macros make."""
    if not SLICER_BUILD:
        pytest.skip(
            "needs CMake and a Slicer build tree: set APPEARANCE_MODELS_SLICER_BUILD to its Slicer-build folder"
        )
    build, unpacked = tmp_path_factory.mktemp("build"), tmp_path_factory.mktemp("extensions à 扩展")
    options = [f"-DSlicer_DIR={SLICER_BUILD}", "-DCMAKE_BUILD_TYPE=Release"]
    subprocess.run(["cmake", "-S", ROOT, "-B", build, *options], check=True)
    subprocess.run(["cmake", "--build", build, "--config", "Release", "--target", "package"], check=True)
    (archive,) = [*build.glob("*.tar.gz"), *build.glob("*.zip")]
    subprocess.run(["cmake", "-E", "tar", "xf", archive], cwd=unpacked, check=True)
    (folder,) = unpacked.rglob("qt-scripted-modules")
    return folder


@pytest.fixture
def installed_modules(request, tmp_path):
    """The package's if it can be built, or else a copy of the files that CMake lists."""
    if SLICER_BUILD:
        return request.getfixturevalue("packaged_modules")
    folder = tmp_path / "extensions à 扩展" / "qt-scripted-modules"
    for module in MODULES:
        for name in listed_files(module):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / module / name, folder / name)
    return folder


def test_the_package_holds_the_listed_files(packaged_modules):
    files = [path for path in packaged_modules.rglob("*.*") if path.suffix != ".pyc"]
    held = {path.relative_to(packaged_modules).as_posix() for path in files}
    assert held == {name for module in MODULES for name in listed_files(module)}


@pytest.mark.skipif(
    not os.environ.get("APPEARANCE_MODELS_SLICER"),
    reason="needs the application: set APPEARANCE_MODELS_SLICER to Slicer's executable",
)
def test_both_modules_run_from_the_installed_layout(installed_modules, tmp_path):
    report, name = tmp_path / "report.json", "installed_layout.SelfTests"
    process = run_in_slicer(HERE / "runner.py", report, name, module_paths=[installed_modules])
    assert report.exists(), process.stdout[-5000:]
    assert json.loads(report.read_text(encoding="utf-8")) == {name: ""}
    assert process.returncode == 0, process.stdout[-5000:]
