"""Slicer's own readers and writers are the oracle for ours."""

import numpy as np
import pytest
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkFiltersSources import vtkSphereSource

from appearance_models.imaging.affine import LPS_RAS
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.segmentation import Label, Segment, Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.io.markups import write_points
from appearance_models.io.meshes import read_surface
from appearance_models.io.reading import read_segmentation
from appearance_models.io.writing import write_segmentation, write_volume
from odd_inputs import LINEAR_PARTS, is_ramp, ramp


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
