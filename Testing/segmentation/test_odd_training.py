"""Cohorts and scans that would give a wrong result without a word."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import appearance_models as am
from appearance_models.cohort.case import LoadedCase
from appearance_models.cohort.check import check_cohort
from appearance_models.errors import InputError, NotFoundError
from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.segmentation import Label, Segment, Segmentation
from appearance_models.imaging.volume import Volume, bounding_box
from appearance_models.io.writing import write_volume
from appearance_models.registration.sides import without_swapped
from appearance_models.registration.summaries import summarise_cases
from appearance_models.runtime.progress import finish
from appearance_models.samples.torso import sample_case
from appearance_models.segmentation.evaluation import evaluate
from appearance_models.segmentation.folds import folds_of
from appearance_models.segmentation.segmenting import segment
from appearance_models.segmentation.training import train

BRIEF = am.TrainingSettings(control_points=80, effort=0.02)
HALF_TURN = compose(rotation(np.array([0, 0, np.pi])), np.zeros(3))


@pytest.fixture(scope="module")
def cases():
    return [LoadedCase(f"case {index}", *sample_case(index, spacing=7.0).load()) for index in range(5)]


def drawn(case, **masks):
    segments = tuple(
        Segment.from_mask(Label(name, value, (0, 0, 0)), Volume(mask, case.scan.grid))
        for value, (name, mask) in enumerate(masks.items(), 1)
    )
    return replace(case, segmentation=Segmentation(segments, case.scan.grid))


def mask_of(case, name):
    return case.segmentation.find(name).on(case.scan.grid)


def top_of(case, name, share):
    mask, heights = mask_of(case, name), case.scan.grid.points()[..., 2]
    return mask & (heights > np.quantile(heights[mask], 1 - share))


def found_masks(model, scan):
    return {each.label.name: each.on(scan.grid) for each in finish(segment(model, scan)).segmentation.segments}


def test_segments_that_overlap_in_training_overlap_in_the_result(cases, command, tmp_path):
    nested = [
        drawn(each, dome=top_of(each, "liver", 0.4), liver=mask_of(each, "liver"), kidney=mask_of(each, "right kidney"))
        for each in cases
    ]
    am.save(finish(train(nested[:4], (), BRIEF)), tmp_path / "nested.aam")
    found = found_masks(am.load_model(tmp_path / "nested.aam"), cases[4].scan)
    assert min(dice(mask, mask_of(nested[4], name)) for name, mask in found.items()) > 0.85
    assert found["liver"][found["dome"]].mean() > 0.95 and not (found["liver"] & found["kidney"]).any()
    write_volume(cases[4].scan, tmp_path / "scan.nrrd")
    assert (
        "overlap" in command("segment", tmp_path / "nested.aam", tmp_path / "scan.nrrd", "-o", tmp_path / "a.nii").err
    )


def test_ignored_voxels_are_neither_learnt_nor_scored(cases):
    """Every third slice is unlabelled, and would teach that it is background."""

    def sparse(case):
        unknown = np.indices(case.scan.grid.shape)[0] % 3 == 0
        return drawn(case, liver=mask_of(case, "liver") & ~unknown, ignore=unknown)

    model = finish(train([sparse(case) for case in cases[:4]], (), BRIEF))
    (found,) = found_masks(model, cases[4].scan).values()
    assert dice(found, mask_of(cases[4], "liver")) > 0.93
    assert finish(evaluate(model, [sparse(cases[4])], [am.SegmentSettings()])).scores[0].agreement.dice > 0.93


def test_half_of_a_structure_teaches_neither_a_small_shape_nor_a_false_edge(cases):
    def halved(case, upper):
        heights = case.scan.grid.points()[..., 2]
        unknown = (heights > np.median(heights[mask_of(case, "liver")])) == upper
        return drawn(case, liver=mask_of(case, "liver") & ~unknown, ignore=unknown)

    cohort = [drawn(cases[0], liver=mask_of(cases[0], "liver")), *(halved(cases[n], n % 2) for n in (1, 2, 3))]
    model = finish(train(cohort, (), replace(BRIEF, effort=0.1)))
    assert model.report.case_count == 4
    assert model.structures[0].volume == pytest.approx(
        np.mean([each.segmentation.find("liver").volume for each in cases[:4]]), rel=0.15
    )
    assert dice(found_masks(model, cases[4].scan)["liver"], mask_of(cases[4], "liver")) > 0.93


NAMES = ("liver", "left kidney", "right kidney")


def test_cases_that_each_lack_a_structure_teach_them_all(cases):
    cohort = [
        drawn(case, **{name: mask_of(case, name) for name in NAMES if name != NAMES[n % 3]})
        for n, case in enumerate(cases[:4])
    ]
    models = [finish(train(each, NAMES, replace(BRIEF, effort=0.1))) for each in (cohort, cases[:4])]
    assert models[0].report.case_count == 4
    assert models[0].report.warnings[0] == "case 0: teaches only its other structures: it has no segment 'liver'."
    partly, wholly = (
        [dice(mask, mask_of(cases[4], name)) for name, mask in found_masks(each, cases[4].scan).items()]
        for each in models
    )
    assert min(np.subtract(partly, wholly)) > -0.02


def test_cases_with_nothing_in_common_are_refused(cases):
    cohort = [drawn(case, **{name: mask_of(case, name)}) for case, name in zip(cases, NAMES[:2], strict=False)]
    with pytest.raises(InputError, match="no structure in common"):
        finish(train(cohort, NAMES[:2], BRIEF))


def test_specimens_that_lie_any_way_round_teach_and_are_found_without_a_remark(cases):
    def tossed(case, seed):
        motion = compose(Rotation.random(random_state=seed).as_matrix(), np.zeros(3))
        return LoadedCase(case.name, case.scan.moved(motion), case.segmentation.moved(motion))

    *cohort, unseen = map(tossed, cases, range(5))
    model = finish(train(cohort, (), replace(BRIEF, effort=0.1)))
    result = finish(segment(model, unseen.scan))
    assert model.report.case_count == 4 and "turned" not in result.remark and not result.doubtful
    for found in result.segmentation.segments:
        assert dice(found.on(unseen.scan.grid), mask_of(unseen, found.label.name)) > 0.9


def test_of_two_cases_the_names_tell_which_has_swapped_sides(cases):
    swapped = drawn(
        cases[0], **{"left kidney": mask_of(cases[0], "right kidney"), "right kidney": mask_of(cases[0], "left kidney")}
    )
    _, (message,) = without_swapped(finish(summarise_cases(finish(check_cohort([swapped, cases[1]], NAMES[1:])), None)))
    assert message.startswith("case 0: is left out")


def test_values_far_outside_the_training_range_do_not_mislead(small_model, unseen_case):
    """Metal beside the spine, some hundred times as bright as any tissue."""
    scan, array = unseen_case.scan, unseen_case.scan.array.astype(np.float32)
    middle = np.mean([unseen_case.segmentation.find(name).mask.grid.centre for name in NAMES[1:]], axis=0)
    array[np.linalg.norm(scan.grid.points() - middle, axis=-1) < 12] = 30000
    clean, marred = (found_masks(small_model, each) for each in (scan, Volume(array, scan.grid)))
    assert min(dice(clean[name], marred[name]) for name in NAMES) > 0.97


def test_a_case_with_swapped_sides_is_left_out_and_a_turned_one_is_not(cases):
    names = {"liver": "liver", "left kidney": "right kidney", "right kidney": "left kidney"}
    swapped = drawn(cases[1], **{name: mask_of(cases[1], other) for name, other in names.items()})
    turned = LoadedCase("case 2", cases[2].scan.moved(HALF_TURN), cases[2].segmentation.moved(HALF_TURN))
    cohort = finish(check_cohort([cases[0], swapped, turned, *cases[3:]]))
    kept, (message,) = without_swapped(finish(summarise_cases(cohort, None)))
    assert [case.name for case in kept.cases] == ["case 0", "case 2", "case 3", "case 4"]
    assert message.startswith("case 1: is left out") and "left and right" in message


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (255 / 400, 102)], ids=["Hounsfield", "rescaled"])
def test_a_model_of_windowed_ct_is_not_misled_by_the_full_range(cases, tmp_path, scale, offset):
    def cut(scan):
        return Volume((scan.array.clip(-160, 240) * scale + offset).astype(np.float32), scan.grid)

    am.save(
        finish(train([replace(each, scan=cut(each.scan)) for each in cases[:4]], ["liver"], BRIEF)), tmp_path / "a.aam"
    )
    model = am.load_model(tmp_path / "a.aam")
    assert dice(*(found_masks(model, scan)["liver"] for scan in (cases[4].scan, cut(cases[4].scan)))) > 0.995


def test_a_model_of_whole_ct_clips_nothing(small_model):
    assert small_model.window is None and not small_model.classifier.overlapping


@pytest.mark.parametrize("padding", [0, 6])
def test_a_structure_that_the_scan_cuts_is_partial(command, small_model_file, unseen_case, tmp_path, padding):
    top = bounding_box(mask_of(unseen_case, "liver"))[0].stop - 5
    write_volume(unseen_case.scan.cropped(np.s_[:top, :, :]).padded(padding), tmp_path / "scans" / "cut.nrrd")
    outcome = command("segment", small_model_file, tmp_path / "scans" / "cut.nrrd", "-o", tmp_path / "a.nrrd")
    assert [line.split()[0] for line in outcome.out.splitlines() if "(partial)" in line] == ["liver"]
    write_volume(unseen_case.scan, tmp_path / "scans" / "whole.nrrd")
    data = command(
        "segment", small_model_file, tmp_path / "scans", "-o", tmp_path / "out", "--workers", 1, "--json"
    ).data
    assert [[own["partial"] for own in each["structures"]] for each in data["cases"]] == [
        [True, False, False],
        [False] * 3,
    ]
    header, cut, _ = (tmp_path / "out" / "results.csv").read_text("utf-8-sig").splitlines()
    assert cut.split(",")[header.split(",").index("partial")] == "liver"


@pytest.mark.parametrize("axis", range(3))
def test_a_reversed_axis_is_refused_where_the_anatomy_is_lopsided(small_model, unseen_case, axis):
    with pytest.raises(NotFoundError, match=r"mirror image.*orientation"):
        finish(segment(small_model, unseen_case.scan.moved(compose(np.diag(1 - 2 * np.eye(3)[axis]), np.zeros(3)))))


def test_a_reversed_axis_makes_the_sides_of_symmetric_anatomy_doubtful(cases):
    def symmetric(case):
        def folded(array):
            half = array[..., : array.shape[2] // 2]
            return np.concatenate([half, half[..., ::-1]], axis=2)

        kidney = folded(mask_of(case, "right kidney"))
        grid = case.scan.grid.cropped(np.s_[:, :, : kidney.shape[2]])
        left = grid.points()[..., 0] > grid.centre[0]
        return drawn(
            replace(case, scan=Volume(folded(case.scan.array), grid)), left=kidney & left, right=kidney & ~left
        )

    model, scan = finish(train([symmetric(each) for each in cases[:4]], (), BRIEF)), symmetric(cases[4]).scan
    upright, reversed_ = (finish(segment(model, each)) for each in (scan, scan.moved(np.diag([1.0, -1, 1, 1]))))
    assert not upright.doubtful and not upright.caveats.unsure_side
    assert reversed_.doubtful == list(reversed_.caveats.unsure_side) == ["left", "right"]


@pytest.mark.parametrize("count", [2, 3, 5])
def test_folds_keep_one_persons_sides_together(count):
    names = [f"p{person}_{side}" for side in "LR" for person in range(5, 12)]
    folds = folds_of(names, count)
    assert sorted(index for fold in folds for index in fold) == list(range(14)) and len(folds) == count
    assert all(len(fold) == 2 * len({names[index][:-2] for index in fold}) for fold in folds)
    assert max(map(len, folds)) - min(map(len, folds)) <= 2
    assert folds_of(names[:count], count) == [[index] for index in range(count)]
