"""Segmenting through the Python API beside release 0.1.0, each with its own models. Run ``training`` first."""

import json
import subprocess
import sys

import numpy as np

from benchmarks.measure import KEPT, Row
from benchmarks.training import COHORTS, ROOT, released

SCRIPT = """
import json, pathlib, sys, time
import numpy as np, SimpleITK as sitk, appearance_models as am
model, rows = am.load_model(sys.argv[1]), []
for path in sorted(pathlib.Path(sys.argv[2], "images").iterdir()):
    scan, truth = sitk.ReadImage(path), sitk.GetArrayFromImage(sitk.ReadImage(path.parents[1] / "labels" / path.name))
    start = time.perf_counter()
    try:
        found = sitk.GetArrayFromImage(am.segment(model, scan).labels)
    except am.NotFoundError:
        found = 0 * truth
    seconds, pairs = time.perf_counter() - start, [(found == n, truth == n) for n in np.unique(truth)[1:]]
    rows.append([seconds, np.mean([2 * np.sum(a & b) / (a.sum() + b.sum()) for a, b in pairs])])
print(json.dumps(rows))
"""


def run(data):
    for cohort in COHORTS:
        now = measured(ROOT / "AppearanceModels", KEPT / f"{cohort}.aam", data / cohort / "test")
        before = measured(released(), KEPT / f"{cohort}.released.aam", data / cohort / "test")
        quality = f"Dice {now[:, 1].mean():.4f} against {before[:, 1].mean():.4f}"
        yield Row(f"`am.segment` on `{cohort}`", np.median(now[:, 0]), "0.1.0", np.median(before[:, 0]), quality)


def measured(package, model, cases):
    """Each case's seconds and mean Dice."""
    return np.array(json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT, model, cases], cwd=package)))
