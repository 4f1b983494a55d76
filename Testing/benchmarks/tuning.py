"""``tune`` on ten livers, from the command's start to its files."""

import subprocess
import sys
import tempfile
from pathlib import Path

from appearance_models.cohort.finding import read_cohort
from appearance_models.formats.mpam import PRIOR_FORMAT
from appearance_models.inspection.prior import build_prior
from appearance_models.runtime.progress import finish
from benchmarks.measure import KEPT, Row, timed


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "appearance_models", "tune", liver_file(data), "-o", folder]
        seconds = timed(lambda: subprocess.run(command, check=True, capture_output=True))[1]
        found = PRIOR_FORMAT.load(Path(folder, "tuned.mpam")).tuning
    quality = f"{found.start_error:.2f} mm to {found.error:.2f} mm at J = {found.j:g} and beta = {found.beta:g}"
    yield Row("`tune` on 10 livers, with its export", seconds, quality=quality)


def liver_file(data):
    if not (path := KEPT / "liver.mpam").exists():
        PRIOR_FORMAT.save(finish(build_prior(read_cohort(data / "abdomen-mr" / "train"), ["liver"])), path)
    return path
