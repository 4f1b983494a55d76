"""Whether an audit of 16 test cases, with no model, ranks the four spoilt ones first."""

import csv
import tempfile
from pathlib import Path

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.io.writing import write_segmentation
from benchmarks.gross_errors import spoilt
from benchmarks.measure import Row
from benchmarks.training import copied, measured_command

STUDIES = {
    "hippocampus": ("part missing", "shifted", "part extra", "wrong organ"),
    "head-t1": ("swapped", "part missing", "shifted", "part extra"),
}
CASES = 16


def run(data):
    for cohort, kinds in STUDIES.items():
        rng = np.random.default_rng(0)
        errors = dict(zip(rng.permutation(CASES), kinds, strict=False))
        with tempfile.TemporaryDirectory() as name:
            cases = read_cohort(folder := copied(data / cohort / "test", CASES, Path(name) / "cohort"))
            for index, kind in errors.items():
                _spoil(cases[index], kind, rng)
            seconds = measured_command("audit", folder, "-o", Path(name) / "out")[0]
            training = measured_command("train", folder, "-o", Path(name) / "model.aam")[0]
            rows = list(csv.DictReader((Path(name) / "out" / "ranking.csv").read_text("utf-8-sig").splitlines()))
        ranks, wrong = {row["case"]: n for n, row in enumerate(rows, 1)}, [cases[n].name for n in errors]
        alarms = sum(bool(row["doubtful"] or not row["score"]) for row in rows if row["case"] not in wrong)
        quality = ", ".join(f"{kind} at rank {ranks[cases[n].name]}" for n, kind in errors.items())
        yield Row(
            f"`audit` of `{cohort}`",
            seconds,
            "one training",
            training,
            f"{quality}; {alarms} others doubtful or not found",
        )


def _spoil(case, kind, rng):
    truth, drawn = case.load()[1], None
    while drawn is None:
        drawn = spoilt(truth, rng.integers(len(truth.segments)), kind, rng)
    case.segmentation.unlink()  # A label map cannot hold an overlap.
    write_segmentation(drawn, case.segmentation.with_name(f"{case.name}.seg.nrrd"))
