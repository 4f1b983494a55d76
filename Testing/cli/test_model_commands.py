import csv
import json
import shutil

import numpy as np
import pytest

from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.imaging.volume import Volume
from appearance_models.io.writing import write_volume
from appearance_models.samples.files import write_cohort
from appearance_models.samples.torso import sample_case


def test_train_writes_a_model_that_cross_validates(command, tmp_path):
    write_cohort([sample_case(index, spacing=7.0) for index in range(6)], tmp_path / "cohort")
    model = tmp_path / "out" / "kidney.aam"
    brief = ["--control-points", 80, "--effort", 0.01, "--workers", 1, "--json"]
    outcome = command("train", tmp_path / "cohort", "--labels", "left kidney", "-o", model, *brief)
    assert (outcome.data["cases"], outcome.data["structures"]) == (6, ["left kidney"])
    assert list(model.parent.iterdir()) == [model]
    assert MODEL_FORMAT.load(model).settings.control_points == 80

    outcome = command("evaluate", model, tmp_path / "cohort", "-o", tmp_path / "dice.csv", "--folds", 2, *brief[4:])
    assert outcome.data["mean_dice"] > 0.8
    assert len((tmp_path / "dice.csv").read_text(encoding="utf-8-sig").splitlines()) == 7


def test_locate_writes_the_parts_inside_the_scan(command, small_model_file, unseen_cohort, unseen_case, tmp_path):
    output = tmp_path / "parts.mrk.json"
    outcome = command("locate", small_model_file, next((unseen_cohort / "images").iterdir()), "-o", output, "--json")
    points = [each["position"] for each in json.loads(output.read_text())["markups"][0]["controlPoints"]]
    np.testing.assert_allclose(points, [part["position"] for part in outcome.data["parts"]])
    assert len(points) > 10
    assert unseen_case.scan.grid.contains(np.array(points)).all()


def test_locate_writes_nothing_for_noise(command, small_model_file, unseen_case, tmp_path):
    grid = unseen_case.scan.grid
    write_volume(Volume(np.random.default_rng(0).normal(size=grid.shape), grid), tmp_path / "noise.nrrd")
    outcome = command("locate", small_model_file, tmp_path / "noise.nrrd", "-o", tmp_path / "parts.mrk.json")
    assert outcome.status == 3
    assert not (tmp_path / "parts.mrk.json").exists()


def test_evaluate_gives_the_papers_tables(command, small_model_file, unseen_cohort, tmp_path):
    arguments = [
        "evaluate",
        small_model_file,
        unseen_cohort,
        "-o",
        tmp_path / "dice.csv",
        "--all-starts",
        "--workers",
        1,
    ]
    starts = command(*arguments, "--json").data["starts"]
    with (tmp_path / "dice.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 9
    chosen = [row for row in rows if row["start"] == "parts"]
    assert starts["parts"]["dice"]["mean"] == pytest.approx(np.mean([float(row["dice"]) for row in chosen]), abs=1e-3)
    assert all(0 <= float(row["mean_distance_mm"]) < 1 for row in chosen)
    assert list(starts["parts"]["structures"]) == ["liver", "kidney"]
    assert starts["parts"]["part_rank"]["mean"] < 1.2
    assert starts["parts"]["part_error_mm"]["mean"] < 12
    assert starts["mean"]["part_rank"] is None
    assert "under 0.7" in command(*arguments).out


def test_evaluate_refuses_a_cohort_of_other_structures(command, small_model_file, unseen_cohort, tmp_path):
    cohort = shutil.copytree(unseen_cohort, tmp_path / "cohort")
    (cohort / "dataset.json").write_text(json.dumps({"labels": {"heart": 1, "lung": 2, "rib": 3}}))
    outcome = command("evaluate", small_model_file, cohort, "-o", tmp_path / "dice.csv", "--workers", 1)
    assert outcome.status == 2
    assert "none of the model's structures" in outcome.err


def test_evaluate_names_a_structure_that_it_cannot_score(command, small_model_file, unseen_cohort, tmp_path):
    cohort = shutil.copytree(unseen_cohort, tmp_path / "cohort")
    (cohort / "dataset.json").write_text(json.dumps({"labels": {"hepar": 1, "right kidney": 2, "left kidney": 3}}))
    outcome = command("evaluate", small_model_file, cohort, "-o", tmp_path / "dice.csv", "--workers", 1, "--json")
    assert outcome.data["unscored"] == {"liver": ["synthetic-20"]} and "'liver' is not" in outcome.data["warnings"][0]
