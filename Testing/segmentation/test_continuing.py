from dataclasses import replace

import numpy as np
import pytest

import appearance_models as am
from appearance_models.cohort.case import LoadedCase
from appearance_models.imaging.affine import compose
from appearance_models.inspection.edits import segment_dice
from appearance_models.runtime.progress import finish
from appearance_models.samples.files import write_cohort
from appearance_models.samples.torso import sample_case
from appearance_models.segmentation.segmenting import segment
from appearance_models.segmentation.training import train
from stored_models.make import FOLDER

BRIEF = am.TrainingSettings(control_points=80, effort=0.1)


@pytest.fixture(scope="module")
def cases():
    return [LoadedCase(f"case {index}", *sample_case(index, spacing=7.0).load()) for index in range(8)]


@pytest.fixture(scope="module")
def first(cases):
    return finish(train(cases[:3], ["left kidney", "liver"], BRIEF))


def mean_dice(model, cases):
    found = [(each, case) for case in cases for each in finish(segment(model, case.scan)).segmentation.segments]
    return np.mean([segment_dice(each, case.segmentation.find(each.label.name)) for each, case in found])


def work_of(steps):
    """The model, and how many items each stage had."""
    totals = {}
    return finish(steps, lambda progress: totals.update({progress.stage: progress.total})), totals


def test_cases_added_one_by_one_teach_as_much_as_all_at_once(first, cases):
    model = first
    for count in (4, 5, 6):
        model, totals = work_of(train(cases[:count], earlier=model))
        assert totals["Registering the rest"] == totals["Ranking detectors"] == 1
    afresh = finish(train(cases[:6], model.labels, BRIEF))
    assert (model.report.case_count, model.settings, model.labels) == (6, BRIEF, first.labels)
    assert mean_dice(model, cases[6:]) > mean_dice(afresh, cases[6:]) - 0.005
    for one, other in zip(model.structures, afresh.structures, strict=True):
        assert one.volume == pytest.approx(other.volume, rel=0.04)


def test_a_corrected_case_is_learnt_anew(cases):
    off = cases[3].segmentation.moved(compose(np.eye(3), np.array([21.0, 0, 0])))
    misled = finish(train([*cases[:3], replace(cases[3], segmentation=off)], ["left kidney"], BRIEF))
    model, totals = work_of(train(cases[:4], earlier=misled))
    assert totals["Registering the rest"] == 1 and not model.report.warnings
    assert mean_dice(model, cases[6:]) > mean_dice(finish(train(cases[:4], ["left kidney"], BRIEF)), cases[6:]) - 0.01


def test_renamed_and_restored_cases_need_no_work(first, cases):
    flip = (slice(None, None, -1), slice(None), slice(None))
    same = [replace(case, name=f"renamed {9 - n}", scan=case.scan.cropped(flip)) for n, case in enumerate(cases[:3])]
    model, totals = work_of(train(same, earlier=first))
    assert model.classifier is first.classifier and list(totals) == ["Checking the cohort", "Reading the cases"]


@pytest.mark.parametrize(
    ("chosen", "labels", "effort", "cause"),
    [
        (slice(1, 4), (), 0.1, "1 scan that the cohort no longer has"),
        (slice(4), ["liver"], 0.1, "other structures"),
        (slice(4), (), 0.01, "other settings"),
    ],
)
def test_a_model_that_cannot_go_on_is_trained_afresh_and_says_why(first, cases, chosen, labels, effort, cause):
    model = finish(train(cases[chosen], labels, replace(BRIEF, effort=effort), earlier=first))
    afresh = finish(train(cases[chosen], labels or first.labels, replace(BRIEF, effort=effort)))
    assert cause in model.report.warnings[0]
    np.testing.assert_array_equal(model.classifier.networks[1].weights[0], afresh.classifier.networks[1].weights[0])


def test_the_command_goes_on_from_a_file_even_into_the_same_file(first, cases, command, tmp_path):
    am.save(first, path := tmp_path / "model.aam")
    write_cohort(cases[:4], tmp_path / "cohort")
    data = command("train", tmp_path / "cohort", "--from", path, "-o", path, "--workers", 1, "--json").data
    assert (data["cases"], data["structures"], data["warnings"]) == (4, ["left kidney", "liver"], [])
    old = command(
        "train", tmp_path / "cohort", "--from", FOLDER / "version-1.aam", "-o", path, "--workers", 1, "--json"
    )
    assert old.data["structures"] == ["left kidney"] and "no record" in old.data["warnings"][0]
