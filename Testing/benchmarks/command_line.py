"""From process start to exit: ``--help``, and each command on a small scan and on large ones."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import appearance_models
from appearance_models.cohort.finding import read_cohort
from benchmarks.measure import Row
from benchmarks.training import model_file

# A small process starts the command, because a child's peak memory counts its parent's.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, "-m", "appearance_models", *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(data):
    for argv in (["--help"], ["segment", "--help"]):
        yield Row(f"`{' '.join(argv)}`", measured(argv, 5)[0])
    for cohort in ("hippocampus", "abdomen-mr", "brain-manual"):
        model, case = model_file(data, cohort), read_cohort(data / cohort / "test")[0]
        with tempfile.TemporaryDirectory() as folder:
            for command, *rest in (
                ("segment", "-o", f"{folder}/result.seg.nrrd"),
                ("inspect", case.segmentation, "-o", f"{folder}/report"),
                ("refine", case.segmentation, "-o", f"{folder}/refined.seg.nrrd"),
            ):
                seconds, peak = measured([command, model, case.image, *rest, "--json"], 3)
                yield Row(f"`{command}` of one `{cohort}` scan", seconds, quality=f"peak memory {peak / 1e9:.2f} GB")


def measured(argv, repeats):
    """Median seconds and peak bytes, after a first run that compiles the bytecode as an installation would."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        place = Path(appearance_models.__file__).parents[1]
        _, *outputs = (
            subprocess.check_output([sys.executable, "-c", LAUNCHER, *argv], cwd=place, env=environment).split()
            for _ in range(repeats + 1)
        )
    unit = 1 if sys.platform == "darwin" else 1024
    return statistics.median(float(seconds) for seconds, _ in outputs), unit * max(int(peak) for _, peak in outputs)
