"""Cohorts and scans that would give a wrong result without a word."""

from dataclasses import replace

import numpy as np
import pytest

import appearance_models as am
from appearance_models.cohort.case import LoadedCase
from appearance_models.cohort.check import check_cohort
from appearance_models.errors import NotFoundError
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
