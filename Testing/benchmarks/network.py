"""Dice against training time, beside a U-Net from the same cases on the same cores. The U-Net's results are kept.

It writes the plot ``unet.svg`` beside the kept models.
"""

import json

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.inspection.edits import segment_dice
from appearance_models.reports.charts import draw_chart
from appearance_models.reports.curves import Curve, Plot
from appearance_models.reports.drawing import Drawing
from benchmarks.few_cases import COHORTS
from benchmarks.measure import KEPT, Row, timed
from benchmarks.outcomes import outcomes
from benchmarks.training import measured_command, some_cases, trained_model, training_seconds
from benchmarks.unet import RECIPES, Learner

COUNTS = {1: (0.9, 0.6, 0.0), 3: (0.0, 0.6, 0.5), None: (0.0, 0.3, 0.7)}  # And their colours.
BUDGETS = (1, 5)  # Times our training.
BRIEF = 0.2  # The effort of our other point.


def run(data):
    drawing = Drawing(1060, 660)
    for place, cohort in enumerate(COHORTS):
        curves, tests = [], read_cohort(data / cohort / "test")
        for count, colour in COUNTS.items():
            folder, seconds = some_cases(data, cohort, count), training_seconds(data, cohort, count)
            brief = measured_command("train", folder, "--effort", BRIEF, "-o", KEPT / "brief.aam")[0]
            models = MODEL_FORMAT.load(KEPT / "brief.aam"), trained_model(data, cohort, count)
            ours = [np.mean([each.mean_dice for each in outcomes(model, tests)]) for model in models]
            times, peer = np.transpose([peer_result(cohort, folder, tests, each, seconds) for each in BUDGETS])
            own, other = (f"{name}, {count or 'all'}" * (place == 1) for name in ("ours", "U-Net"))
            curves += [
                Curve(own, np.array([brief, seconds]), np.array(ours), colour, "bold"),
                Curve(other, times, peer, colour, "dashed"),
                Curve("", np.r_[brief, seconds, times], np.r_[ours, peer], colour, "marks"),
            ]
            quality = f"Dice {ours[1]:.3f} against {peer[1]:.3f}, and {peer[0]:.3f} after our time"
            yield Row(f"`{cohort}` from {count or 'all'}", seconds, "U-Net", times[1], quality)
        frame = (70 + 470 * (place % 2), 36 + 330 * (place // 2), 390, 240)
        draw_chart(drawing, Plot(cohort, "Training time (s)", "Mean Dice", tuple(curves)), frame, (946, 46))
    (KEPT / "unet.svg").write_text(drawing.svg(), "utf-8")


def peer_result(cohort, folder, tests, budget, seconds):
    """Seconds and mean Dice. Its loading and planning are not counted."""
    cases = read_cohort(folder)
    if not (kept := KEPT / f"unet.{cohort}.{len(cases)}.{budget}.json").exists():
        learner, dices = Learner(cases, RECIPES[cohort]), []
        network, taken = timed(lambda: learner.train(budget * seconds))
        for scan, truth in (case.load() for case in tests):
            found = learner.segment(network, scan, truth)
            pairs = [(found.find(each.label.name), each) for each in truth.segments]
            dices.append(np.mean([segment_dice(own, each) if own else 0 for own, each in pairs]))
        kept.write_text(json.dumps([taken, np.mean(dices)]))
    return json.loads(kept.read_text())
