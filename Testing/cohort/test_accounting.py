"""Every file and row that is given becomes a case, or is named with the reason."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from appearance_models.cohort.check import check_cohort
from appearance_models.cohort.finding import find_scans, is_cohort, passed_over, read_cohort
from appearance_models.cohort.structures import structure_in
from appearance_models.errors import InputError
from appearance_models.imaging.segmentation import Label, Segment, Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.io.writing import write_volume
from appearance_models.runtime.progress import finish
from cohort.test_cohort import SCAN, touch
from files.test_dicom_scans import EVEN, enhanced
from files.test_dicom_segments import SERIES, rtstruct, series
from odd_inputs import saved, write_dicom

QUICK = ("--stage", "start", "--workers", "1", "--json")
SLICE = np.indices(SCAN.grid.shape)[0]


def test_a_batch_names_every_entry_of_its_folder(command, small_model_file, unseen_cohort, tmp_path):
    scans = touch(tmp_path / "scans", "b.tif", "a.json", "dataset.json.bak", "nested/deeper/c.nii", "d.img")
    shutil.copy(unseen_cohort / "images" / "synthetic-20.nrrd", scans / "a.nrrd")
    outcome = command("segment", small_model_file, scans, "-o", tmp_path / "out", *QUICK)
    assert {each["name"]: each["status"] for each in outcome.data["cases"]} == {
        "a": "segmented",
        "b": "failed",
        "d": "failed",
    }
    assert set(outcome.data["passed_over"]) == {str(scans / name) for name in ("a.json", "dataset.json.bak", "nested")}
    (scans / "b.tif").unlink(), (scans / "d.img").unlink()
    outcome = command("segment", small_model_file, scans, "-o", tmp_path / "out", *QUICK[:-1])
    assert outcome.status == 0 and "passed over (no scan)" in outcome.err and "nested" in outcome.err


def test_a_row_without_an_image_is_a_failed_case(command, small_model_file, unseen_cohort, tmp_path):
    image = unseen_cohort / "images" / "synthetic-20.nrrd"
    (tmp_path / "list.csv").write_text(f"case,image,note\na,{image},scan\nb,,image\n,,two cases\n", encoding="utf-8")
    data = command("segment", small_model_file, tmp_path / "list.csv", "-o", tmp_path / "out", *QUICK).data
    assert [(each["name"], each["status"]) for each in data["cases"]] == [("a", "segmented"), ("b", "failed")]
    assert "line 3: the image is missing" in data["cases"][1]["message"]
    assert list(data["passed_over"]) == [f"{tmp_path / 'list.csv'}, line 4"]


def test_only_a_copy_of_the_header_is_no_row(tmp_path):
    rows = ["image,kind,role,by", "a.nii,scan,mask,subject", "IMAGE,kind,role,by", "scan,,,", "b.nii,image,,"]
    (tmp_path / "list.csv").write_text("\n".join(rows))
    assert [case.name for case in find_scans(tmp_path / "list.csv")] == ["a", "b", "scan"]


def test_segmentations_of_one_name_or_of_no_scan_are_named(tmp_path):
    touch(tmp_path, "scans/a.nii", "drawn/a.nii", "drawn/b.nii")
    assert passed_over(tmp_path / "scans", tmp_path / "drawn") == {
        str(tmp_path / "drawn" / "b.nii"): "no scan has its name"
    }
    touch(tmp_path, "drawn/A.seg.nrrd")
    with pytest.raises(InputError, match="are both the case 'a'"):
        find_scans(tmp_path / "scans", tmp_path / "drawn")


def test_segments_of_one_name_are_one_structure():
    labels = [Label("Rib", 1, (0, 0, 0)), Label("rib", 2, (0, 0, 0))]
    ribs = Segmentation(
        tuple(Segment.from_mask(each, Volume(each.value == SLICE, SCAN.grid)) for each in labels), SCAN.grid
    )
    for found in (structure_in(ribs, labels[:1]), structure_in(ribs, [], ["rib"])):
        assert np.array_equal(found.on(SCAN.grid), np.isin(SLICE, [1, 2])) and found.label.name.lower() == "rib"


def test_a_series_stays_one_scan_beside_its_results_but_not_beside_other_scans(tmp_path):
    write_dicom(tmp_path, [(0, 0, z) for z in range(3)])
    write_volume(Volume(SLICE > 4, SCAN.grid), tmp_path / "result.nii.gz")
    assert not is_cohort(tmp_path) and list(passed_over(tmp_path)) == [str(tmp_path / "result.nii.gz")]
    write_volume(SCAN, tmp_path / "other.nii.gz")
    assert is_cohort(tmp_path)
    assert sorted(case.scan().grid.shape[0] for case in find_scans(tmp_path)) == [3, 10, 10]


def test_multi_frame_files_are_a_scan_each(tmp_path):
    for number in (1, 2):
        dataset = enhanced(EVEN)
        dataset.SeriesInstanceUID = f"1.{number}"
        saved(dataset, tmp_path / f"p{number}.dcm")
    assert is_cohort(tmp_path) and [case.name for case in find_scans(tmp_path)] == ["p1", "p2"]


@pytest.mark.parametrize("place", ["p.dcm", "p/contours"])
def test_a_cohorts_label_may_be_dicom(tmp_path, place):
    name = next(iter(SERIES))
    touch(tmp_path, "images/.keep", f"labels/{place}")
    series(tmp_path / "images", name)
    (tmp_path / "images" / "series").rename(tmp_path / "images" / "p")
    saved(rtstruct(name), tmp_path / "labels" / place)
    (case,) = read_cohort(tmp_path)
    assert [each.label.name for each in case.load()[1].segments if each.voxel_count] == ["Liver", "Lésion"]


@pytest.mark.parametrize(
    ("names", "channels", "cases"),
    [
        ("a_0000 a_0001 b_0000 b_0001", 1, {"a": 2, "b": 2}),
        ("a_0000 a_0001 b_0000 c", 1, {"a": 2, "b": 1, "c": 1}),
        ("a_0000 a_0001", 1, {"a_0000": 1, "a_0001": 1}),
        ("a_0000 a_0001", 2, {"a": 2}),
        ("a_0001 a_0002 b_0001", 1, {"a_0001": 1, "a_0002": 1, "b_0001": 1}),
    ],
)
def test_numbered_files_in_a_plain_folder_are_channels_or_cases(tmp_path, names, channels, cases):
    touch(tmp_path, *(f"{name}.nii" for name in names.split()))
    assert {case.name: 1 + len(case.further) for case in find_scans(tmp_path, channels=channels)} == cases


def test_a_gap_in_the_channels_is_named(tmp_path):
    with pytest.raises(InputError, match="a_0001 is missing"):
        find_scans(touch(tmp_path, "a_0000.nii", "a_0002.nii"), channels=2)[0].scan()


def test_a_list_has_a_column_for_each_channel(tmp_path):
    (tmp_path / "list.csv").write_text("Image_10,label,image 2,image\nc.nii,l.nii,b.nii,a.nii")
    (case,) = find_scans(tmp_path / "list.csv")
    assert [each.name for each in (case.image, *case.further)] == ["a.nii", "b.nii", "c.nii"]


def test_regions_are_structures_and_the_ignore_label_is_none(tmp_path):
    values = SLICE // 2
    write_volume(SCAN, tmp_path / "imagesTr" / "a_0000.nrrd")
    write_volume(Volume(values.astype(np.uint8), SCAN.grid), tmp_path / "labelsTr" / "a.nrrd")
    labels = {"background": 0, "kidney": [1, 2, 3], "masses": [2, 3], "tumour": 2, "ignore": 4}
    (tmp_path / "dataset.json").write_text(json.dumps({"labels": labels}))
    cohort = finish(check_cohort(read_cohort(tmp_path)))
    assert [(each.name, each.value) for each in cohort.labels] == [("kidney", 1), ("tumour", 2), ("masses", 3)]
    drawn = cohort.cases[0].load()[1]
    assert all(
        np.array_equal(drawn.find(name).on(SCAN.grid), np.isin(values, labels[name])) for name in list(labels)[1:]
    )
    assert np.array_equal(drawn.label_map().array, values)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems name files in Unicode whatever the locale")
def test_a_name_that_the_locale_lacks_fails_alone(small_model_file, unseen_cohort, tmp_path):
    shutil.copy(unseen_cohort / "images" / "synthetic-20.nrrd", tmp_path / "a.nrrd")
    (tmp_path / "list.csv").write_text(
        f"case,image\ncafé,a.nrrd\nb,é.nrrd\nc,a.nrrd\n{'d' * 260},a.nrrd", encoding="utf-8"
    )
    narrow = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    argv = [sys.executable, "-m", "appearance_models", "segment", small_model_file, "list.csv", "-o", "out", *QUICK]
    done = subprocess.run(argv, cwd=tmp_path, env=os.environ | narrow, capture_output=True, text=True)
    messages = {each["name"][:4]: each["message"] for each in json.loads(done.stdout)["cases"]}
    assert (done.returncode, done.stderr, messages["c"]) == (2, "", "")
    assert "UTF-8 locale" in messages["café"] and "UTF-8 locale" in messages["b"] and "too long" in messages["dddd"]
