from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from vtkmodules.vtkFiltersSources import vtkLineSource, vtkSphereSource
from vtkmodules.vtkIOGeometry import vtkOBJWriter, vtkSTLWriter
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter
from vtkmodules.vtkIOPLY import vtkPLYWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from appearance_models.errors import InputError
from appearance_models.imaging.affine import LPS_RAS, compose
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.segmentation import Label, Segment, Segmentation
from appearance_models.imaging.surface import Surface
from appearance_models.imaging.surface_meshing import surface_of
from appearance_models.imaging.volume import Volume
from appearance_models.io.reading import read_segmentation
from appearance_models.io.writing import write_segmentation, write_volume
from odd_inputs import LINEAR_PARTS, cause, ramp

MESH_WRITERS = {
    ".vtk": vtkPolyDataWriter,
    ".vtp": vtkXMLPolyDataWriter,
    ".stl": vtkSTLWriter,
    ".ply": vtkPLYWriter,
    ".obj": vtkOBJWriter,
}
GRID = ramp(shape=(24, 24, 24)).grid


def ball(name, value, centre, radius, grid=GRID):
    inside = np.linalg.norm(np.moveaxis(np.indices(grid.shape), 0, -1) - centre, axis=-1) < radius
    return Segment.from_mask(Label(name, value, (0.25, 0.5, value % 5 / 4)), Volume(inside, grid))


def same_segments(first, second):
    return len(first.segments) == len(second.segments) and all(
        one.label == other.label and np.array_equal(one.on(first.grid), other.on(first.grid))
        for one, other in zip(first.segments, second.segments, strict=True)
    )


def dice(first, second, grid=GRID):
    first, second = first.on(grid), second.on(grid)
    return 2 * np.sum(first & second) / (first.sum() + second.sum())


def write_mesh(path, polydata):
    writer = MESH_WRITERS[path.suffix]()
    writer.SetInputData(polydata)
    writer.SetFileName(str(path))
    writer.Write()
    return path


@pytest.fixture(scope="module")
def organ():
    return ball("organ", 1, (11, 12, 13), 8)


@pytest.fixture(scope="module")
def surface(organ):
    return surface_of(organ, 500)


@pytest.mark.parametrize("axes", ["plain", "oblique", "sheared"])
def test_seg_nrrd_keeps_names_colours_overlaps_and_empty_segments(tmp_path, axes):
    grid = ramp(LINEAR_PARTS[axes], (24, 24, 24)).grid
    segments = [
        ("=1+1", 3, 6, 5),
        ("肝 <b>", 300, 17, 5),
        ("on: both=\\n", 1, 12, 7),
        ("empty", 2, 0, 0),
        ("one", 4, 0, 0.5),
    ]
    written = Segmentation(tuple(ball(*each, grid) for each in segments), grid)
    write_segmentation(written, tmp_path / "a.seg.nrrd")
    assert sitk.ReadImage(tmp_path / "a.seg.nrrd").GetNumberOfComponentsPerPixel() == 2
    assert same_segments(written, read_segmentation(tmp_path / "a.seg.nrrd"))


def test_segments_with_one_value_on_two_layers_stay_apart(tmp_path):
    write_segmentation(Segmentation((ball("a", 1, 6, 4), ball("b", 1, 17, 5)), GRID), tmp_path / "a.seg.nrrd")
    read = read_segmentation(tmp_path / "a.seg.nrrd")
    assert [(each.label.value, each.voxel_count) for each in read.segments] == [(1, 251), (2, 485)]


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz", ".mha"])
def test_a_label_map_takes_its_names_from_the_cohort(tmp_path, suffix):
    written = Segmentation((ball("a", 7, 6, 4), ball("b", 1002, 17, 5)), GRID)
    write_segmentation(written, tmp_path / f"a{suffix}")
    labels = {each.label.value: each.label for each in written.segments}
    assert same_segments(written, read_segmentation(tmp_path / f"a{suffix}", labels))
    assert [each.label.name for each in read_segmentation(tmp_path / f"a{suffix}").segments] == ["7", "1002"]


def test_a_segmentation_on_another_grid_is_not_cut_to_its_scan(tmp_path, organ):
    finer = Grid.around(organ.mask.grid.corners, 0.5, 1)
    write_volume(Volume(organ.on(finer), finer), tmp_path / "fine.nrrd")
    half = GRID.cropped(np.s_[:14, :, :])
    (read,) = read_segmentation(tmp_path / "fine.nrrd", scan=half).segments
    assert dice(read, organ) > 0.99


def test_a_segmentation_of_another_scan_is_refused(tmp_path, organ):
    write_segmentation(Segmentation((organ,), GRID), tmp_path / "a.seg.nrrd")
    with pytest.raises(InputError, match=r"a\.seg\.nrrd: lies outside its scan"):
        read_segmentation(tmp_path / "a.seg.nrrd", scan=GRID.moved(compose(np.eye(3), np.array([0, 0, 90]))))


def test_a_damaged_list_of_segments_is_refused(tmp_path, organ):
    path = tmp_path / "a.seg.nrrd"
    write_segmentation(Segmentation((organ,), GRID), path)
    path.write_bytes(path.read_bytes().replace(b"Layer:=0", b"Layer:=5"))
    with pytest.raises(InputError, match="list of segments is damaged"):
        read_segmentation(path)


@pytest.mark.parametrize("suffix", MESH_WRITERS)
def test_a_model_becomes_a_segment(tmp_path, organ, surface, suffix):
    (read,) = read_segmentation(write_mesh(tmp_path / f"肝 é{suffix}", surface.to_polydata()), scan=GRID).segments
    assert dice(read, organ) > 0.97


