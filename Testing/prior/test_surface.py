import numpy as np
import pytest
from scipy.sparse import csgraph
from vtkmodules.vtkFiltersSources import vtkCubeSource, vtkLineSource

from appearance_models.errors import InputError
from appearance_models.imaging.affine import compose, rotation, transform
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.segmentation import Segment
from appearance_models.imaging.surface import Surface
from appearance_models.imaging.surface_filling import segment_of
from appearance_models.imaging.surface_meshing import surface_of
from appearance_models.imaging.volume import Volume
from prior.phantoms import GRID, ORGAN, SHAPES, organ_mask


def segment(mask, grid=GRID):
    return Segment.from_mask(ORGAN, Volume(mask, grid))


@pytest.mark.parametrize(
    ("shape", "pieces", "euler"), [("ball", 1, 2), ("torus", 1, 0), ("shell", 2, 4), ("pieces", 2, 4)]
)
def test_topology_volume_and_voxels_survive_meshing(shape, pieces, euler):
    drawn = segment(SHAPES[shape])
    surface = surface_of(drawn, 2000)
    assert csgraph.connected_components(surface.adjacency)[0] == pieces
    assert len(surface.vertices) - surface.adjacency.nnz // 2 + len(surface.triangles) == euler
    assert surface.volume == pytest.approx(drawn.volume, rel=0.03)
    assert dice(segment_of(surface, GRID, ORGAN).on(GRID), SHAPES[shape]) > 0.97
    assert len(surface.vertices) == pytest.approx(2000, rel=0.15)
    assert surface.areas.std() < 0.3 * surface.areas.mean()


@pytest.mark.parametrize(
    "linear", [np.diag([1, 1, 1.0]), np.diag([-1, 1, 1.0]), np.diag([0.5, 0.5, 3]), np.eye(3) + np.eye(3, k=1) / 3]
)
def test_a_ball_has_its_radius_and_outward_normals_on_any_grid(linear):
    grid = Grid((100, 100, 50), compose(linear, -linear @ [49.5, 49.5, 24.5]))
    surface = surface_of(segment(np.linalg.norm(grid.points(), axis=-1) < 20, grid), 1000)
    radii = np.linalg.norm(surface.vertices, axis=1)
    assert abs(radii - 20).mean() < 0.3
    assert np.sum(surface.normals * surface.vertices / radii[:, None], axis=1).min() > 0.8


def test_the_mesh_is_the_same_however_the_mask_is_stored_or_placed():
    drawn, motion = segment(organ_mask(0)), compose(rotation(np.array([0.4, -1, 2])), np.array([300.0, 0, -40]))
    other = Segment(ORGAN, drawn.mask.reoriented(np.array([[0, 0, -1], [1, 0, 0], [0, 1, 0.0]])).moved(motion))
    assert np.allclose(surface_of(other, 500).vertices, transform(motion, surface_of(drawn, 500).vertices), atol=1e-2)


def test_a_thin_shell_gets_more_vertices_rather_than_holes():
    mask = abs(np.linalg.norm(GRID.points(), axis=-1) - 34) < 1.6
    assert dice(segment_of(surface_of(segment(mask), 300), GRID, ORGAN).on(GRID), mask) > 0.85


def test_one_voxel_has_a_surface_and_none_is_refused():
    mask = np.zeros(GRID.shape, bool)
    with pytest.raises(InputError, match="'organ' is empty"):
        surface_of(segment(mask))
    mask[3, 4, 5] = True
    assert np.array_equal(segment_of(surface_of(segment(mask), 200), GRID, ORGAN).on(GRID), mask)


def test_filling_ignores_winding_flat_triangles_and_loose_vertices():
    clean = surface_of(segment(SHAPES["shell"]), 1000)
    flipped = np.random.default_rng(0).random(len(clean.triangles)) < 0.5
    triangles = np.vstack([np.where(flipped[:, None], clean.triangles[:, ::-1], clean.triangles), [[0, 0, 1]]])
    messy = Surface.from_polydata(Surface(np.vstack([clean.vertices, [[900, 0, 0]]]), triangles).to_polydata())
    assert len(messy.vertices) == len(clean.vertices)
    assert np.array_equal(segment_of(messy, GRID, ORGAN).on(GRID), segment_of(clean, GRID, ORGAN).on(GRID))


def test_faces_of_any_size_are_read_and_lines_are_refused():
    cube, line = vtkCubeSource(), vtkLineSource()
    cube.Update()
    line.Update()
    surface = Surface.from_polydata(cube.GetOutput())
    assert (len(surface.vertices), surface.volume, surface.areas.sum()) == pytest.approx((8, 1, 6))
    assert surface.moved(np.diag([-2, 1, 1, 1.0])).volume == pytest.approx(2)
    with pytest.raises(InputError, match="only points or lines"):
        Surface.from_polydata(line.GetOutput())
