"""Slicer's own readers and writers are the oracle for ours."""

import json

import numpy as np
import pytest
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkFiltersSources import vtkSphereSource

from appearance_models.imaging.affine import LPS_RAS
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.segmentation import Label, Segment, Segmentation
from appearance_models.imaging.surface_meshing import surface_of
from appearance_models.imaging.volume import Volume
from appearance_models.io.markups import write_points
from appearance_models.io.meshes import read_surface
from appearance_models.io.reading import read_scan, read_segmentation
from appearance_models.io.surface_writing import write_surface
from appearance_models.io.writing import write_segmentation, write_volume
from odd_inputs import LINEAR_PARTS, NIFTI_HEADERS, is_ramp, ramp, write_nifti_scan


def loaded(scene, kind, path):
    node = scene.AddNewNodeByClass(kind)
    node.AddDefaultStorageNode(str(path))
    node.GetStorageNode().SetFileName(str(path))
    assert node.GetStorageNode().ReadData(node)
    return node


def placed(image, get_matrix):
    matrix = vtkMatrix4x4()
    get_matrix(matrix)
    affine = LPS_RAS @ slicer.util.arrayFromVTKMatrix(matrix)
    affine[:, 3] += affine[:, :3] @ image.GetExtent()[::2]
    array = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])
    return Volume(array, Grid(array.shape, affine[:, [2, 1, 0, 3]]))


def assert_slicer_agrees(scene, path, ours):
    node = loaded(scene, "vtkMRMLSegmentationNode", path)
    identifiers = node.GetSegmentation().GetSegmentIDs()
    for identifier, segment in zip(identifiers, ours.segments, strict=True):
        theirs, image = node.GetSegmentation().GetSegment(identifier), slicer.vtkOrientedImageData()
        node.GetBinaryLabelmapRepresentation(identifier, image)
        mask = placed(image, image.GetImageToWorldMatrix)
        assert (theirs.GetName(), theirs.GetColor()) == (segment.label.name, pytest.approx(segment.label.color))
        assert np.count_nonzero(mask.array) == segment.voxel_count
        assert np.array_equal(segment.on(mask.grid), mask.array > 0)


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz", ".mha"])
@pytest.mark.parametrize("axes", ["plain", "oblique", "thick slices"])
def test_a_volume_opens_in_its_place(scene, tmp_path, axes, suffix):
    write_volume(ramp(LINEAR_PARTS[axes]), tmp_path / f"a{suffix}")
    node = loaded(scene, "vtkMRMLScalarVolumeNode", tmp_path / f"a{suffix}")
    assert is_ramp(placed(node.GetImageData(), node.GetIJKToRASMatrix))


@pytest.mark.parametrize("axes", ["plain", "oblique", "left-handed"])
@pytest.mark.parametrize("start", [3, 6], ids=["overlapping", "apart"])
def test_segments_open_with_names_colours_and_places(scene, tmp_path, axes, start):
    grid = ramp(LINEAR_PARTS[axes]).grid
    masks = np.zeros((2, *grid.shape), bool)
    masks[0, 1:5, 2:6, 3:9] = masks[1, start:9, 4:7, 1:5] = True
    labels = Label("肝 <b>", 7, (0.25, 0.5, 1)), Label("=1+1", 300, (1, 0, 0))
    ours = Segmentation(tuple(Segment.from_mask(labels[n], Volume(masks[n], grid)) for n in range(2)), grid)
    write_segmentation(ours, tmp_path / "a.seg.nrrd")
    assert_slicer_agrees(scene, tmp_path / "a.seg.nrrd", ours)


def test_other_programs_segmentations_lie_where_slicer_puts_them(scene, real_data):
    paths = sorted((real_data / "files").rglob("*.seg.nrrd"))
    assert paths
    for path in paths:
        assert_slicer_agrees(scene, path, read_segmentation(path))


@pytest.mark.parametrize("suffix", [".vtk", ".vtp", ".stl", ".ply"])  # Slicer needs a display to write OBJ.
@pytest.mark.parametrize("frame", ["CoordinateSystemLPS", "CoordinateSystemRAS"])
def test_a_model_saved_by_slicer_is_read_in_its_place(scene, tmp_path, suffix, frame):
    sphere, node = vtkSphereSource(), scene.AddNewNodeByClass("vtkMRMLModelNode")
    sphere.SetCenter(10, 20, 30)
    node.SetPolyDataConnection(sphere.GetOutputPort())
    storage = scene.AddNewNodeByClass("vtkMRMLModelStorageNode")
    storage.SetCoordinateSystem(getattr(storage, frame))
    storage.SetFileName(str(tmp_path / f"a{suffix}"))
    assert storage.WriteData(node)
    assert read_surface(tmp_path / f"a{suffix}").centre == pytest.approx([-10, -20, 30], abs=0.01)


