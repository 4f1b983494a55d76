"""From process start to exit: ``--help``, and ``segment`` of one 1 mm brain beside an affine registration of it."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import appearance_models
from appearance_models.cohort.finding import read_cohort
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.sitk_images import array_of
from appearance_models.io.reading import read_segmentation
from benchmarks.measure import Row, timed
from benchmarks.peers import simpleitk_registration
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
    yield from rows(model_file(data, "brain-manual"), data)


def rows(model, data):
    """`model` was trained on brain-manual/train. The peer's time leaves out its start and its reading."""
    atlas, case = (read_cohort(data / "brain-manual" / part)[0] for part in ("train", "test"))
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "brain.seg.nrrd"
        seconds, peak = measured(["segment", model, case.image, "-o", output, "--json"], 3)
        found = read_segmentation(output).label_map().array
    fixed, moving = (sitk.ReadImage(each.image, sitk.sitkFloat32) for each in (case, atlas))
    labels = sitk.ReadImage(atlas.segmentation)
    (_, carried), peer_seconds = timed(lambda: simpleitk_registration(fixed, moving, labels, deformable=False))
    truth = array_of(sitk.ReadImage(case.segmentation))
    ours, peer = (
        np.mean([dice(each == value, truth == value) for value in case.dataset.labels]) for each in (found, carried)
    )
    quality = f"Dice {ours:.3f} against {peer:.3f}; peak memory {peak / 1e9:.2f} GB"
    yield Row("`segment` of a 1 mm brain, process start to file", seconds, "SimpleITK affine", peer_seconds, quality)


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
