import csv
from dataclasses import replace
from unittest import mock

import numpy as np

from appearance_models.samples.files import write_cohort
from appearance_models.segmentation.settings import TrainingSettings
from benchmarks.gross_errors import spoilt


def test_the_spoilt_case_comes_first_and_an_unreadable_one_stops_no_other(command, small_cases, tmp_path):
    cases, truth = list(small_cases), small_cases[2].segmentation
    kidney = truth.segments.index(truth.find("left kidney"))
    cases[2] = replace(cases[2], segmentation=spoilt(truth, kidney, "swapped", np.random.default_rng(0)))
    write_cohort(cases, tmp_path / "cohort")
    (tmp_path / "cohort" / "labels" / f"{cases[5].name}.nrrd").write_bytes(b"broken")
    with mock.patch("appearance_models.inspection.audit._BRIEF", TrainingSettings(control_points=100, effort=0.01)):
        command("audit", tmp_path / "cohort", "-o", tmp_path / "out", "--workers", 1)
    rows = list(csv.DictReader((tmp_path / "out" / "ranking.csv").read_text("utf-8-sig").splitlines()))
    assert [row["case"] for row in rows[:2]] == [cases[5].name, cases[2].name]
    assert rows[1]["doubtful"].count("kidney") == 2 and "sides swapped" in rows[1]["worst"]
    assert [row["doubtful"] for row in rows[2:]] == [""] * 4


def test_too_few_cases_are_refused(command, small_cases, tmp_path):
    write_cohort(small_cases[:3], tmp_path / "cohort")
    outcome = command("audit", tmp_path / "cohort", "-o", tmp_path / "out", "--workers", 1)
    assert outcome.status and "An audit needs 4 cases" in outcome.err