def test_points_open_with_their_labels(scene, tmp_path):
    write_points(tmp_path / "a.mrk.json", np.array([[1.0, 2, 3], [np.nan] * 3]), ["肝", "unseen"], ["0.9", ""])
    node = loaded(scene, "vtkMRMLMarkupsFiducialNode", tmp_path / "a.mrk.json")
    assert [node.GetNthControlPointLabel(index) for index in range(2)] == ["肝", "unseen"]
    assert list(node.GetNthControlPointPosition(0)) == [-1, -2, 3] and node.GetNumberOfDefinedControlPoints() == 1
    points = json.loads((tmp_path / "a.mrk.json").read_text("utf-8"))["markups"][0]["controlPoints"]
    assert [each["positionStatus"] for each in points] == ["defined", "undefined"]  # The schema knows no "missing".


def saved_by_slicer(node, path):
    storage = node.CreateDefaultStorageNode()
    storage.UnRegister(None)
    storage.SetFileName(str(path))
    assert storage.WriteData(node)
    return path


def exported(scene, segmentation):
    """The label map that Slicer's export makes with no reference volume."""
    node = scene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
    slicer.vtkSlicerSegmentationsModuleLogic.ExportAllSegmentsToLabelmapNode(
        segmentation, node, slicer.vtkSegmentation.EXTENT_REFERENCE_GEOMETRY
    )
    return placed(node.GetImageData(), node.GetIJKToRASMatrix)


def is_same(first, second):
    first, second = first.reoriented(), second.reoriented()
    return first.grid.matches(second.grid) and np.array_equal(first.array, second.array)


@pytest.mark.parametrize("header", NIFTI_HEADERS)
def test_results_lie_on_their_nifti_scan_and_come_back(scene, tmp_path, header):
    box = write_nifti_scan(tmp_path / "scan.nii", *NIFTI_HEADERS[header])
    node, scan = loaded(scene, "vtkMRMLScalarVolumeNode", tmp_path / "scan.nii"), read_scan(tmp_path / "scan.nii").grid
    shown, result = placed(node.GetImageData(), node.GetIJKToRASMatrix), Segmentation.from_label_map(Volume(box, scan))
    # Slicer reverses the slices of a left-handed scan. The voxels' values say which is which.
    expected = Volume(box.T.ravel()[shown.array], shown.grid)
    for name in ("a.nii.gz", "a.nrrd"):
        write_segmentation(result, tmp_path / name)
        node = loaded(scene, "vtkMRMLLabelMapVolumeNode", tmp_path / name)
        theirs = placed(node.GetImageData(), node.GetIJKToRASMatrix)
        assert is_same(theirs, expected)

    write_segmentation(result, tmp_path / "a.seg.nrrd")
    node = loaded(scene, "vtkMRMLSegmentationNode", tmp_path / "a.seg.nrrd")
    theirs = exported(scene, node)
    assert is_same(theirs, expected)
    drawn = read_segmentation(saved_by_slicer(node, tmp_path / "b.seg.nrrd"), scan=scan)
    assert np.array_equal(drawn.segments[0].on(scan), box)

    write_points(tmp_path / "a.mrk.json", scan.corners[-1:], ["corner"], scan=scan)
    point = loaded(scene, "vtkMRMLMarkupsFiducialNode", tmp_path / "a.mrk.json").GetNthControlPointPosition(0)
    assert list(point) == pytest.approx(
        shown.grid.moved(LPS_RAS).to_world(np.argwhere(shown.array == box.size - 1))[0], abs=1e-3
    )

    write_surface(surface_of(result.segments[0], 500), {}, tmp_path / "a.vtp", scan)
    node = loaded(scene, "vtkMRMLModelNode", tmp_path / "a.vtp")
    centre = shown.grid.moved(LPS_RAS).to_world(np.argwhere(expected.array).mean(axis=0))
    assert node.GetPolyData().GetCenter() == pytest.approx(centre, abs=0.3)
    inside = read_segmentation(tmp_path / "a.vtp", scan=scan).segments[0].on(scan)
    assert np.argwhere(inside).mean(axis=0) == pytest.approx(np.argwhere(box).mean(axis=0), abs=0.1)


def test_identifiers_and_tags_are_written_back_whole(scene, real_data, tmp_path):
    def described(path):
        segmentation = loaded(scene, "vtkMRMLSegmentationNode", path).GetSegmentation()
        segments, value = map(segmentation.GetSegment, segmentation.GetSegmentIDs()), reference("")
        keys = ("TerminologyEntry", "Segmentation.Status")
        return segmentation.GetSegmentIDs(), [
            each.GetTag(key, value) and str(value) for each in segments for key in keys
        ]

    original = real_data / "files" / "slicerio" / "SegmentationOverlapping.seg.nrrd"
    write_segmentation(read_segmentation(original), tmp_path / "a.seg.nrrd")
    assert described(tmp_path / "a.seg.nrrd") == described(original) and "SCT^" in described(original)[1][0]
