"""Our share of Slicer's start-up. It needs APPEARANCE_MODELS_SLICER, and gives no row without it."""

import os

from benchmarks.measure import Row
from in_slicer.launch import measured_start


def run(data):
    if os.environ.get("APPEARANCE_MODELS_SLICER"):
        yield Row("loading the three modules as Slicer starts", measured_start()["seconds"])
