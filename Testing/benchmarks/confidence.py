"""How well the confidence foretells the Dice of our own results, with good models, poor ones and another site."""

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.tuned import DOUBTFUL
from benchmarks.measure import Row
from benchmarks.outcomes import outcomes
from benchmarks.training import trained_model

COHORTS = ("hippocampus", "abdomen-mr", "head-t1", "mandible-ct", "prostate-mr", "heart-cine", "neck-ct")
# The cohort of the model, its number of cases (None for all), and the cohort of the scans.
STUDIES = [*((each, count, each) for each in COHORTS for count in (None, 3)), ("head-t1", None, "old-head-t1")]
MOST_CASES = 12


def run(data):
    everything = []
    for cohort, count, scans in STUDIES:
        model, cases = trained_model(data, cohort, count), read_cohort(data / scans / "test")[:MOST_CASES]
        found = [list(zip(each.confidences, each.dices, strict=True)) for each in outcomes(model, cases)]
        everything += (own := [pair for each in found for pair in each])
        quality = f"{summary(own)}; {found.count([])} of {len(cases)} scans not found"
        yield Row(f"confidence of `{cohort}`, {count or 'all'} cases, on `{scans}`", quality=quality)
    yield Row("confidence, all together", quality=summary(everything))


def summary(found):
    confidence, dice = np.reshape(found, (-1, 2)).T
    doubtful = confidence < DOUBTFUL
    return (
        f"Dice {dice.mean():.3f}, mean error {abs(confidence - dice).mean():.3f} ({len(dice)}); doubtful: "
        f"{doubtful[dice < 0.6].sum()} of {np.sum(dice < 0.6)} under 0.6, "
        f"{doubtful[dice > 0.8].sum()} of {np.sum(dice > 0.8)} over 0.8"
    )
