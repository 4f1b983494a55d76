"""What the PartsGeometryInit panel's segmenting, training and exploring do, on real MRML."""

from dataclasses import replace

import numpy as np
import pytest
import slicer

from appearance_models.errors import InputError, NotFoundError
from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.volume import Volume
from appearance_models.parts.settings import PartSettings
from appearance_models.runtime.progress import finish
from appearance_models.scene import sample_data
from appearance_models.scene.inputs import read_points, read_scan, read_segmentation
from appearance_models.scene.outputs import add_scan, write_transform
from appearance_models.scene.pairing import outline_nodes, scan_nodes
from appearance_models.scene.segmenting.models import Models
from appearance_models.scene.segmenting.modes import Modes
from appearance_models.scene.segmenting.results import Results
from appearance_models.scene.state import nodes_of
from appearance_models.segmentation.segmenting import segment
from appearance_models.segmentation.settings import STAGES, SegmentSettings
from scene.mrml import erase_half, reopened


@pytest.fixture(scope="module")
def unseen_result(small_model, unseen_case):
    return finish(segment(small_model, unseen_case.scan))


@pytest.fixture
def modes(results):
    modes = Modes(results.models)
    modes.show()
    return modes


def table_column(scene, index):
    (table,) = nodes_of(scene, "vtkMRMLTableNode")
    return [table.GetCellText(row, index) for row in range(table.GetNumberOfRows())]


def test_segments_are_named_coloured_apart_and_measured(results, unseen_case, small_model):
    results.keep(finish(results.segmenting(results.settings)()))
    grid = unseen_case.scan.grid
    found = read_segmentation(results.segmentation, grid).segments
    masks = [each.on(grid) for each in found]
    assert tuple(each.label for each in found) == small_model.labels
    assert np.sum(masks, axis=0).max() == 1
    assert dice(masks[0], unseen_case.segmentation.find("liver").on(grid)) > 0.9
    assert table_column(results.scene, 0) == [label.name for label in small_model.labels]
    volumes = [mask.sum() * 4**3 / 1000 for mask in masks]
    assert list(map(float, table_column(results.scene, 1))) == pytest.approx(volumes, rel=1e-5)


def test_a_scan_under_a_transform_is_segmented_where_it_is_seen(results, unseen_result):
    shift = np.eye(4)
    shift[:3, 3] = 300, -40, 12
    transform = results.scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    write_transform(transform, shift)
    results.scan.SetAndObserveTransformNodeID(transform.GetID())
    results.keep(finish(results.segmenting(results.settings)()))
    grid, liver = read_scan(results.scan).grid, unseen_result.segmentation.segments[0]
    assert dice(results.segments()[0].segment.on(grid), liver.on(unseen_result.segmentation.grid)) > 0.99


def test_a_doubtful_structure_comes_first_and_is_flagged(results, unseen_result):
    results.keep(replace(unseen_result, confidences=(0.9, 0.9, 0.2)))
    worst = results.segments()[0]
    logic, source = slicer.vtkSlicerSegmentationsModuleLogic, results.segmentation.GetSegmentation()
    assert (worst.segment.label.name, worst.confidence) == ("left kidney", 0.2)
    assert table_column(results.scene, 3) == ["yes", "no", "no"]
    flags = [logic.GetSegmentStatus(source.GetNthSegment(index)) == logic.Flagged for index in range(3)]
    assert flags == [False, False, True]


def test_a_scan_of_noise_is_not_found_and_adds_nothing(results):
    voxels = slicer.util.arrayFromVolume(results.scan)[:30, :30, :30]
    noise = Volume(
        np.random.default_rng(0).normal(size=voxels.shape), read_scan(results.scan).grid.cropped((slice(30),) * 3)
    )
    results.scan = add_scan(results.scene, noise, "noise")
    count = results.scene.GetNumberOfNodes()
    with pytest.raises(NotFoundError):
        results.keep(finish(results.segmenting(results.settings)()))
    assert results.scene.GetNumberOfNodes() == count


