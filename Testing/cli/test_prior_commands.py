import shutil
from dataclasses import replace

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from appearance_models.formats.mpam import PRIOR_FORMAT
from appearance_models.imaging.metrics import agreement
from appearance_models.imaging.segmentation import Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.io.meshes import read_surface
from appearance_models.io.reading import read_segmentation
from appearance_models.io.writing import write_segmentation, write_volume
from appearance_models.samples.errors import outermost_point, plant
from appearance_models.samples.files import write_cohort
from prior.phantoms import GRID, organ_of, phantom

TRUTH = organ_of(phantom(9))
DENTED = plant(TRUTH, outermost_point(TRUTH, np.array([0, -1.0, 0])), -9, 20)


@pytest.fixture(scope="module")
def prior_file(phantom_prior, tmp_path_factory):
    PRIOR_FORMAT.save(phantom_prior, path := tmp_path_factory.mktemp("prior") / "organ.mpam")
    return path


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    dented = replace(phantom(9), name="dented", segmentation=Segmentation((DENTED,), GRID))
    write_cohort([phantom(8), dented], folder := tmp_path_factory.mktemp("phantoms"))
    (folder / "dataset.json").write_text('{"labels": {"background": 0, "organ": 3}}')
    return folder


@pytest.fixture(scope="module")
def pair(cohort):
    return cohort / "images" / "dented.nrrd", cohort / "labels" / "dented.nrrd"


def test_a_built_prior_is_described_at_any_j(command, cohort, tmp_path):
    options = "--label", "ORGAN", "--vertices", 300, "--modes", 3, "--j", 1, "--beta", 0.5, "--workers", 1, "--json"
    built = command("build-prior", cohort, "-o", tmp_path / "x.mpam", *options).data
    assert (built["structure"], built["subjects"], built["modes"]) == ("organ", 2, 6)
    described = command("info", tmp_path / "x.mpam", "--json").data
    assert (described["modes"], described["settings"]["beta"], described["ct"]) == (6, 0.5, True)
    assert command("info", tmp_path / "x.mpam", "--j", 0, "--json").data["modes"] == 1
    assert "Modes at J = 1: 6." in command("info", tmp_path / "x.mpam").out


def test_an_unknown_structure_is_refused_with_the_known_ones(command, cohort, tmp_path):
    outcome = command("build-prior", cohort, "--label", "spleen", "-o", tmp_path / "x.mpam", "--workers", 1)
    assert outcome.status == 2 and "no case has a segment 'spleen'. The segments are: 'organ'" in outcome.err
    assert not list(tmp_path.iterdir())


def test_inspecting_one_scan_writes_a_map_that_lies_in_place(command, prior_file, pair, tmp_path):
    data = command("inspect", prior_file, *pair, "-o", tmp_path, "--json").data
    assert 0 < data["score"] < 0.97 and data["regions"][0]["direction"] == "too far in"
    assert {each.name for each in tmp_path.iterdir()} == {
        "ranking.csv",
        "report.html",
        "suspicion.vtp",
        "regions.mrk.json",
    }
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(tmp_path / "suspicion.vtp"))
    reader.Update()
    worst = vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars()).argmax()
    assert reader.GetOutput().GetPoint(worst) == pytest.approx(data["regions"][0]["position_lps_mm"], abs=10)
    assert read_surface(tmp_path / "suspicion.vtp").volume == pytest.approx(DENTED.volume, rel=0.05)


def test_a_cohort_or_two_folders_are_ranked(command, prior_file, cohort, tmp_path):
    whole = command("inspect", prior_file, cohort, "-o", tmp_path / "a", "--workers", 1, "--json").data
    assert [case["name"] for case in whole["cases"]] == ["dented", "phantom-8"]
    (tmp_path / "drawn").mkdir()
    shutil.copy(cohort / "labels" / "dented.nrrd", tmp_path / "drawn")
    part = command(
        "inspect", prior_file, cohort / "images", tmp_path / "drawn", "-o", tmp_path / "b", "--workers", 1, "--json"
    ).data
    assert part["cases"][1] == whole["cases"][0] and part["failed"] == ["phantom-8"]


