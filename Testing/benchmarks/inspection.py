"""Finding and repairing planted errors in unseen scans, and what the prior's modes add."""

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.inspection.prior import build_prior
from appearance_models.runtime.executors import local_executor
from appearance_models.runtime.progress import finish
from benchmarks.inspection_ablation import ablation_rows
from benchmarks.inspection_measures import Errors, detection, planted, ranking, repair
from benchmarks.measure import Row, timed
from inspection.single import inspect

# The structure, its cohort and labels, the planted errors, and how many draws each test case gets.
STUDIES = {
    "liver": ("abdomen-mr", ["liver"], Errors((5, 15), (20, 35)), 10),
    "hippocampus": ("hippocampus", [], Errors((2, 5), (5, 9)), 2),
}
MOST_SUBJECTS, MOST_CASES = 40, 20
GRADES = (0, 1, 3, 6, 12)  # Errors in one segment.


def run(data):
    for name in STUDIES:
        yield from rows(name, *prior_and_cases(data, name))


def prior_and_cases(data, name):
    """A default prior from the training cases, and the test scans with their true segments."""
    cohort, labels, *_ = STUDIES[name]
    with local_executor() as executor:
        prior = finish(build_prior(read_cohort(data / cohort / "train")[:MOST_SUBJECTS], labels, executor=executor))
    loaded = [case.load() for case in read_cohort(data / cohort / "test")[:MOST_CASES]]
    return prior, [(scan, segmentation.union(labels)) for scan, segmentation in loaded]


def rows(name, prior, cases):
    *_, errors, draws = STUDIES[name]
    rng = np.random.default_rng(0)
    singles = [planted(*case, errors, 1, rng) for case in cases for _ in range(draws)]
    graded = {
        count: [
            planted(*case, errors, count, rng) for case in cases[:8] for _ in range(max(draws // 4, 1) if count else 1)
        ]
        for count in GRADES
    }
    seconds = timed(lambda: inspect(prior, singles[0].scan, singles[0].segment), 3)[1]
    yield Row(
        f"inspect a loaded {name}", seconds, quality=describe(detection(prior, singles, errors.depths[0]), singles)
    )
    everything = [trial for trials in graded.values() for trial in trials]
    quality = f"Spearman {ranking(prior, everything):.3f} over {len(everything)} segments with 0 to {GRADES[-1]} errors"
    yield Row(f"{name}: score against Dice", quality=quality)
    for count in (0, 3, 12):
        result, seconds = timed(lambda count=count: repair(prior, graded[count]))
        yield Row(
            f"refine a {name} with {count} planted errors",
            seconds / len(graded[count]),
            quality=describe_repair(result),
        )
    yield from ablation_rows(name, prior, singles[::2], errors.depths[0])


def describe(found, trials):
    return (
        f"AUC {found['auc']:.3f} ({found['auc_all']:.3f} with the rims as right), "
        f"in the top three {found['top_three']:.0%}, "
        f"calibration error {found['calibration']:.3f}, over {len(trials)} segments"
    )


def describe_repair(result):
    return (
        f"mean distance {result['distance_before']:.2f} to {result['distance_after']:.2f} mm, "
        f"Dice {result['dice_before']:.3f} to {result['dice_after']:.3f} (least {result['least_dice_after']:.3f})"
    )
