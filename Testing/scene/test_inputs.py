import numpy as np
import pytest
import slicer
from vtkmodules.vtkCommonDataModel import vtkUnstructuredGrid
from vtkmodules.vtkFiltersSources import vtkLineSource, vtkSphereSource

from appearance_models.errors import InputError
from appearance_models.imaging.affine import LPS_RAS, compose, rotation, transform
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.segmentation import Label, Segment
from appearance_models.imaging.volume import Volume
from appearance_models.scene.inputs import read_scan, read_segment, read_segmentation, segment_labels
from appearance_models.scene.outputs import add_scan, add_segmentation, write_transform
from scene.mrml import add_grid_transform

CENTRE, RADIUS = np.array([30.0, -20.0, 10.0]), 12.0
OBLIQUE = rotation(np.array([0.5, -0.4, 0.8])) @ np.diag([1.5, -1.0, 2.0])
GRID = Grid((40, 56, 30), compose(OBLIQUE, CENTRE - OBLIQUE @ [19.5, 27.5, 14.5]))
SLOPE = np.array([1.0, 2.0, -3.0])
MOTIONS = {
    "turn": compose(1.1 * rotation(np.array([0.2, 0.7, -0.3])), np.array([5.0, -8.0, 3.0])),
    "mirror": compose(np.diag([-1.0, 1, 1]), np.array([4.0, 0, 0])),
    "shear": compose(np.array([[1, 0.3, 0], [0, 1, 0], [0, 0.2, 1]]), np.zeros(3)),
}


def ball(name="ball", centre=CENTRE, grid=GRID, value=1):
    inside = np.linalg.norm(grid.points() - centre, axis=-1) < RADIUS
    return Segment.from_mask(Label(name, value, (1.0, 0.0, 0.0)), Volume(inside, grid))


def sphere(centre=CENTRE):
    source = vtkSphereSource(center=transform(LPS_RAS, centre), radius=RADIUS, phi_resolution=60, theta_resolution=60)
    source.Update()
    return source.GetOutput()


def assert_is_ball(segment, centre=CENTRE, scale=1.0):
    assert segment.mask.grid.points()[segment.mask.array].mean(axis=0) == pytest.approx(centre, abs=0.25)
    assert segment.volume == pytest.approx(4 / 3 * np.pi * RADIUS**3 * scale, rel=0.03)


@pytest.fixture
def scan(scene):
    return add_scan(scene, Volume((GRID.points() @ SLOPE).astype(np.float32), GRID), "scan")


@pytest.fixture(params=["segmentation", "label map", "model", "surface-only segment"])
def outline(request, scene, scan):
    if request.param == "segmentation":
        return add_segmentation(scan, [ball()])
    if request.param == "label map":
        return add_scan(scene, Volume(ball().on(GRID).astype(np.float32), GRID), "map", "vtkMRMLLabelMapVolumeNode")
    if request.param == "model":
        node = scene.AddNewNodeByClass("vtkMRMLModelNode", "ball")
        node.SetAndObserveMesh(sphere())
        return node
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "surfaces")
    node.SetSourceRepresentationToClosedSurface()
    node.AddSegmentFromClosedSurfaceRepresentation(sphere(), "ball")
    return node


def test_a_voxel_lies_where_slicer_puts_it(scan):
    volume, matrix = read_scan(scan), slicer.util.vtkMatrixFromArray(np.eye(4))
    scan.GetIJKToRASMatrix(matrix)
    right, anterior, superior, _ = matrix.MultiplyPoint((3, 5, 7, 1))
    value = volume.sample(np.array([[-right, -anterior, superior]]))
    assert value == pytest.approx(scan.GetImageData().GetScalarComponentAsDouble(3, 5, 7, 0), abs=1e-2)
    assert value == pytest.approx(SLOPE @ [-right, -anterior, superior], abs=1e-2)


def test_every_kind_of_outline_gives_the_same_segment(scan, outline):
    (segment,) = read_segmentation(outline, read_scan(scan).grid).segments
    assert_is_ball(segment)


@pytest.mark.parametrize("motion", MOTIONS)
def test_linear_parents_are_applied(scene, scan, outline, motion):
    inner, outer = (scene.AddNewNodeByClass("vtkMRMLLinearTransformNode") for _ in range(2))
    shift = compose(np.eye(3), np.array([1.0, 2.0, 3.0]))
    write_transform(inner, MOTIONS[motion])
    write_transform(outer, shift)
    inner.SetAndObserveTransformNodeID(outer.GetID())
    for node in (scan, outline):
        node.SetAndObserveTransformNodeID(inner.GetID())
    volume, centre = read_scan(scan), transform(shift @ MOTIONS[motion], CENTRE)
    assert volume.sample(centre[None]) == pytest.approx(SLOPE @ CENTRE, abs=1e-2)
    assert_is_ball(read_segmentation(outline, volume.grid).segments[0], centre, abs(np.linalg.det(MOTIONS[motion])))
    scan.HardenTransform()
    assert read_scan(scan).grid.matches(volume.grid)