def test_winding_flat_triangles_and_loose_vertices_change_nothing(tmp_path, surface):
    triangles = surface.triangles.copy()
    triangles[::3] = triangles[::3, ::-1]
    odd = Surface(np.vstack([surface.vertices, [0, 0, 0]]), np.vstack([triangles, [[0, 0, 5], [7, 7, 7]]]))
    clean, read = (
        read_segmentation(write_mesh(tmp_path / "a.vtk", each.to_polydata()), scan=GRID) for each in (surface, odd)
    )
    assert same_segments(clean, read)


def test_a_ras_model_is_placed_by_its_header_or_refused_with_the_flip(tmp_path, organ, surface):
    path = write_mesh(tmp_path / "a.vtk", surface.moved(LPS_RAS).to_polydata())
    with pytest.raises(InputError, match=r"a\.vtk: misses its scan.*flipped.*RAS"):
        read_segmentation(path, scan=GRID)
    path.write_bytes(path.read_bytes().replace(b"vtk output", b"3D Slicer output. SPACE=RAS"))
    assert dice(read_segmentation(path, scan=GRID).segments[0], organ) > 0.97


def test_a_model_that_reaches_past_its_scan_is_whole(tmp_path, organ, surface):
    path = write_mesh(tmp_path / "a.vtp", surface.to_polydata())
    assert dice(read_segmentation(path, scan=GRID.cropped(np.s_[:14, :, :])).segments[0], organ) > 0.97


def test_a_polyline_is_refused_by_name(tmp_path):
    line = vtkLineSource()
    line.Update()
    with pytest.raises(InputError, match=r"a\.vtk: the model has only points or lines"):
        read_segmentation(write_mesh(tmp_path / "a.vtk", line.GetOutput()))


@pytest.mark.parametrize("suffix", MESH_WRITERS)
@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.8])
def test_a_truncated_model_gets_one_line(tmp_path, capfd, surface, suffix, share):
    polydata = surface.to_polydata()
    polydata.GetPointData().Initialize()
    path = write_mesh(tmp_path / f"a{suffix}", polydata)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        read_segmentation(path, scan=GRID)
    assert not capfd.readouterr().err


def test_an_unknown_suffix_is_not_written(tmp_path, organ):
    with pytest.raises(InputError, match=r"End its name in \.seg\.nrrd"):
        write_segmentation(Segmentation((organ,), GRID), tmp_path / "a.png")
    assert not list(tmp_path.iterdir())


def test_a_pinhole_changes_nothing(tmp_path, organ):
    fine = surface_of(organ, 8000)
    whole, pricked = (
        read_segmentation(write_mesh(tmp_path / "a.vtp", Surface(fine.vertices, each).to_polydata()), scan=GRID)
        for each in (fine.triangles, np.delete(fine.triangles, len(fine.triangles) // 2, axis=0))
    )
    assert same_segments(whole, pricked)


def test_an_open_surface_is_refused_but_a_seam_is_not(tmp_path, surface):
    bowl = Surface(surface.vertices, surface.triangles[surface.vertices[surface.triangles[:, 0], 2] < 40])
    assert "open surface" in cause(read_segmentation, write_mesh(tmp_path / "a.stl", bowl.to_polydata()), scan=GRID)
    corners = surface.vertices[surface.triangles].reshape(-1, 3)
    soup = Surface(
        corners + np.random.default_rng(0).normal(0, 1e-7, corners.shape), np.arange(len(corners)).reshape(-1, 3)
    )
    (read,) = read_segmentation(write_mesh(tmp_path / "a.vtp", soup.to_polydata()), scan=GRID).segments
    assert read.volume == pytest.approx(surface.volume, rel=0.03)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("suffix", [".ply", ".stl", ".vtk"])
def test_a_model_cut_anywhere_in_its_faces_is_refused(tmp_path, suffix, binary):
    sphere, writer = vtkSphereSource(lat_long_tessellation=True, generate_normals=False), MESH_WRITERS[suffix]()
    writer.SetInputConnection(sphere.GetOutputPort())
    writer.SetFileType(1 + binary)
    writer.SetFileName(str(path := tmp_path / f"a{suffix}"))
    writer.Write()
    assert read_segmentation(path).segments[0].volume == pytest.approx(0.46, abs=0.02)
    whole = path.read_bytes()
    for length in range(20, len(whole) - 40, len(whole) // 37):
        path.write_bytes(whole[:length])
        assert "copy" in cause(read_segmentation, path) or "only points" in cause(read_segmentation, path)


def test_a_latin_1_name_is_read_and_written_back_in_utf_8(tmp_path, organ):
    path = tmp_path / "a.seg.nrrd"
    write_segmentation(Segmentation((organ,), GRID), path)
    path.write_bytes(path.read_bytes().replace(b":=organ", ":=vésicule".encode("latin-1")))
    write_segmentation(read_segmentation(path), path)
    assert ":=vésicule".encode() in path.read_bytes()


def test_segments_keep_their_identifiers_and_the_others_get_free_ones(tmp_path, organ):
    segments = tuple(replace(organ, identifier=name) for name in ("", "Segment_1", "2.25.7", "2.25.7"))
    write_segmentation(Segmentation(segments, GRID), tmp_path / "a.seg.nrrd")
    read = read_segmentation(tmp_path / "a.seg.nrrd").segments
    assert [each.identifier for each in read] == ["Segment_2", "Segment_1", "2.25.7", "Segment_3"]
