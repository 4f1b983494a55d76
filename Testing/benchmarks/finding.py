"""Whether "not found" means that the structures are not there, for models of three cases and of all."""

from collections import Counter

from appearance_models.cohort.case import LoadedCase
from appearance_models.cohort.finding import read_cohort
from benchmarks.measure import Row
from benchmarks.negatives import OTHER_CONTRAST, beside, other_regions, synthetic
from benchmarks.outcomes import outcomes
from benchmarks.training import trained_model

COHORTS = (
    "hippocampus",
    "head-t1",
    "brain-manual",
    "abdomen-mr",
    "heart-cine",
    "heart-lge",
    "prostate-mr",
    "neck-ct",
    "mandible-ct",
)
MOST = 2  # Cases that each kind of negative is made from.


def run(data):
    totals = Counter()
    for cohort in COHORTS:
        kinds = scans_by_kind(data, cohort)
        cases = [case for own in kinds.values() for case in own]
        for count in (3, None):
            results, counts = iter(outcomes(trained_model(data, cohort, count), cases)), Counter()
            for kind, own in kinds.items():
                counts.update((kind, verdict(next(results), kind == "true")) for _ in own)
            totals += counts
            yield Row(f"finding `{cohort}` from {count or 'all'}", quality=summary(counts))
    yield Row("finding, all together", quality=summary(totals))


def scans_by_kind(data, cohort):
    def first(name):
        return read_cohort(next(each for each in (data / name / "test", data / name / "train") if each.exists()))[:MOST]

    def unlabelled(scans):
        return [LoadedCase("", scan, None) for scan in scans]

    own = [case.load() for case in first(cohort)]
    others = [first(name)[0].load()[0] for name in other_regions(cohort)]
    return {
        "true": read_cohort(data / cohort / "test"),
        "gross": unlabelled(others + synthetic(own[0][0].grid)),
        "beside": unlabelled(crop for pair in own for crop in beside(*pair)),
        "other contrast": first(OTHER_CONTRAST[cohort]) if cohort in OTHER_CONTRAST else [],
    }


def verdict(outcome, is_true):
    if not outcome.found:
        return "not found"
    if is_true:
        return "found" if outcome.mean_dice > 0.4 else "found elsewhere"
    return "wholly doubtful" if outcome.wholly_doubtful else "passed"


def summary(counts):
    return "; ".join(f"{kind}, {said}: {count}" for (kind, said), count in sorted(counts.items()))