def test_a_warping_parent_is_applied_and_cuts_nothing_off(scene, scan, outline):
    warp = add_grid_transform(scene, lambda ras: [40, 0, 0] + 0.2 * ras[..., [2]] * [0, 1, 0])
    for node in (scan, outline):
        node.SetAndObserveTransformNodeID(warp.GetID())
    volume, centre = read_scan(scan), CENTRE - [40, 0.2 * CENTRE[2], 0]
    assert volume.sample(centre[None]) == pytest.approx(SLOPE @ CENTRE, abs=0.05)
    assert_is_ball(read_segmentation(outline, volume.grid).segments[0], centre)


def test_segments_are_read_whole_and_alone_from_shared_and_separate_layers(scene, scan):
    centres = {"first": CENTRE - [13, 0, 0], "overlapping": CENTRE, "beside": CENTRE - [-13, 0, 0]}
    node = add_segmentation(scan, [ball(name, centre) for name, centre in centres.items()])
    node.GetSegmentation().CollapseBinaryLabelmaps(False)
    assert node.GetSegmentation().GetNumberOfLayers() == 2
    segments = read_segmentation(node, GRID).segments
    assert len({segment.label.value for segment in segments}) == 3
    for segment in segments:
        assert np.array_equal(segment.on(GRID), ball(centre=centres[segment.label.name]).on(GRID))


def test_a_segment_keeps_its_own_grid_beyond_the_scan(scene, scan):
    edge = GRID.to_world(np.array([0, 27.5, 14.5]))
    fine = Grid.around(edge[None], 0.8, margin=15)
    node = add_segmentation(scan, [ball(centre=edge, grid=fine)])
    assert_is_ball(read_segment(node, list(segment_labels(node)), GRID), edge)


def test_reading_leaves_the_nodes_alone(scan, outline):
    before = scan.GetMTime(), outline.GetMTime(), outline.GetScene().GetNumberOfNodes()
    read_segmentation(outline, read_scan(scan).grid)
    assert (scan.GetMTime(), outline.GetMTime(), outline.GetScene().GetNumberOfNodes()) == before


def test_a_label_map_is_named_by_its_own_colour_table_only(scene):
    node = add_scan(scene, Volume(ball().on(GRID) * np.uint8(2), GRID), "map", "vtkMRMLLabelMapVolumeNode")
    assert segment_labels(node)["2"].name == "2"
    table = scene.AddNewNodeByClass("vtkMRMLColorTableNode")
    table.SetTypeToUser()
    table.SetNumberOfColors(3)
    table.SetColor(2, "Spleen", 0.0, 1.0, 0.0)
    node.GetDisplayNode().SetAndObserveColorNodeID(table.GetID())
    assert segment_labels(node)["2"].name == "Spleen"
    assert read_segmentation(node, GRID).segments[0].label == Label("Spleen", 2, (0.0, 1.0, 0.0))


def test_an_empty_segment_is_named(scene, scan):
    node = add_segmentation(scan, [ball()], "Patient 7")
    empty = node.GetSegmentation().AddEmptySegment("", "Spleen")
    assert [segment.voxel_count > 0 for segment in read_segmentation(node, GRID).segments] == [True, False]
    with pytest.raises(InputError, match=r"Patient 7.*'Spleen' is empty"):
        read_segment(node, [empty], GRID)


def test_a_model_in_the_wrong_frame_is_refused_with_the_flip(scene):
    far = compose(np.eye(3), np.array([100.0, -100.0, 0.0]))
    node = scene.AddNewNodeByClass("vtkMRMLModelNode", "flipped")
    node.SetAndObserveMesh(sphere(transform(LPS_RAS @ far, CENTRE)))
    with pytest.raises(InputError, match=r"flipped.*RAS"):
        read_segmentation(node, GRID.moved(far))


@pytest.mark.parametrize(
    ("mesh", "cause"), [(vtkLineSource()(), "lines"), (vtkUnstructuredGrid(), "volume mesh"), (None, "no surface")]
)
def test_what_is_no_surface_is_refused_by_name(scene, mesh, cause):
    node = scene.AddNewNodeByClass("vtkMRMLModelNode", "odd one")
    node.SetAndObserveMesh(mesh)
    with pytest.raises(InputError, match=f"odd one.*{cause}"):
        read_segmentation(node, GRID)


def test_what_is_no_3d_scan_is_refused_by_name(scene, scan):
    flat = add_scan(scene, Volume(np.ones((1, 8, 8)), Grid((1, 8, 8), np.eye(4))), "photo")
    scan.GetImageData().AllocateScalars(3, 3)
    empty = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "new")
    for node, message in ((flat, "photo.*2D"), (scan, "scan.*colour"), (empty, "new.*no image")):
        with pytest.raises(InputError, match=message):
            read_scan(node)
