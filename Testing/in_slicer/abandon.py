"""Runs inside Slicer: ``abandon.py quit|crash FILE`` starts endless work, notes its processes, and leaves it."""

import os
import sys
import time
from pathlib import Path

import slicer

testing = str(Path(__file__).parents[1])
sys.path.insert(0, testing)
os.environ["PYTHONPATH"] += os.pathsep + testing


def main(way, note):
    from runtime.tasks import endless_pair

    section = slicer.util.getModuleWidget("MultimodalAppearance").panel.build
    section.run(endless_pair, print)
    while section.busy and not section.feedback.message[0].isdigit():
        slicer.app.processEvents()
        time.sleep(0.02)
    Path(note).write_text(f"{section.process.worker.process.processId()} {section.feedback.message.rstrip('…')}")
    if way == "crash":
        os._exit(1)


try:
    main(*sys.argv[1:])
finally:
    slicer.util.exit()