def test_volumes_follow_an_edit_and_another_run_keeps_it(results, unseen_result):
    results.keep(unseen_result)
    edited, (liver, *_) = results.segmentation, results.segments()
    erase_half(edited, liver.segment_id)
    assert 0 < (left := results.segments()[0].millilitres) < 0.9 * liver.millilitres
    assert float(table_column(results.scene, 1)[0]) == pytest.approx(left, rel=1e-5)
    results.keep(unseen_result, "again")
    assert results.segmentation.GetName() == "synthetic-20 segmentation (again)"
    assert not edited.GetDisplayVisibility()
    results.scene.RemoveNode(results.segmentation)
    assert results.segments()[0].millilitres == left


def test_a_new_scan_is_chosen_and_shows_no_other_scans_result(results, unseen_result):
    results.keep(unseen_result)
    earlier, (newer,) = results.segmentation, sample_data.add_training_scans(results.scene, 1, 8.0)
    assert results.follow_scene()
    assert results.scan is newer
    assert not results.segments()
    assert not earlier.GetDisplayVisibility()


def test_each_stage_gives_a_result_of_its_own(results):
    volumes = set()
    for stage in STAGES:
        results.keep(finish(results.segmenting(SegmentSettings(stage=stage))()))
        volumes.add(tuple(each.millilitres for each in results.segments()))
    assert len(volumes) == len(STAGES)


def test_probabilities_lie_on_their_segments_and_are_not_taken_for_scans(results, unseen_result):
    results.with_probabilities = True
    results.keep(unseen_result)
    probability = read_scan(results.scene.GetFirstNodeByName("liver probability"))
    liver = results.segments()[0]
    assert dice(probability.array > 0.5, liver.segment.on(probability.grid)) > 0.99
    assert probability.sample(liver.middle) > 0.5
    assert scan_nodes(results.scene) == [results.scan]


def test_model_parts_and_result_come_back_with_the_scene(results, unseen_result, tmp_path):
    results.models.part_settings = PartSettings(parts=9)
    results.settings = SegmentSettings(stage="global")
    results.keep(unseen_result)
    other = Results(Models(reopened(results.scene, tmp_path)))
    assert (len(other.models.model.parts.points), other.settings.stage) == (9, "global")
    assert [each.confidence for each in other.segments()] == list(unseen_result.confidences)
    assert [each.millilitres for each in other.segments()] == [each.millilitres for each in results.segments()]


def test_a_saved_model_has_the_chosen_parts(results, tmp_path):
    models, path = results.models, tmp_path / "torse 躯干.AAM"
    models.part_settings = PartSettings(parts=7, part_spacing=20.0)
    with pytest.raises(InputError, match="spacing"):
        models.part_settings = PartSettings(part_spacing=500.0)
    models.save(path)
    assert len(MODEL_FORMAT.load(path).parts.points) == 7
    assert models.open(path) is models.chosen
    assert models.part_settings == PartSettings(parts=7, part_spacing=20.0)


def test_training_learns_the_ticked_structure_and_leaves_no_checkpoint(scene, tmp_path):
    sample_data.add_training_scans(scene, 3, 7.0)
    models = Models(scene)
    models.subjects.ticked = ["Liver"]
    models.settings = replace(models.settings, control_points=50, effort=0.01)
    models.keep(finish(models.training(tmp_path / "stages")()))
    assert (models.chosen.GetName(), models.model.report.case_count) == ("liver model", 3)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["shape", "appearance"])
def test_a_mode_moves_surface_parts_and_image_and_reset_brings_them_back(modes, kind):
    def drawing():
        modes.update()
        surface, image = (
            slicer.util.arrayFromModelPoints(modes.figure.surface),
            slicer.util.arrayFromVolume(modes.image),
        )
        return surface.copy(), read_points(modes.figure.points), image.copy()

    mean = drawing()
    modes.move(kind, 0, 2.0)
    assert not any(map(np.allclose, drawing(), mean))
    modes.reset()
    assert all(map(np.allclose, drawing(), mean))
    assert np.allclose(mean[1], modes.models.model.parts.points, atol=1e-3)


def test_the_drawing_follows_the_parts_is_no_subject_and_goes_with_its_model(modes, small_model):
    modes.models.part_settings = PartSettings(parts=5)
    modes.update()
    assert len(read_points(modes.figure.points)) == 5
    assert modes.figure.arcs.GetMesh().GetNumberOfLines() == 2 * 5 - 3
    assert not outline_nodes(modes.scene)
    assert modes.image not in scan_nodes(modes.scene)
    modes.models.keep(small_model)
    modes.update()
    assert modes.image is modes.figure.surface is None
