"""Dice on each cohort's test cases, after each stage, and how well the confidence foretells it."""

import numpy as np
from scipy.stats import spearmanr

from appearance_models.cohort.finding import read_cohort
from appearance_models.imaging.metrics import agreement
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.segmenting import find, segment
from appearance_models.segmentation.settings import STAGES, SegmentSettings
from appearance_models.tuned import DOUBTFUL
from benchmarks.measure import Row, timed
from benchmarks.training import COHORTS, trained_model


def run(data):
    for cohort in COHORTS:
        model, times, confidences = trained_model(data, cohort), [], []
        measures = {stage: [] for stage in STAGES}
        for case in read_cohort(data / cohort / "test"):
            scan, truth = case.load()
            location = find(model, scan)
            for stage in STAGES[:-1]:
                measures[stage] += agreements(
                    finish(segment(model, scan, SegmentSettings(stage=stage), location)), truth
                )
            result, seconds = timed(lambda model=model, scan=scan: finish(segment(model, scan)))
            measures["labels"] += agreements(result, truth)
            times.append(seconds)
            confidences += result.confidences
        dice, mean, far = np.transpose(
            [(each.dice, each.mean_distance, each.distance_95) for each in measures["labels"]]
        )
        stages = ", ".join(f"{stage} {np.mean([each.dice for each in measures[stage]]):.3f}" for stage in STAGES[:-1])
        quality = (
            f"Dice {dice.mean():.4f} ({stages}); surface distance {np.nanmean(mean):.2f} mm, 95th percentile "
            f"{np.nanmean(far):.2f} mm; {np.mean(dice < 0.7):.1%} under 0.7, lowest {dice.min():.2f}; "
            f"{np.sum(np.array(confidences) < DOUBTFUL)} of {len(dice)} doubtful, "
            f"{np.sum((dice < 0.7) & (np.array(confidences) >= DOUBTFUL))} under 0.7 and not doubtful; "
            f"Spearman of confidence with Dice {spearmanr(confidences, dice).statistic:.2f}"
        )
        yield Row(f"segment a loaded scan, `{cohort}`, {len(times)} cases", float(np.median(times)), quality=quality)


def agreements(result, truth):
    return [agreement(found, truth.find(found.label.name), truth.grid) for found in result.segmentation.segments]
