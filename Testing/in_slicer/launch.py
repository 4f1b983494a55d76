"""Starting the Slicer that APPEARANCE_MODELS_SLICER names, with this checkout's modules and default settings."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODULES = ("AppearanceModels", "MultimodalAppearance", "PartsGeometryInit")


def run_in_slicer(script, *arguments, module_paths=None):
    """Run a script to its end, on a virtual screen where there is no real one. Returns the finished process."""
    paths = [ROOT / name for name in MODULES] if module_paths is None else module_paths
    command = [os.environ["APPEARANCE_MODELS_SLICER"], "--no-splash", "--disable-settings", "--ignore-slicerrc"]
    command += ["--additional-module-paths", *paths] if paths else []
    command += ["--python-script", script, *arguments]
    if sys.platform == "linux" and not os.environ.get("DISPLAY") and shutil.which("xvfb-run"):
        command = ["xvfb-run", "-a", "-s", "-screen 0 1920x1200x24", *command]
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
        env={"OPENBLAS_NUM_THREADS": "1"} | dict(os.environ),  # The tests' own training stalls on a busy machine.
    )


def measured_start():
    """What loading the modules does to a Slicer that started without them. See start_up.py."""
    with tempfile.TemporaryDirectory() as folder:
        report, files = Path(folder, "report.json"), [ROOT / name / f"{name}.py" for name in MODULES]
        run_in_slicer(Path(__file__).with_name("start_up.py"), report, *files, module_paths=[])
        return json.loads(report.read_text())
