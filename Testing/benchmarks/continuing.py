"""``train --from`` with one case at a time, against training afresh."""

import shutil

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.formats.aam import MODEL_FORMAT
from benchmarks.measure import KEPT, Row
from benchmarks.outcomes import outcomes
from benchmarks.training import measured_command, model_file, some_cases, trained_model

# The cohort, the cases of the first model, and those of the last.
STUDIES = (
    ("hippocampus", 1, 12),
    ("abdomen-mr", 1, 10),
    ("head-t1", 3, 8),
    ("hippocampus", 12, 22),
    ("head-t1", 39, 40),
    ("hippocampus", 163, 164),
)


def run(data):
    for cohort, first, last in STUDIES:
        path, cases = KEPT / "continued.aam", read_cohort(data / cohort / "test")
        shutil.copyfile(model_file(data, cohort, first), path)
        times = [
            measured_command("train", some_cases(data, cohort, count), "--from", path, "-o", path)[0]
            for count in range(first + 1, last + 1)
        ]
        models = MODEL_FORMAT.load(path), trained_model(data, cohort, last)
        continued, afresh = (np.mean([each.mean_dice for each in outcomes(model, cases)]) for model in models)
        quality = f"Dice {continued:.4f}, and afresh {afresh:.4f}"
        yield Row(f"`{cohort}` from {first} to {last} cases, the longest step", max(times), quality=quality)
