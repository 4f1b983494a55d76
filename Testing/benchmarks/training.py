"""Training with default settings, through the command line. The other benchmarks use the models that this keeps."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from appearance_models.cohort.finding import read_cohort
from appearance_models.formats.aam import MODEL_FORMAT
from benchmarks.measure import KEPT, Row

ROOT = Path(__file__).parents[2]
COHORTS = ("head-t1", "brain-manual", "hippocampus", "abdomen-mr", "mandible-ct", "heart-cine", "neck-ct")
CHOICES = 3


def run(data):
    for cohort in COHORTS:
        yield training_row(data, cohort)


def training_row(data, cohort):
    folder, output = data / cohort / "train", KEPT / f"{cohort}.aam"
    shutil.rmtree(output.with_name(f"{output.name}.checkpoints"), ignore_errors=True)
    seconds, peak = measured_command("train", folder, "-o", output)
    output.with_suffix(".seconds").write_text(str(seconds))
    quality = f"peak memory {peak / 1e9:.1f} GB in all processes; file {output.stat().st_size / 1e6:.0f} MB"
    return Row(f"`train` on `{cohort}`, {len(read_cohort(folder))} cases", seconds, quality=quality)


def model_file(data, cohort, count=None, choice=0):
    """Of `count` training cases, by default all."""
    is_all = count in (None, len(read_cohort(data / cohort / "train")))
    path = KEPT / (f"{cohort}.aam" if is_all else f"{cohort}.{count}.{choice}.aam")
    if not path.exists():
        seconds, _ = measured_command("train", some_cases(data, cohort, count, choice), "-o", path)
        path.with_suffix(".seconds").write_text(str(seconds))
    return path


def trained_model(data, cohort, count=None, choice=0):
    return MODEL_FORMAT.load(model_file(data, cohort, count, choice))


def training_seconds(data, cohort, count=None, choice=0):
    return float(model_file(data, cohort, count, choice).with_suffix(".seconds").read_text())


def some_cases(data, cohort, count, choice=0):
    """The training cohort, or a copy of `count` cases in a row, from the start of its first, second or last third."""
    source = data / cohort / "train"
    return copied(source, count, KEPT / f"{cohort}.{count}.{choice}", choice) if count else source


def copied(source, count, folder, choice=0):
    cases = read_cohort(source)
    cases = cases[choice * len(cases) // CHOICES :][:count]
    for path in (source / "dataset.json", *(path for case in cases for path in (case.image, case.segmentation))):
        (folder / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / path.relative_to(source))
    return folder


def measured_command(*argv):
    """Seconds, and the most bytes that the command and its workers held together."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "appearance_models", *map(str, argv), "--json"]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, cwd=ROOT / "AppearanceModels")
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        time.sleep(0.2)
    if process.returncode not in (0, 3):  # A batch with a case that is not found has still been run.
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak
