"""Labelling a cohort from one labelled scan, on real MRML."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PartsGeometryInitLib.Logic import PartsGeometryInitLogic

from appearance_models.errors import InputError
from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.imaging.segmentation import Segmentation
from appearance_models.inspection.edits import middle_of, segment_dice
from appearance_models.io.reading import read_segmentation
from appearance_models.io.writing import write_segmentation, write_volume
from appearance_models.runtime.chores import LEARNING
from appearance_models.runtime.progress import finish
from appearance_models.samples.files import write_cohort
from appearance_models.samples.torso import sample_case
from appearance_models.segmentation.settings import TrainingSettings
from appearance_models.worklist.ledger import mean_dice
from appearance_models.worklist.record import ACCEPTED, REJECTED, SKIPPED
from demanding import demanding
from scene.desks import contents, decide, opened, settle, started, table, volume_of
from scene.mrml import erase_half, new_scene

SPACING = 6.0


def new_desk(scene=None):
    logic = PartsGeometryInitLogic(scene or new_scene())
    logic.models.settings = TrainingSettings(control_points=80, effort=0.01)
    return logic.desk


@pytest.fixture(scope="module")
def begun(tmp_path_factory):
    """Four scans, beside the results of a list in which the one given label was accepted and learnt."""
    root = tmp_path_factory.mktemp("labelling")
    write_cohort([sample_case(1, SPACING)], root / "ct")
    for index in (0, 2, 3):
        write_volume(sample_case(index, SPACING).load()[0], root / "ct" / "images" / f"synthetic-0{index}.nrrd")
    desk = started(new_desk(), root / "ct")
    assert desk.case.name == "synthetic-01" and desk.worklist.training() is None
    desk.decide(ACCEPTED, "")
    assert desk.advance() and desk.case.is_blank
    assert settle(desk).case.is_proposal and not desk.case.is_blank
    desk.stop()
    return root


@pytest.fixture
def results(begun, tmp_path):
    return shutil.copytree(begun, tmp_path / "moved") / "ct-labelled"


@pytest.fixture
def desk(scene, results):
    return started(new_desk(scene), results)


def learnt_count(results):
    return MODEL_FORMAT.load(results / "learnt.aam").report.case_count


def test_every_scan_has_a_proposal_and_the_least_certain_is_offered(desk, results):
    names, worklist = desk.worklist.undecided(), desk.worklist
    confidences = [np.mean([each["score"] for each in worklist.survey(name).summary["structures"]]) for name in names]
    assert confidences == sorted(confidences) and len(names) == 3 and desk.case.name == names[0]
    truth = sample_case(int(desk.case.name[-2:]), SPACING).load()[1]
    assert segment_dice(desk.case.drawn.find("liver"), truth.find("liver")) > 0.8
    assert sorted(path.name for path in (results / "proposals").glob("*.nrrd")) == [
        f"{name}.seg.nrrd" for name in sorted(names)
    ]
    assert all(float(row["liver (ml)"]) > 100 for row in table(results / "volumes.csv").values())


def test_accepting_goes_on_at_once_and_learns_only_the_accepted(desk, results):
    before, case = contents(results.with_name("ct")), desk.case
    erase_half(case.outline, case.drawn.find("liver").identifier)
    decide(desk, SKIPPED)
    assert decide(desk, REJECTED).is_proposal and desk.worklist.training() is None
    accepted = case.name
    desk.decide(ACCEPTED, "")
    assert desk.advance() and learnt_count(results) == 1
    assert [chore.lane for chore in desk.chores()].count(LEARNING) == 1
    settle(desk)
    assert set(desk.worklist.judges.learnt) == {"synthetic-01", accepted} and learnt_count(results) == 2
    assert desk.worklist.curve() == [(accepted, 1, 1.0)]
    opened(desk, accepted)
    decide(desk, REJECTED)
    assert learnt_count(results) == 1 and not desk.worklist.curve()
    assert contents(results.with_name("ct")) == before


def test_the_curve_compares_with_the_proposal_that_was_edited_on_another_day(desk, results):
    name, proposal = desk.case.name, desk.case.drawn
    erase_half(desk.case.outline, proposal.find("liver").identifier)
    edited = desk.case.drawn
    decide(desk, SKIPPED)
    decide(desk, ACCEPTED)
    again = started(new_desk(), results)
    assert again.worklist.training() is None and volume_of(opened(again, name).drawn) == volume_of(edited)
    again.decide(ACCEPTED, "")
    share = volume_of(edited) / volume_of(proposal)
    assert again.worklist.curve()[-1] == (name, 1, pytest.approx((2 + 2 * share / (1 + share)) / 3))


def test_a_new_model_replaces_no_edit_no_edited_file_and_nothing_on_the_screen(desk, results):
    _, shown, outside = desk.worklist.undecided()
    file = results / "proposals" / f"{outside}.seg.nrrd"
    write_segmentation(replace(made := read_segmentation(file), segments=made.segments[:1]), file)
    theirs = file.read_bytes()
    desk.decide(ACCEPTED, "")
    desk.advance()
    case, before = desk.case, desk.case.drawn
    assert settle(desk).case.name == shown and case.drawn is before and learnt_count(results) == 2
    assert file.read_bytes() == theirs and len(opened(desk, outside).drawn.segments) == 1
    assert opened(desk, shown).is_proposal and mean_dice(before, case.drawn) < 1


def test_a_scan_that_is_not_found_is_rescued_by_one_click(scene, small_model, tmp_path):
    scan, truth = sample_case(20, 4.0).load()
    write_volume(scan, tmp_path / "ct" / "odd.nrrd")
    desk = new_desk(scene)
    desk.choice.keep(demanding(small_model))
    case = started(desk, tmp_path / "ct").case
    assert case.is_blank and desk.survey("odd").status == "not found"
    with pytest.raises(InputError, match="nothing is drawn"):
        desk.decide(ACCEPTED, "")
    kidney = truth.find("left kidney")
    judged = finish(case.proposing_near(middle_of(kidney), case.structures().index("left kidney"))())
    case.apply(judged.drawn, case.inputs(), judged)
    assert segment_dice(settle(desk).case.drawn.find("left kidney"), kidney) > 0.8 and case.inspection.structures
    desk.decide(ACCEPTED, "")
    assert desk.worklist.curve() == [("odd", 6, 0.0)]


def test_a_given_model_proposes_while_it_has_learnt_from_more(desk, small_model, results):
    desk.choice.keep(small_model)
    name = settle(desk).worklist.upcoming()
    assert desk.worklist.survey(name).learnt_from == 6
    again = started(new_desk(), results)
    assert again.choice.model.report.case_count == 6
    again.choice.chosen = None
    assert settle(again).worklist.survey(again.worklist.upcoming()).learnt_from == 1


def test_given_labels_are_accepted_together_but_not_a_broken_one(scene, tmp_path):
    write_cohort([sample_case(index, 10.0) for index in range(3)], tmp_path / "ct")
    (tmp_path / "ct" / "labels" / "synthetic-02.nrrd").write_bytes(b"NRRD")
    desk = started(new_desk(scene), tmp_path / "ct")
    finish(desk.accepting_given()())
    desk.start()
    assert list(desk.worklist.ledger.accepted) == ["synthetic-00", "synthetic-01"]


def test_a_structure_that_only_one_side_has_counts_as_no_overlap(unseen_case):
    whole = unseen_case.segmentation
    liver = Segmentation(whole.segments[:1], whole.grid)
    assert [mean_dice(*pair) for pair in ((whole, whole), (liver, whole), (whole, liver))] == pytest.approx(
        [1, 1 / 3, 1 / 3]
    )
