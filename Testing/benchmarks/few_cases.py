"""Models of one and of three cases, each for three choices of them, and of all cases where finding is hard."""

import numpy as np

from appearance_models.cohort.finding import read_cohort
from benchmarks.measure import Row
from benchmarks.outcomes import outcomes
from benchmarks.training import CHOICES, trained_model, training_seconds

COHORTS = ("hippocampus", "head-t1", "abdomen-mr", "heart-cine")
HARD = ("prostate-mr", "heart-lge")


def run(data):
    for cohort in COHORTS:
        for count in (1, 3):
            yield row(data, cohort, count, range(CHOICES))
    for cohort in HARD:
        yield row(data, cohort, None, [0])


def row(data, cohort, count, choices):
    """A scan that is not found counts as 0."""
    cases = read_cohort(data / cohort / "test")
    results = [outcomes(trained_model(data, cohort, count, choice), cases) for choice in choices]
    means = [np.mean([each.mean_dice for each in own]) for own in results]
    lost = sum(not each.found for own in results for each in own)
    quality = f"Dice {np.mean(means):.3f}, of {np.round(means, 3)}; {lost} of {len(cases) * len(means)} not found"
    seconds = max(training_seconds(data, cohort, count, choice) for choice in choices)
    return Row(f"`{cohort}` from {count or 'all'}, with the longest training", seconds, quality=quality)
