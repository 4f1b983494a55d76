"""The paper's claim on real, unaligned scans: how often each start leaves the appearance models in the wrong place."""

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.segmentation.location import locate, match_parts
from appearance_models.segmentation.preparing import prepared
from appearance_models.segmentation.segmenting import fit_models
from benchmarks.finding import COHORTS
from benchmarks.measure import Row
from benchmarks.training import trained_model

FAILURE = 0.5  # A mean Dice of the fitted shapes under this.
STARTS = {
    "mean": lambda model, scan: match_parts(model, scan, "mean"),
    "best correlation": lambda model, scan: match_parts(model, scan, "correlation"),
    "parts and geometry": lambda model, scan: match_parts(model, scan, "parts"),
    "with further hypotheses": locate,
}


def run(data):
    for count in (3, None):
        everything = []
        for cohort in sorted(set(COHORTS) - {"hippocampus"}):  # Its crops are centred.
            model = trained_model(data, cohort, count)
            everything += (own := [failures(model, *case.load()) for case in read_cohort(data / cohort / "test")])
            yield Row(f"failed starts, `{cohort}` from {count or 'all'}", quality=summary(own))
        yield Row(f"failed starts, all cohorts from {count or 'all'}", quality=summary(everything))


def failures(model, scan, truth):
    pyramid = prepared(model, scan)
    return [overlap(model, pyramid, start(model, pyramid), truth) < FAILURE for start in STARTS.values()]


def overlap(model, pyramid, location, truth):
    if location.instance is None:
        return 0
    warps = fit_models(model, pyramid, location, model.modality).warps(model, "structures")
    pairs = zip(model.structures, warps, strict=True)
    return np.mean([each.overlap(warp, own) for each, warp in pairs if (own := truth.find(each.label.name))])


def summary(rows):
    return f"of {len(rows)}: " + ", ".join(
        f"{name} {count}" for name, count in zip(STARTS, np.sum(rows, axis=0), strict=True)
    )
