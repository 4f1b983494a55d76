"""Training with default settings, through the command line. The other benchmarks use the models that this keeps."""

import io
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil

from appearance_models.cohort.finding import read_cohort
from appearance_models.formats.aam import MODEL_FORMAT
from benchmarks.measure import KEPT, Row

ROOT = Path(__file__).parents[2]
COHORTS = ("head-t1", "brain-manual", "hippocampus", "abdomen-mr", "mandible-ct", "heart-cine", "neck-ct")
CHOICES = 3
RELEASE = "4e93840"


def run(data):
    """Beside the first release, which is taken from the project's history."""
    for cohort in COHORTS:
        folder, paths = data / cohort / "train", (KEPT / f"{cohort}.aam", KEPT / f"{cohort}.released.aam")
        for path in paths:
            shutil.rmtree(path.with_name(f"{path.name}.checkpoints"), ignore_errors=True)
        seconds, peak = measured_command("train", folder, "-o", paths[0])
        paths[0].with_suffix(".seconds").write_text(str(seconds))
        before, its_peak = measured_command("train", folder, "-o", paths[1], package=released())
        sizes = " against ".join(f"{path.stat().st_size / 1e6:.1f}" for path in paths)
        quality = f"peak memory in all processes {peak / 1e9:.2f} against {its_peak / 1e9:.2f} GB; file {sizes} MB"
        yield Row(f"`train` on `{cohort}`, {len(read_cohort(folder))} cases", seconds, "0.1.0", before, quality)


def released():
    """The folder that holds the package of release 0.1.0."""
    if not (folder := KEPT / "released").exists():
        archive = subprocess.check_output(["git", "archive", "--format=zip", RELEASE, "AppearanceModels"], cwd=ROOT)
        zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
    return folder / "AppearanceModels"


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


def measured_command(*argv, package=ROOT / "AppearanceModels"):
    """Seconds, and the most bytes that the command and its workers held together, with their libraries once."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "appearance_models", *map(str, argv), "--json"]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, cwd=package)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            own, *workers = (each.memory_info() for each in (process, *process.children(recursive=True)))
            peak = max(peak, own.rss + sum(each.rss - getattr(each, "shared", 0) for each in workers))
        time.sleep(0.2)
    if process.returncode not in (0, 3):  # A batch with a case that is not found has still been run.
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak
