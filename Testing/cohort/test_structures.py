"""One answer to which segments make a structure, and one to what kind of scan it is."""

import json
from dataclasses import replace

import numpy as np
import pytest

from appearance_models.cohort.check import check_cohort
from appearance_models.cohort.finding import FileCase, find_scans, read_cohort
from appearance_models.cohort.modality import Modality, declared_as
from appearance_models.cohort.structures import choose
from appearance_models.imaging.segmentation import Label, Segmentation
from appearance_models.imaging.volume import Scan, Volume
from appearance_models.runtime.progress import finish
from appearance_models.samples.files import write_cohort
from prior.phantoms import phantom, quick_prior


def labels(*names):
    return [Label(name, int(name) if name.isdigit() else value, (0, 0, 0)) for value, name in enumerate(names, 1)]


@pytest.mark.parametrize(
    ("members", "offered", "chosen"),
    [
        (["liver"], ["kidney", "LIVER "], [1]),
        (["liver"], ["right kidney", "left kidney"], []),
        (["liver"], ["kidney"], []),
        (["liver"], ["Segment_1"], [0]),
        (["liver"], ["255"], [0]),
        (["liver"], ["liver refined"], [0]),
        (["liver"], ["2", "1"], [1]),
        (["liver"], ["Segment_2", "Segment_1"], [1]),
        (["liver"], ["Segment_1", "spleen"], []),
        (["liver"], ["liver", "spleen", "Liver"], [0, 2]),
        (["2"], ["liver", "spleen"], [1]),
        (["head", "tail"], ["tail", "other", "head"], [0, 2]),
        (["head", "tail"], ["head"], []),
        (["head", "tail"], ["other", "head + tail"], [1]),
    ],
)
def test_which_segments_make_the_structure(members, offered, chosen):
    assert choose(labels(*members), labels(*offered)) == chosen


def keeping(case, *names):
    segments = tuple(each for each in case.segmentation.segments if each.label.name in names)
    return replace(case, segmentation=Segmentation(segments, case.scan.grid))


def test_a_prior_without_a_label_learns_no_other_organ(small_cases):
    kept = [["liver"], ["liver"], ["liver"], ["liver", "left kidney"], ["left kidney"]]
    prior = quick_prior([keeping(case, *names) for case, names in zip(small_cases, kept, strict=False)], vertices=200)
    assert prior.label.name == "liver" and prior.skipped == ("synthetic-04: is left out: it has no segment 'liver'.",)
    assert prior.subjects[3].surface.volume == pytest.approx(
        quick_prior(small_cases[3:4], ["liver"], 200).reference.volume
    )


def test_a_lone_kidney_is_no_liver(small_cases):
    cases = [keeping(case, name) for case, name in zip(small_cases, ["liver", "liver", "left kidney"], strict=False)]
    assert finish(check_cohort(cases)).cases == tuple(cases[:2])


def test_ct_does_not_join_an_mr_prior():
    prior = quick_prior([phantom(0, ct=False), phantom(1, ct=False), phantom(2)], vertices=200)
    assert len(prior.subjects) == 2 and prior.skipped[0].startswith("phantom-2: is left out: its scan is CT")


def test_windowed_ct_is_ct(unseen_case):
    scan = unseen_case.scan
    assert Modality.of(Volume(scan.array.clip(-160, 240), scan.grid)).hounsfield
    as_bytes = Scan((scan.array.clip(-160, 240) + 160) * np.float32(255 / 400), scan.grid, "CT")
    assert str(Modality.of(as_bytes)) == "CT not in Hounsfield units"
    assert not Modality.of(as_bytes).conflict(Modality.of(scan, "CT"), matches_well=False, same_units=False)


def test_the_user_comes_before_dataset_json_and_that_before_the_values(unseen_case, tmp_path):
    write_cohort([unseen_case], tmp_path)
    (tmp_path / "dataset.json").write_text(json.dumps({"modality": {"0": "MRI"}}))
    (case,), (unlabelled,) = read_cohort(tmp_path), find_scans(tmp_path)
    for each in (case, unlabelled, FileCase.single(case.image)):
        assert Modality.of(each.scan()) == Modality("MR", False)
    assert Modality.of(case.scan(), "CT") == Modality("CT", True)
    assert Modality.of(unseen_case.scan) == Modality("", True)


def test_channel_names_declare_a_modality_only_where_they_name_one():
    names = {"CT": "CT", "contrast CT": "CT", "t1gd": "MR", "T2 SPIR": "MR", "PT": "other", "zscore": "", "noNorm": ""}
    assert {name: declared_as(name) for name in names} == names


def test_a_good_match_outweighs_a_guess_and_no_declaration():
    ct, guessed, mr = Modality("CT", True), Modality("", False), Modality("MR", False)
    assert [bool(each.conflict(ct, True, False)) for each in (guessed, mr)] == [False, True]
    assert guessed.conflict(ct, False, False) and guessed.conflict(ct, True, same_units=True)
