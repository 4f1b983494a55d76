import json
import pickle
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appearance_models.cohort.case import LoadedCase
from appearance_models.cohort.check import check_cohort
from appearance_models.cohort.dataset import read_dataset
from appearance_models.cohort.finding import cohort_files, dataset_beside, find_scans, is_cohort, read_cohort
from appearance_models.errors import InputError
from appearance_models.imaging.segmentation import Label, Segment, Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.io.writing import write_volume
from appearance_models.runtime.progress import finish
from odd_inputs import ramp, write_dicom

SCAN = ramp()


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def pairs(path):
    return [(case.name, case.image.name, case.segmentation.name) for case in read_cohort(path)]


def drawn(name, **voxel_counts):
    order = np.arange(SCAN.grid.size).reshape(SCAN.grid.shape)
    segments = [
        Segment.from_mask(Label(segment, value, (0, 0, 0)), Volume(order < count, SCAN.grid))
        for value, (segment, count) in enumerate(voxel_counts.items(), 1)
    ]
    return LoadedCase(name, SCAN, Segmentation(tuple(segments), SCAN.grid))


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    return touch(tmp_path_factory.mktemp("listed"), "in/a.nii", "in/é, 肝.nii", "out/a.nii", "out/b.nii") / "list.csv"


def test_a_case_survives_pickling_and_loads_with_its_names(small_cohort, small_cases):
    scan, segmentation = pickle.loads(pickle.dumps(read_cohort(small_cohort)[3])).load()
    assert np.array_equal(scan.array, small_cases[3].scan.array)
    assert [each.label.name for each in segmentation.segments] == ["liver", "right kidney", "left kidney"]
    assert dataset_beside(small_cohort / "labels" / "synthetic-00.nrrd").labels[1].name == "liver"


def test_pairing_ignores_suffixes_case_hidden_files_and_unicode_form(tmp_path):
    decomposed = unicodedata.normalize("NFD", "é 肝")
    touch(tmp_path, "Images/A.NII.GZ", f"Images/{decomposed}.mhd", f"Images/{decomposed}.raw", "Images/A.json")
    touch(tmp_path, "Labels/a.seg.nrrd", "Labels/é 肝.stl", "Images/._A.NII.GZ", "Images/.DS_Store", "Labels/Thumbs.db")
    assert pairs(tmp_path) == [("A", "A.NII.GZ", "a.seg.nrrd"), ("é 肝", f"{decomposed}.mhd", "é 肝.stl")]


def test_nnunet_folders_have_a_case_for_each_set_of_channels(tmp_path):
    touch(tmp_path, *(f"imagesTr/p_{case}_000{channel}.nii.gz" for case in (1, 2) for channel in (0, 1)))
    touch(tmp_path, "labelsTr/p_1.nii.gz", "labelsTr/p_2.nii.gz", "imagesTs/p_3_0000.nii.gz")
    assert pairs(tmp_path) == [(f"p_{case}", f"p_{case}_0000.nii.gz", f"p_{case}.nii.gz") for case in (1, 2)]
    assert [[each.name for each in case.further] for case in read_cohort(tmp_path)] == [
        ["p_1_0001.nii.gz"],
        ["p_2_0001.nii.gz"],
    ]
    assert [case.name for case in find_scans(tmp_path)] == ["p_1", "p_2"]
    assert [case.name for case in find_scans(tmp_path / "imagesTs")] == ["p_3"]


@pytest.mark.parametrize(("images", "labels"), [("images", "labels"), ("imagesTr", "labelsTr")])
def test_numbered_cases_are_not_taken_for_channels(tmp_path, images, labels):
    touch(tmp_path, *(f"{folder}/case_000{number}.nii" for folder in (images, labels) for number in range(3)))
    names = ["case_0000", "case_0001", "case_0002"]
    assert [case.name for case in read_cohort(tmp_path)] == [case.name for case in find_scans(tmp_path)] == names


def test_a_dicom_folder_is_one_scan(tmp_path):
    series = write_dicom(tmp_path / "images" / "p.1", [(0, 0, z) for z in range(3)])
    touch(tmp_path, "labels/p.1.nrrd", "images/p.1/drawn.seg.nrrd")
    assert pairs(tmp_path) == [("p.1", "p.1", "p.1.nrrd")]
    assert [is_cohort(path) for path in (tmp_path, series.parent, series)] == [True, True, False]


@pytest.mark.parametrize(
    "labels",
    [
        {"background": 0, "liver": 1, "tumour": 2},
        {"0": "background", "1": "liver", "2": "tumour"},
        {"background": "0", "liver": "1", "tumour": "2"},
        {"background": 0, "liver": [1, 2], "tumour": [2]},
    ],
)
def test_either_form_of_dataset_json_names_the_labels(tmp_path, labels):
    (tmp_path / "dataset.json").write_text(json.dumps({"labels": labels}), encoding="utf-8-sig")
    assert {value: label.name for value, label in read_dataset(tmp_path / "dataset.json").labels.items()} == {
        1: "liver",
        2: "tumour",
    }


def test_all_pairing_problems_are_listed_at_once(tmp_path):
    touch(tmp_path, "images/a.nii", "images/a.nrrd", "labels/a.nii", "images/b.nii", "labels/c.nii")
    with pytest.raises(InputError, match="has 3 problems") as caught:
        read_cohort(tmp_path)
    assert all(text in str(caught.value) for text in ("b.nii: has no segm", "c.nii: has no scan", "both the case 'a'"))


