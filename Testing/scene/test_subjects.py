import itertools

import numpy as np
import pytest

from appearance_models.errors import InputError
from appearance_models.imaging.affine import compose
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.segmentation import Label, Segment
from appearance_models.imaging.volume import Volume
from appearance_models.io.writing import write_volume
from appearance_models.scene.outputs import add_scan, add_segmentation
from appearance_models.scene.pairing import choose_scan, scan_of
from appearance_models.scene.subjects import Subjects
from scene.mrml import reopened


def cube(shift=0.0):
    array = np.pad(np.ones((4, 4, 4), np.uint8), 3)
    return Volume(array, Grid(array.shape, compose(np.eye(3), np.full(3, shift))))


def add_label_map(scene, name, shift=0.0):
    return add_scan(scene, cube(shift), name, "vtkMRMLLabelMapVolumeNode")


def add_subject(scene, name, *structures):
    mask = Volume(cube().array > 0, cube().grid)
    segments = [Segment.from_mask(Label(each, 1, (1.0, 0.0, 0.0)), mask) for each in structures]
    return add_segmentation(add_scan(scene, cube(), name), segments, f"{name} outline")


@pytest.mark.parametrize(
    ("outline", "scans"),
    [
        ("case2_1", ["case1", "case2", "case21"]),
        ("seg_Case02", ["case1", "case2", "case20"]),
        ("liver_007.nii", ["liver_001_0000", "liver_007_0000", "liver_070_0000"]),
        ("病人乙-label", ["病人甲", "病人乙"]),
        ("liver of patient 5", ["patient 4", "patient 5"]),
    ],
)
def test_names_pair_nodes_on_one_grid(scene, outline, scans):
    nodes = [add_scan(scene, cube(), name) for name in scans]
    assert scan_of(add_label_map(scene, outline)) is nodes[1]


def test_place_and_grid_pair_nodes_whose_names_say_nothing(scene):
    scans = [add_scan(scene, cube(shift), name) for name, shift in (("a", 0), ("b", 0.5), ("c", 100))]
    assert scan_of(add_label_map(scene, "x", 0.5)) is scans[1]
    assert scan_of(add_label_map(scene, "y", 101)) is scans[2]


def test_the_reference_volume_pairs_a_segmentation(scene):
    add_scan(scene, cube(), "T1")
    outline = add_subject(scene, "T2", "liver")
    outline.SetName("Segmentation")
    assert scan_of(outline).GetName() == "T2"


def test_a_tie_is_left_to_the_user(scene):
    scans = [add_scan(scene, cube(), name) for name in ("T1", "T2")]
    outline, subjects = add_label_map(scene, "mask"), Subjects(scene, "Module")
    assert scan_of(outline) is None
    assert not subjects.names()
    choose_scan(outline, scans[1])
    assert [case.name for case in subjects.cases()] == ["T2"]


def test_structures_are_offered_once_and_choices_survive_saving(scene, tmp_path):
    add_subject(scene, "one", "Liver", "Spleen")
    add_subject(scene, "two", "LIVER ")
    subjects = Subjects(scene, "Module")
    subjects.use(add_subject(scene, "three", "Kidney"), False)
    subjects.ticked = ["liver", "kidney"]
    for each in (subjects, Subjects(reopened(scene, tmp_path), "Module")):
        assert each.available() == ["Liver", "Spleen"]
        assert each.structures() == ("Liver",)
        assert [case.name for case in each.cases()] == ["one", "two"]


def test_a_second_outline_of_a_scan_is_used_only_on_request(scene):
    add_subject(scene, "one", "liver")
    second, subjects = add_label_map(scene, "one-label"), Subjects(scene, "Module")
    assert subjects.names() == ["one"]
    subjects.use(second, True)
    assert len({case.name for case in subjects.cases()}) == 2


def test_all_bad_nodes_are_listed_at_once(scene):
    for name in ("one", "two"):
        scan_of(add_subject(scene, name, "liver")).GetImageData().AllocateScalars(3, 3)
    with pytest.raises(InputError, match=r"(?s)2 problems.*one.*two"):
        Subjects(scene, "Module").cases()


def test_a_folder_gives_its_cases_and_structures(scene, tmp_path):
    for kind in ("images", "labels"):
        write_volume(cube(), tmp_path / "cohorte 队列" / kind / "a.nrrd")
    subjects = Subjects(scene, "Module")
    subjects.from_folder, subjects.folder = True, str(tmp_path / "cohorte 队列")
    assert (subjects.names(), subjects.structures(), subjects.cases()[0].name) == (["a"], ("1",), "a")
    subjects.folder = str(tmp_path)
    with pytest.raises(InputError, match="images/"):
        subjects.names()


def test_the_scene_and_several_folders_count_together(scene, tmp_path):
    for folder, kind in itertools.product(("first", "second"), ("images", "labels")):
        write_volume(cube(), tmp_path / folder / kind / "a.nrrd")
    add_subject(scene, "loaded", "liver")
    subjects = Subjects(scene, "Module")
    subjects.from_folder, subjects.folders = True, [str(tmp_path / "first"), "", str(tmp_path / "second")]
    assert [case.name for case in subjects.cases()] == subjects.names() == ["loaded", "a", "a (3)"]
    assert (subjects.available(), subjects.cases()[2].image.parts[-3]) == (["liver", "1"], "second")
    subjects.from_scene = False
    assert len(subjects.cases()) == 2
