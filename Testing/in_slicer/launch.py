"""Starting the Slicer that APPEARANCE_MODELS_SLICER names, with this checkout's modules and default settings."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODULES = ("AppearanceModels", "MultimodalAppearance", "PartsGeometryInit")


def run_in_slicer(script, *arguments, module_paths=None):
    """Run a script to its end, on a virtual screen where there is no real one. Returns the finished process."""
    paths = module_paths or [ROOT / name for name in MODULES if (ROOT / name).is_dir()]
    command = [os.environ["APPEARANCE_MODELS_SLICER"], "--no-splash", "--disable-settings", "--ignore-slicerrc"]
    command += ["--additional-module-paths", *paths, "--python-script", script, *arguments]
    if sys.platform == "linux" and not os.environ.get("DISPLAY") and shutil.which("xvfb-run"):
        command = ["xvfb-run", "-a", "-s", "-screen 0 1920x1200x24", *command]
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
