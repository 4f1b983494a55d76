"""Retakes the manual's screenshots, on the synthetic samples, in the Slicer that APPEARANCE_MODELS_SLICER names.

    python Testing/in_slicer/screenshots.py [NAME ...]

runs the class ``Pictures`` of each ``NAME_pictures.py`` here, by default all.
"""

import json
import sys
import tempfile
from pathlib import Path

from launch import run_in_slicer

HERE = Path(__file__).parent


def main(names):
    modules = [f"{name}_pictures" for name in names] or [path.stem for path in sorted(HERE.glob("*_pictures.py"))]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        process = run_in_slicer(HERE / "runner.py", report, *(f"{module}.Pictures" for module in modules))
        failures = json.loads(report.read_text(encoding="utf-8")).values() if report.exists() else [process.stdout]
    return "\n".join(failures).strip() or process.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
