"""Checking a folder of segmentations from start to finish, on real MRML."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from MultimodalAppearanceLib.Logic import MultimodalAppearanceLogic

from appearance_models.cohort.case import LoadedCase
from appearance_models.cohort.finding import read_cohort
from appearance_models.errors import InputError
from appearance_models.imaging.affine import compose
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.segmentation import Label, Segment, Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.inspection.prior import build_prior
from appearance_models.io.reading import read_segmentation
from appearance_models.io.writing import write_segmentation, write_volume
from appearance_models.prior.settings import PriorSettings
from appearance_models.runtime.progress import finish
from appearance_models.samples.files import write_cohort
from appearance_models.samples.torso import sample_case, with_leak
from appearance_models.scene.outputs import add_segmentation
from appearance_models.scene.pairing import outline_nodes, scan_nodes
from appearance_models.scene.segmenting.models import MODELS
from appearance_models.segmentation.settings import TrainingSettings
from appearance_models.worklist.record import ACCEPTED, REJECTED, SKIPPED
from appearance_models.worklist.reporting import reporting
from scene.desks import contents, decide, opened, settle, started, table, volume_of
from scene.mrml import erase_half, new_scene, reopened

LEAKY = "=leaky 肝"


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory, small_model):
    """A cohort of a leak, two right cases and a broken one, beside the results of a list that was only started."""
    root = tmp_path_factory.mktemp("checking")
    scan, truth = sample_case(21, 4.0).load()
    write_cohort(
        [sample_case(20, 4.0), LoadedCase(LEAKY, scan, with_leak(with_leak(truth))), sample_case(22, 4.0)], root / "ct"
    )
    for kind in ("images", "labels"):
        (root / "ct" / kind / "torn.nrrd").write_bytes(b"NRRD")
    desk = MultimodalAppearanceLogic(new_scene()).desk
    MODELS.add(desk.scene, small_model, "torso")
    started(desk, root / "ct").stop()
    return root


@pytest.fixture
def cohort(surveyed, tmp_path):
    return shutil.copytree(surveyed, tmp_path / "moved") / "ct"


@pytest.fixture
def results(cohort):
    return cohort.with_name("ct-checked")


@pytest.fixture
def desk(scene, results):
    """Resumed by the folder of results alone, which has moved with its cohort. The scene has no model."""
    return started(MultimodalAppearanceLogic(scene).desk, results)


def resumed(folder):
    return started(MultimodalAppearanceLogic(new_scene()).desk, folder)


def repair(desk):
    desk.case.apply(desk.case.mended, desk.case.inputs())
    return settle(desk).case


def test_the_worst_case_opens_with_its_finding_and_its_repair(desk, cohort):
    worklist, case = desk.worklist, desk.case
    assert worklist.folder.scans == cohort and worklist.ranked()[:2] == ["torn", LEAKY] and case.name == LEAKY
    assert (case.rows()[0].name, case.rows()[0].verdict.doubtful) == ("liver", True)
    assert case.inspection.regions[case.region].kind in ("leak", "part extra")
    assert case.repair.GetSegmentation().GetNthSegment(0).GetName() == "removed"
    assert outline_nodes(desk.scene) == [case.outline]
    desk.want("torn")
    with pytest.raises(InputError, match=r"torn\.nrrd"):
        settle(desk)
    assert desk.is_deciding and case.name == LEAKY


def test_a_repaired_case_is_accepted_under_its_own_names_and_comes_back_so(desk, cohort, results):
    before, leaking = contents(cohort), volume_of(desk.case.drawn)
    case = repair(desk)
    assert not any(each.doubtful for each in case.inspection.structures)
    mended, labels = volume_of(case.drawn), [(each.label.name, each.label.value) for each in case.drawn.segments]
    decide(desk, ACCEPTED, "=mended, <b>")
    written = read_segmentation(results / "accepted" / f"{LEAKY}.seg.nrrd")
    assert volume_of(written) == pytest.approx(mended) and mended < leaking
    assert [(each.label.name, each.label.value) for each in written.segments] == labels
    assert written.grid.matches(sample_case(21, 4.0).load()[0].grid) and not list((results / "drafts").iterdir())
    row = table(results / "decisions.csv")[f"'{LEAKY}"]
    assert (row["decision"], row["note"], row["corrected"]) == ("accepted", "'=mended, <b>", "yes")
    assert float(table(results / "volumes.csv")[f"'{LEAKY}"]["liver (ml)"]) == pytest.approx(mended, rel=1e-5)
    assert desk.case.name.startswith("synthetic") and len(scan_nodes(desk.scene)) == 1

    again = resumed(cohort)
    assert again.worklist.ledger.row(LEAKY).note == "=mended, <b>" and again.case.name == desk.case.name
    assert volume_of(opened(again, LEAKY).drawn) == pytest.approx(mended) and len(outline_nodes(again.scene)) == 1
    assert contents(cohort) == before


def test_the_next_case_opens_with_no_further_work_and_in_the_same_window(desk):
    expected = desk.worklist.upcoming()
    desk.case.scan.GetDisplayNode().SetWindowLevel(1500, -600)
    desk.decide(REJECTED, "")
    assert desk.advance() and desk.case.name == expected and desk.case.inspection.structures
    assert desk.case.scan.GetDisplayNode().GetLevel() == -600


def test_skipped_cases_come_last_and_the_list_ends(desk, results):
    first = decide(desk, SKIPPED).name
    second = decide(desk, ACCEPTED).name
    assert decide(desk, REJECTED, "motion").name == LEAKY
    assert decide(desk, ACCEPTED).name == LEAKY and not desk.worklist.undecided()
    rows = table(results / "decisions.csv")
    assert [(rows[name]["decision"], rows[name]["corrected"]) for name in (first, second)] == [
        ("accepted", ""),
        ("rejected", ""),
    ]
    assert [case.segmentation.parent.name for case in read_cohort(results / "accepted.csv")] == ["accepted"] * 2


def test_an_edit_survives_leaving_the_case_and_a_crash(desk, cohort):
    case, score = desk.case, desk.case.inspection.score
    erase_half(case.outline, case.drawn.find("liver").identifier)
    left = volume_of(settle(desk).case.drawn)
    assert case.inspection.score < score - 0.1
    assert volume_of(resumed(cohort).case.drawn) == left
    erase_half(case.outline, case.drawn.find("left kidney").identifier)
    kidney = volume_of(case.drawn, "left kidney")
    opened(desk, "synthetic-20")
    assert desk.worklist.ledger.state(LEAKY) == "edited"
    assert volume_of(opened(desk, LEAKY).drawn, "left kidney") == kidney


def test_undo_takes_a_repair_and_its_draft_back_but_never_an_edit(desk):
    case, ledger, leaking = desk.case, desk.worklist.ledger, volume_of(desk.case.drawn)
    assert repair(desk).can_undo and ledger.has_draft(LEAKY)
    case.undo()
    assert volume_of(settle(desk).case.drawn) == leaking and not ledger.has_draft(LEAKY)
    erase_half(repair(desk).outline, case.drawn.find("left kidney").identifier)
    assert not case.can_undo


def test_an_accepted_case_keeps_its_file_until_it_is_decided_anew(desk, results):
    file = results / "accepted" / f"{LEAKY}.seg.nrrd"
    decide(desk, ACCEPTED)
    accepted, case = file.read_bytes(), opened(desk, LEAKY)
    erase_half(case.outline, case.drawn.find("liver").identifier)
    left = volume_of(case.drawn)
    decide(desk, SKIPPED)
    assert file.read_bytes() == accepted and desk.worklist.ledger.state(LEAKY) == "accepted, edited since"
    opened(desk, LEAKY)
    decide(desk, REJECTED)
    assert not file.exists() and volume_of(opened(desk, LEAKY).drawn) == left


def test_the_report_describes_the_cases_as_corrected(desk, tmp_path):
    mended = volume_of(repair(desk).drawn)
    decide(desk, ACCEPTED, "<b>fine")
    for name in ("report.html", "report.csv"):
        finish(reporting(desk.worklist, tmp_path / name)())
    page, row = (tmp_path / "report.html").read_text("utf-8"), table(tmp_path / "report.csv")[f"'{LEAKY}"]
    assert f"<td>{mended:.4g}" in page and "&lt;b&gt;fine" in page and page.count("base64,iVBOR") == 12
    assert (row["status"], row["doubtful"], row["message"]) == ("accepted", "", "<b>fine")
    with pytest.raises(InputError, match="also an input"):
        reporting(desk.worklist, desk.worklist.folder.path / "decisions.csv")


def test_a_table_that_a_spreadsheet_has_saved_is_read_and_keeps_its_additions(desk, cohort, results):
    text = "case;decision;note;reader\r\nsynthetic-20;Rejected;'-3 mm;B\r\ngone;skipped;;C\r\n"
    (results / "decisions.csv").write_text(text, encoding="utf-8-sig")
    decide(desk, ACCEPTED)
    assert [row["reader"] for row in table(results / "decisions.csv").values()] == ["B", "C", ""]
    assert resumed(cohort).worklist.ledger.row("synthetic-20").note == "-3 mm"
    (results / "decisions.csv").write_text("case,decision\nsynthetic-20,perhaps\n")
    with pytest.raises(InputError, match="'perhaps' is no decision"):
        resumed(cohort)


def test_a_decision_that_cannot_be_written_leaves_the_case_open_and_its_edit_safe(desk, results):
    mended = volume_of(repair(desk).drawn)
    (results / "accepted").write_text("in the way")
    with pytest.raises(InputError, match="cannot be written"):
        desk.decide(ACCEPTED, "")
    assert settle(desk).case.name == LEAKY and desk.worklist.ledger.state(LEAKY) == "edited"
    assert volume_of(read_segmentation(results / "drafts" / f"{LEAKY}.seg.nrrd")) == mended


def test_a_table_of_volumes_that_cannot_be_written_stops_no_decision_and_follows_later(desk, results):
    (results / "volumes.csv").unlink()
    (results / "volumes.csv").mkdir()
    desk.decide(ACCEPTED, "")
    assert desk.advance()
    with pytest.raises(InputError, match=r"volumes\.csv: cannot be written"):
        desk.update_tables()
    (results / "volumes.csv").rmdir()
    desk.update_tables()
    assert table(results / "volumes.csv")[f"'{LEAKY}"]["decision"] == "accepted"


def test_another_model_ranks_anew_and_a_prior_never_judges_its_own_subject(desk):
    logic, cases = MultimodalAppearanceLogic(desk.scene), [sample_case(index, 4.0) for index in (0, 1, 20)]
    logic.priors.keep(finish(build_prior(cases, ["liver"], PriorSettings(vertices=600))))
    desk.advance()
    assert desk.worklist.survey("synthetic-22").summary is None
    case = opened(desk, "synthetic-20")
    assert [each["name"] for each in desk.worklist.survey("synthetic-22").summary["structures"]] == ["liver"]
    assert [row.verdict is None for row in case.rows()] == [False, True, True] and case.has_plot
    assert [each.name for each in case.question().model.subjects] == ["synthetic-00", "synthetic-01"]


def test_with_no_model_the_cases_judge_each_other(scene, small_cases, tmp_path, monkeypatch):
    monkeypatch.setattr("appearance_models.inspection.audit._BRIEF", TrainingSettings(control_points=80, effort=0.01))
    first, *others = small_cases
    lacking = replace(first.segmentation, segments=first.segmentation.segments[:2])
    write_cohort([replace(first, segmentation=lacking), *others], tmp_path / "ct")
    case = started(MultimodalAppearanceLogic(scene).desk, tmp_path / "ct").case
    assert (case.name, case.inspection.regions[0].kind) == (first.name, "missing")
    assert len(case.mended.segments) == 3
    desk = MultimodalAppearanceLogic(new_scene()).desk
    desk.folder = str(tmp_path / "ct")
    desk.start()
    assert desk.worklist.training() is None and not desk.worklist.outstanding()


def test_an_open_case_is_no_subject_but_the_accepted_ones_are(desk, results):
    subjects = MultimodalAppearanceLogic(desk.scene).priors.subjects
    assert subjects.rows() and not subjects.names()
    decide(desk, ACCEPTED)
    decide(desk, REJECTED)
    subjects.from_folder, subjects.folder = True, str(results)
    assert [case.name for case in subjects.cases()] == [LEAKY]


def test_a_saved_scene_resumes_from_the_folder_and_keeps_its_case_if_that_is_gone(desk, results, tmp_path):
    (tmp_path / "a").mkdir(), (tmp_path / "b").mkdir()
    scenes = [reopened(desk.scene, tmp_path / name) for name in "ab"]
    mended = volume_of(repair(desk).drawn)
    again = settle(MultimodalAppearanceLogic(scenes[0]).desk)
    assert volume_of(again.case.drawn) == mended and outline_nodes(again.scene) == [again.case.outline]
    shutil.rmtree(results)
    lost = MultimodalAppearanceLogic(scenes[1]).desk
    with pytest.raises(InputError, match="cannot be resumed"):
        lost.advance()
    assert not lost.advance() and len(outline_nodes(lost.scene)) == len(scan_nodes(lost.scene)) == 1


def test_a_scan_stays_for_another_segmentation_and_a_deleted_one_loses_no_edit(desk):
    own = add_segmentation(desk.case.scan, desk.case.drawn.segments[:1], "mine")
    case = decide(desk, SKIPPED)
    assert len(scan_nodes(desk.scene)) == 2 and desk.scene.IsNodePresent(own)
    erase_half(case.outline, case.drawn.find("liver").identifier)
    name, left = case.name, volume_of(case.drawn)
    desk.scene.RemoveNode(case.scan)
    assert not settle(desk).is_deciding and volume_of(opened(desk, name).drawn) == left


def test_overlaps_tags_and_finer_voxels_come_through(scene, tmp_path):
    grid = Grid((12, 12, 12), compose(2 * np.eye(3), np.zeros(3)))
    fine, cubes = Grid((20, 20, 20), np.eye(4)), [np.pad(np.ones((n,) * 3, bool), (20 - n) // 2) for n in (10, 4)]
    segments = [
        Segment.from_mask(Label(name, value, (1.0, 0.0, 0.0)), Volume(mask, fine), f"id {value}", {"Reader": name})
        for name, value, mask in zip(("organ", "lesion"), (7, 3), cubes, strict=True)
    ]
    write_volume(Volume(np.indices(grid.shape)[0].astype(np.int16), grid), tmp_path / "scans" / "a.nii.gz")
    write_segmentation(Segmentation(tuple(segments), fine), tmp_path / "drawn" / "a.seg.nrrd")
    desk = MultimodalAppearanceLogic(scene).desk
    desk.folder, desk.segmentations = str(tmp_path / "scans"), str(tmp_path / "drawn")
    desk.start()
    desk.want("a")
    chore = next(desk.chores())
    chore.keep(finish(chore.task()))
    desk.advance()
    erase_half(desk.case.outline, "id 7")
    desk.decide(ACCEPTED, "")
    written = read_segmentation(tmp_path / "scans-checked" / "accepted" / "a.seg.nrrd").segments
    found = [(each.identifier, each.label.value, each.tags["Reader"], each.volume) for each in written]
    assert found == [("id 7", 7, "organ", 500), ("id 3", 3, "lesion", 64)]


@pytest.mark.parametrize(
    ("scans", "output", "cause"),
    [
        ("ct", "ct/labels", "also an input"),
        ("ct", "ct", "also an input"),
        ("ct/images", "new", "no scan has a segmentation"),
        ("other", "ct-checked", "holds the results of"),
        ("ct", "mine", "not from a worklist"),
        ("nowhere", "new", "does not exist"),
    ],
)
def test_wrong_folders_are_refused_and_nothing_is_written(scene, cohort, scans, output, cause):
    root, desk = cohort.parent, MultimodalAppearanceLogic(scene).desk
    shutil.copytree(cohort, root / "other")
    write_volume(sample_case(0, 20.0).load()[0], root / "mine" / "accepted" / "a.nrrd")
    before, desk.folder, desk.output_folder = contents(root), str(root / scans), str(root / output)
    with pytest.raises(InputError, match=cause):
        desk.start()
    assert contents(root) == before and not desk.is_running