def test_refining_writes_on_the_inputs_grid(command, prior_file, cohort, pair, tmp_path):
    data = command("refine", prior_file, *pair, "-o", tmp_path / "new.nii.gz", "--region", 1, "--json").data
    assert data["score"] > data["score_before"] and data["volume_change_mm3"] > 0
    assert command("refine", prior_file, cohort, "-o", tmp_path, "--workers", 1).status == 0
    for name in ("new.nii.gz", "dented.nrrd"):
        written = read_segmentation(tmp_path / name)
        assert written.grid.matches(GRID) and written.segments[0].label.value == 3
        assert (
            agreement(written.segments[0], TRUTH, GRID).mean_distance
            < 0.5 * agreement(DENTED, TRUTH, GRID).mean_distance
        )


def test_a_boundary_that_outgrows_a_cropped_file_is_not_cut_off(command, prior_file, pair, tmp_path):
    write_segmentation(Segmentation((DENTED,), DENTED.mask.grid), tmp_path / "cropped.seg.nrrd")
    command("refine", prior_file, pair[0], tmp_path / "cropped.seg.nrrd", "-o", tmp_path / "new.seg.nrrd")
    written = read_segmentation(tmp_path / "new.seg.nrrd")
    assert written.grid.size > DENTED.mask.grid.size
    assert agreement(written.segments[0], TRUTH, GRID).dice > 0.98


@pytest.mark.parametrize(("name", "table"), [("inspect", "ranking.csv"), ("refine", "results.csv")])
def test_every_batch_resumes_lists_a_bad_case_and_ends_with_its_status(
    command, prior_file, cohort, tmp_path, name, table
):
    shutil.copytree(cohort, tmp_path / "in")
    (tmp_path / "in" / "labels" / "dented.nrrd").write_text("broken")
    for resumed in (0, 1):
        outcome = command(name, prior_file, tmp_path / "in", "-o", tmp_path / "out", "--workers", 1, "--json")
        assert (outcome.status, outcome.data["failed"], outcome.data["resumed"]) == (2, ["dented"], resumed)
    assert (tmp_path / "out" / table).read_text("utf-8").splitlines()[1].startswith("dented,failed,")


def test_refining_again_leaves_an_edited_result(command, prior_file, cohort, tmp_path):
    command("refine", prior_file, cohort, "-o", tmp_path, "--workers", 1)
    (tmp_path / "dented.nrrd").write_text("edited")
    outcome = command("refine", prior_file, cohort, "-o", tmp_path, "--workers", 1, "--json")
    assert (outcome.status, outcome.data["edited"], (tmp_path / "dented.nrrd").read_text()) == (0, ["dented"], "edited")


def test_a_lone_unnamed_segment_is_inspected_alone_and_in_a_batch(command, prior_file, cohort, tmp_path):
    unnamed = Segmentation((replace(DENTED, label=replace(DENTED.label, name="Segment_1", value=1)),), GRID)
    write_segmentation(unnamed, drawn := tmp_path / "drawn" / "dented.seg.nrrd")
    one = command("inspect", prior_file, cohort / "images" / "dented.nrrd", drawn, "-o", tmp_path / "a", "--json").data
    many = command(
        "inspect", prior_file, cohort / "images", drawn.parent, "-o", tmp_path / "b", "--workers", 1, "--json"
    )
    assert many.data["score"] == one["score"]


def test_the_user_can_say_the_modality(command, prior_file, pair, tmp_path):
    outcome = command("inspect", prior_file, *pair, "-o", tmp_path, "--modality", "MR")
    assert outcome.status == 3 and "the scan is MR, and the model's scans were CT" in outcome.err


def test_no_input_is_overwritten(command, prior_file, cohort, pair):
    for inputs, output in [(pair, pair[1]), ([cohort], cohort / "labels"), ([cohort], cohort / "images")]:
        outcome = command("refine", prior_file, *inputs, "-o", output)
        assert outcome.status == 2 and "also an input" in outcome.err


def test_a_blank_scan_is_not_found_and_nothing_is_written(command, prior_file, pair, tmp_path):
    write_volume(Volume(np.zeros(GRID.shape, np.int16), GRID), tmp_path / "blank.nrrd")
    for name in ("inspect", "refine"):
        assert command(name, prior_file, tmp_path / "blank.nrrd", pair[1], "-o", tmp_path / "out.nrrd").status == 3
    assert [each.name for each in tmp_path.iterdir()] == ["blank.nrrd"]