@pytest.mark.parametrize(
    "text",
    [
        'image,segmentation\nin/a.nii,out/a.nii\n"in/é, 肝.nii",out/b.nii\n',
        "\ufeffIMAGE;Label\r\nin\\a.nii;out\\a.nii\r\n;\r\n\r\nin/é, 肝.nii;out/b.nii\r\n;\r\n",
        "Liver study, 2020;;\n;;\nAge; Mask ;Scan\n61; out/a.nii ;in/a.nii\n7;out/b.nii;in/é, 肝.nii",
        "Images\n\nimage\tlabels\nin/a.nii\tout/a.nii\nin/é, 肝.nii\tout/b.nii\n",
        "Image, label list\nimage;label\nin/a.nii;out/a.nii\nin/é, 肝.nii;out/b.nii\n",
        unicodedata.normalize("NFD", "image;label\nin/a.nii;out/a.nii\nin/é, 肝.nii;out/b.nii\n"),
    ],
    ids=["plain", "windows", "title and extra column", "tabs", "title like a header", "accents from macOS"],
)
def test_a_list_is_the_same_however_a_spreadsheet_saved_it(listed, text):
    listed.write_bytes(text.encode())
    assert pairs(listed) == [("a", "a.nii", "a.nii"), ("é, 肝", "é, 肝.nii", "b.nii")]
    assert listed.parent / "out" / "b.nii" in cohort_files(listed)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"in/a.nii,out/a.nii", "no header row"),
        (b"image\nin/a.nii", "lists no segmentations"),
        (b"image,label\n", "holds no scans"),
        ("image,label\né,b".encode("cp1252"), "not UTF-8"),
        ("image,label\na,b".encode("utf-16"), "not UTF-8"),
        (b"image,label\nin/x.nii,out/a.nii\n\nin/a.nii,", "(?s)line 2: 'in/x.nii' does not exist.*line 4: the segm"),
        (b"image,label\nin/a.nii,out/a.nii\nin/a.nii,out/b.nii", "both the case"),
    ],
)
def test_a_bad_list_gets_its_cause(listed, data, cause):
    listed.write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_cohort(listed)


def test_cases_with_one_file_name_are_named_after_their_folders(tmp_path):
    touch(tmp_path, "p1/t1.nii", "p2/t1.nii", "seg.nii")
    (tmp_path / "list.csv").write_text("image,label\np1/t1.nii,seg.nii\np2/t1.nii,seg.nii")
    assert [case.name for case in read_cohort(tmp_path / "list.csv")] == ["p1_t1", "p2_t1"]


@pytest.mark.parametrize("name", ["../up", "a/b", "C:\\x", ".."])
def test_a_case_name_cannot_lead_out_of_the_output_folder(listed, name):
    listed.write_text(f"name,image,label\n{name},in/a.nii,out/a.nii")
    (found,) = [case.name for case in find_scans(listed)]
    assert not set(found) & set("/\\:") and not found.startswith(".")


PIECES = [
    "image",
    "label",
    "name",
    "in/a.nii",
    "out/a.nii",
    "in",
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    '"',
    "\0",
    "x" * 300,
    "/",
    "..",
]


@given(
    st.sampled_from(["", "image,label\n", "name;image;label\n"]),
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3)),
)
def test_fuzzed_lists_are_read_or_refused(listed, header, pieces):
    listed.write_bytes("".join([header, *pieces]).encode())
    for read in (read_cohort, find_scans, cohort_files):
        try:
            assert read(listed)
        except InputError as error:
            assert str(listed.parent) in str(error) or "both the case" in str(error)


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text("01²a ", max_size=2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("01²a", max_size=2), inner, max_size=3),
)


@given(JSON | JSON.map(lambda labels: {"labels": labels}))
def test_fuzzed_descriptions_are_read_or_refused(listed, content):
    path = listed.with_name("description.json")
    path.write_text(json.dumps(content))
    try:
        assert all(value == label.value > 0 and label.name for value, label in read_dataset(path).labels.items())
    except InputError as error:
        assert str(path) in str(error)


def test_the_check_matches_names_loosely_and_leaves_out_only_the_faulty_cases():
    cases = [drawn("a", Liver=50), drawn("b", **{"liver ": 60}), drawn("c", spleen=9, LIVER=70)]
    faulty = [drawn("d", liver=0), drawn("e", liver=1), drawn("f", spleen=50)]
    for names in (["liver"], []):
        checked = finish(check_cohort(cases + faulty, names))
        assert list(checked.cases) == cases and [label.name for label in checked.labels] == ["Liver"]
        assert checked.skipped == (
            "d: is left out: its segment 'Liver' is empty.",
            "e: is left out: its segment 'Liver' has only 1 voxel.",
            "f: is left out: it has no segment 'Liver'.",
        )


def test_the_check_lists_every_unreadable_case_and_unknown_name(small_cohort, tmp_path):
    first, second, third, *_ = read_cohort(small_cohort)
    (tmp_path / "cut.nrrd").write_bytes(first.image.read_bytes()[:5000])
    write_volume(Volume(SCAN.array > 0, SCAN.grid), tmp_path / "far.nrrd")
    cases = [replace(first, image=tmp_path / "cut.nrrd"), replace(second, segmentation=tmp_path / "far.nrrd"), third]
    with pytest.raises(
        InputError, match=r"(?s)3 problems.*cut.nrrd: is trunc.*far.nrrd: lies outside.*'lung'.*'liver'"
    ):
        finish(check_cohort(cases, ["liver", "lung"]))
