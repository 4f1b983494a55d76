"""What the PartsGeometryInit panel's Segment and a dragged part cost, on real MRML and without rendering."""

import subprocess
import sys
from functools import partial

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.runtime import worker
from appearance_models.runtime.progress import finish
from appearance_models.scene.outputs import add_scan
from appearance_models.scene.segmenting.models import Models
from appearance_models.scene.segmenting.results import Results
from appearance_models.scene.segmenting.steps import Stepper
from appearance_models.segmentation.model import AppearanceModel
from appearance_models.segmentation.segmenting import segment
from benchmarks.measure import Row, timed
from benchmarks.training import trained_model
from scene.mrml import new_scene


def run(data):
    model = trained_model(data, "head-t1")
    results, scan = Results(Models(new_scene())), read_cohort(data / "head-t1" / "test")[0].load()[0]
    results.models.keep(model)
    results.scan = add_scan(results.scene, scan, "head")
    yield _dragging_row(Stepper(results))
    command, pipes = [sys.executable, *worker.ARGUMENTS], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=worker.WORKING_FOLDER, bufsize=0, **pipes) as process:
        click = partial(_segment, results, process, worker.Shelf((AppearanceModel,)))
        first, later = timed(click)[1], timed(click, 3)[1]
    yield Row(
        f"Segment in the panel, from the click to {len(model.labels)} segments with their table and 3D surfaces",
        later,
        "the segmenting alone, called from Python",
        timed(lambda: finish(segment(model, scan)), 3)[1],
        f"the first time, which starts the worker: {first:.2f} s",
    )


def _segment(results, process, shelf):
    job = worker.WorkerJob(results.segmenting(results.settings), shelf)
    process.stdin.write(job.greeting.encode())
    while not job.done and (output := process.stdout.readline()):
        job.progress(output)
    results.keep(job.result())
    results.show_in_3d()
    job.close()


def _dragging_row(stepper):
    stepper.keep_search(finish(stepper.finding()()))
    stepper.initialise()
    start = np.array(stepper.figure.points.GetNthControlPointPosition(0))
    times = [_move_time(stepper, start + step) for step in np.linspace(0.2, 20, 100)]
    vertices = stepper.figure.surface.GetMesh().GetNumberOfPoints()
    quality = f"median of {len(times)} moves; 95% within {np.percentile(times, 95) * 1000:.0f} ms"
    work = f"a dragged part of {len(stepper.places)}, with a surface of {vertices:,} vertices"
    return Row(work, float(np.median(times)), quality=quality)


def _move_time(stepper, place):
    return timed(lambda: (stepper.figure.points.SetNthControlPointPosition(0, place), stepper.update()))[1]
