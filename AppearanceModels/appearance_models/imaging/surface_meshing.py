"""From a segment to a smooth, evenly sampled surface."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from ..errors import InputError
from .affine import compose
from .grid import Grid
from .sampling import filter_axes, gaussian_matrix
from .segmentation import Segment
from .surface import Surface
from .volume import Volume

MAX_VERTICES = 200_000
_MAX_CELLS = 4_000_000
_RELAXATIONS = 6


def surface_of(segment: Segment, vertex_count: int = 4000) -> Surface:
    """A closed surface of about `vertex_count` vertices, or more if the segment is too thin for so few.

    Any topology works. Specks much smaller than a triangle are left out. The mesh is the same, vertex for vertex,
    however the mask is stored and wherever its header places it.
    """
    if not segment.voxel_count:
        raise InputError(f"the segment {segment.label.name!r} is empty. Draw it, or choose another.")
    mask = in_own_order(segment.mask)
    cell = _cell_size(mask, vertex_count)
    field = _smooth_field(mask, cell / 2)
    coarse = field.cropped((slice(None, None, 2),) * 3)
    level = min(0.5, 0.7 * float(coarse.array.max()))
    surface = _contour(coarse, level)
    for _ in range(_RELAXATIONS):
        surface = _projected(_relaxed(surface), field, level, cell / 4)
    return surface


def in_own_order(mask: Volume) -> Volume:
    """The same voxels, stored along axes that the shape itself picks: by rising spread, each with positive skew."""
    spreads, signs = np.empty(3), np.empty(3)
    for axis in range(3):
        counts = np.count_nonzero(mask.array, axis=tuple({0, 1, 2} - {axis}))
        offsets = np.arange(len(counts)) - np.average(np.arange(len(counts)), weights=counts)
        spreads[axis] = counts @ offsets**2 * mask.grid.spacing[axis] ** 2
        signs[axis] = 1 if counts @ offsets**3 >= 0 else -1
    order = np.argsort(spreads, kind="stable")
    turned = Volume(
        mask.array.transpose(order),
        Grid(tuple(mask.grid.shape[axis] for axis in order), mask.grid.affine[:, [*order, 3]]),
    )
    return turned.cropped(tuple(slice(None, None, int(sign)) for sign in signs[order]))


def _cell_size(mask: Volume, vertex_count: int) -> float:
    """The side of the cubes to march, in millimetres. They give a vertex for each of their faces on the boundary."""
    voxels, padded = np.count_nonzero(mask.array), np.pad(mask.array, 1)
    faces = np.array([np.count_nonzero(np.diff(padded, axis=axis)) for axis in range(3)])
    area = faces @ (mask.grid.voxel_volume / mask.grid.spacing)
    thickness = 3 * voxels * mask.grid.voxel_volume / area
    finest = max(np.sqrt(area / MAX_VERTICES), np.cbrt(padded.size * mask.grid.voxel_volume / _MAX_CELLS))
    return float(max(min(np.sqrt(area / vertex_count), 0.6 * thickness), finest))


def _smooth_field(mask: Volume, spacing: float) -> Volume:
    """The mask without its steps, on an isotropic lattice that reaches past it.

    Smoothing what the first pass left behind, and adding it back, keeps convex parts from shrinking.
    """
    steps = spacing / mask.grid.spacing
    sigmas = np.maximum(0.6 * steps, 0.65)
    matrices, firsts = [], []
    for length, step, sigma in zip(mask.grid.shape, steps, sigmas, strict=True):
        half = 2 * int(np.ceil((length / 2 + 0.5) / step / 2) + 1)
        positions = (length - 1) / 2 + step * np.arange(-half, half + 1)
        pad = int(np.ceil(4 * sigma - positions[0]))
        count = length + 2 * pad
        twiced = gaussian_matrix(count, sigma, positions + pad) @ (2 * np.eye(count) - gaussian_matrix(count, sigma))
        matrices.append(twiced[:, pad:-pad])
        firsts.append(positions[0])
    array = filter_axes(mask.array, matrices)
    return Volume(array, Grid(array.shape, mask.grid.affine @ compose(np.diag(steps), np.array(firsts))))


def _contour(field: Volume, level: float) -> Surface:
    image, cubes = vtkImageData(), vtkFlyingEdges3D()
    image.SetDimensions(field.grid.shape)
    image.GetPointData().SetScalars(numpy_to_vtk(field.array.ravel(order="F"), deep=True))
    cubes.SetInputData(image)
    cubes.SetValue(0, level)
    cubes.ComputeNormalsOff()
    cubes.Update()
    mesh = cubes.GetOutput()
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3).astype(np.int32)
    return Surface(vtk_to_numpy(mesh.GetPoints().GetData()).astype(float), triangles).moved(field.grid.affine)


def _relaxed(surface: Surface) -> Surface:
    """Each vertex slid along the surface towards the larger triangles around it."""
    weighted = np.column_stack([surface.vertices, np.ones(len(surface.vertices))]) * (surface.areas[:, None] + 1e-30)
    sums = np.zeros_like(weighted)
    for corner in range(3):
        around = weighted.take(surface.triangles[:, corner - 1], axis=0)
        sums += np.stack([np.bincount(surface.triangles[:, corner], part, len(sums)) for part in around.T], axis=1)
    pull = sums[:, :3] / sums[:, 3:] - surface.vertices
    pull -= surface.normals * np.sum(pull * surface.normals, axis=1, keepdims=True)
    return surface.with_vertices(surface.vertices + 0.7 * pull)


def _projected(surface: Surface, field: Volume, level: float, reach: float) -> Surface:
    """One Newton step along the normals towards the level, of at most `reach` millimetres."""
    inner, here, outer = field.sample(surface.vertices + np.multiply.outer([-reach, 0, reach], surface.normals))
    moves = np.clip(2 * (here - level) / np.maximum(inner - outer, 1e-2), -1, 1) * reach
    return surface.with_vertices(surface.vertices + moves[:, None] * surface.normals)
