"""Scores, false alarms and repairs on the test cases, with a model and with a prior alone. No case is tuned on."""

from functools import cache, partial

import numpy as np
from scipy.spatial import KDTree

from appearance_models.cohort.finding import read_cohort
from appearance_models.formats.mpam import PRIOR_FORMAT
from appearance_models.imaging.segmentation import Segmentation
from appearance_models.inspection.inspecting import assess
from appearance_models.inspection.maps import Inspection
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.segmenting import segment
from benchmarks.inspection import STUDIES
from benchmarks.inspection_measures import planted
from benchmarks.measure import Row, timed
from benchmarks.other_segmenters import brief_unet, region_growing, single_atlas
from benchmarks.training import KEPT, measured_command, some_cases, trained_model
from benchmarks.verdict_measures import by_source, summary, trials, unguided

# How many test cases each cohort gives, and the structure of its prior.
COHORTS = {
    "abdomen-mr": (4, "liver"),
    "hippocampus": (12, "anterior"),
    "head-t1": (5, "left putamen"),
    "heart-cine": (8, "left ventricle"),
    "mandible-ct": (6, "mandible"),
    "neck-ct": (6, "left parotid"),
}
MOST_SUBJECTS = 12


def run(data):
    for judge, load in (("a model", trained_model), ("a prior", trained_prior)):
        everything = []
        for cohort in COHORTS:
            found = list(cohort_trials(load(data, cohort), data, cohort))
            everything += found
            yield Row(f"verdicts of {judge}, `{cohort}`", quality=summary(found))
        yield Row(f"verdicts of {judge}, all cohorts", quality=summary(everything))
        yield from (Row(f"{judge}: {source}", quality=text) for source, text in by_source(everything))
    yield from (top_three_row(data, *STUDIES[name][::2]) for name in STUDIES)
    yield from map(partial(time_row, data), ("abdomen-mr", "head-t1"))


def trained_prior(data, cohort):
    if not (path := KEPT / f"{cohort}.mpam").exists():
        measured_command(
            "build-prior", some_cases(data, cohort, MOST_SUBJECTS), "--label", COHORTS[cohort][1], "-o", path
        )
    return PRIOR_FORMAT.load(path)


def cohort_trials(model, data, cohort):
    for index, case in enumerate(read_cohort(data / cohort / "test")[: COHORTS[cohort][0]]):
        yield from trials(model, case, segmented(data, cohort, index), np.random.default_rng(index))


@cache
def segmented(data, cohort, index):
    """A test case by each of the other segmenters."""
    loaded, atlases = read_cohort(data / cohort / "test")[index].load(), read_cohort(data / cohort / "train")
    return {
        "one atlas": single_atlas(*loaded, atlases[index % len(atlases)]),
        "U-Net": _unet(data, cohort)(*loaded),
        "region growing": region_growing(*loaded, np.random.default_rng(index)),
    }


@cache
def _unet(data, cohort):
    return brief_unet(read_cohort(data / cohort / "train")[:MOST_SUBJECTS])


def top_three_row(data, cohort, errors):
    """One small leak or dent, as the subject ``inspection`` plants them, judged by the model and by the prior."""
    judges, rng, name = (
        (trained_model(data, cohort), trained_prior(data, cohort)),
        np.random.default_rng(0),
        COHORTS[cohort][1],
    )
    cases, hits = read_cohort(data / cohort / "test")[:20], []
    for scan, truth in (case.load() for case in cases):
        like = unguided(judges[0], scan, truth)
        for trial in (planted(scan, truth.find(name), errors, 1, rng) for _ in range(40 // len(cases))):
            wrong = KDTree(scan.grid.to_world(np.argwhere(trial.segment.on(scan.grid) ^ trial.truth.on(scan.grid))))
            drawn = Segmentation((trial.segment,), scan.grid)
            listed = (assess(judge, scan, drawn, [name], like=like).findings[:3] for judge in judges)
            hits.append(
                [any(wrong.query(row[1].position)[0] <= scan.grid.spacing.max() for row in each) for each in listed]
            )
    with_model, with_prior = np.mean(hits, axis=0)
    return Row(f"a leak or dent in the top three, {name}", quality=f"model {with_model:.0%}, prior {with_prior:.0%}")


def time_row(data, cohort):
    model, ours, segmenting = trained_model(data, cohort), [], []
    for scan, truth in (case.load() for case in read_cohort(data / cohort / "test")[:4]):
        segmenting.append(timed(lambda scan=scan: finish(segment(model, scan)))[1])
        ours.append(timed(lambda scan=scan, truth=truth: Inspection.of(assess(model, scan, truth)))[1])
    return Row(f"inspect {len(model.labels)} structures, `{cohort}`", np.mean(ours), "segmenting", np.mean(segmenting))
