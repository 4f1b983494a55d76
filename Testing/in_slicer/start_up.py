"""Runs inside Slicer: ``start_up.py REPORT.json MODULE.py ...`` loads modules as a start does, and reports the cost."""

import json
import sys
import time
from pathlib import Path

import qt
import slicer


def main(report, *files):
    modules = sys.modules  # Loading a module makes Slicer delete the name `sys` here.
    factory, start = slicer.app.moduleManager().factoryManager(), time.perf_counter()
    for file in files:
        factory.registerModule(qt.QFileInfo(file))
    loaded = factory.loadModules([Path(file).stem for file in files])
    seconds = time.perf_counter() - start
    imported = [name for name in modules if name.startswith(("appearance_models", "AppearanceModelsLib"))]
    Path(report).write_text(json.dumps({"seconds": seconds, "loaded": loaded, "imported": imported}))


try:
    main(*sys.argv[1:])
finally:
    slicer.util.exit()
