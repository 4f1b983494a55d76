"""Triangle meshes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkCleanPolyData, vtkTriangleFilter

from ..errors import InputError
from .affine import transform


@dataclass(frozen=True, eq=False)
class Surface:
    """Vertices (V, 3) in LPS millimetres, and triangles (T, 3) that run anticlockwise when seen from outside."""

    vertices: np.ndarray
    triangles: np.ndarray

    @classmethod
    def from_polydata(cls, polydata: vtkPolyData) -> "Surface":
        """The faces as triangles, in their own winding, with coincident points merged and loose ones dropped."""
        cleaner, splitter = vtkCleanPolyData(), vtkTriangleFilter()
        cleaner.SetInputData(polydata)
        splitter.SetInputConnection(cleaner.GetOutputPort())
        splitter.Update()
        mesh = splitter.GetOutput()
        if not mesh.GetNumberOfPolys():
            raise InputError("the model has only points or lines. Choose a closed surface.")
        used, corners = np.unique(vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()), return_inverse=True)
        return cls(vtk_to_numpy(mesh.GetPoints().GetData())[used].astype(float), corners.reshape(-1, 3))

    @classmethod
    def joined(cls, surfaces: Sequence["Surface"]) -> "Surface":
        firsts = np.cumsum([0, *(len(each.vertices) for each in surfaces[:-1])])
        triangles = [each.triangles + first for each, first in zip(surfaces, firsts, strict=True)]
        return cls(np.concatenate([each.vertices for each in surfaces]), np.concatenate(triangles))

    def to_polydata(self) -> vtkPolyData:
        """A copy in the same coordinates and vertex order, with normals."""
        points, cells, polydata = vtkPoints(), vtkCellArray(), vtkPolyData()
        points.SetData(numpy_to_vtk(self.vertices, deep=True))
        cells.SetData(3, numpy_to_vtk(self.triangles.astype(np.int64).ravel(), deep=True))
        normals = numpy_to_vtk(self.normals.astype(np.float32), deep=True)
        normals.SetName("Normals")
        polydata.SetPoints(points)
        polydata.SetPolys(cells)
        polydata.GetPointData().SetNormals(normals)
        return polydata

    @cached_property
    def normals(self) -> np.ndarray:
        """Outward unit vectors (V, 3)."""
        sums = np.stack([self._sum_at_corners(part) for part in self._area_vectors.T], axis=1)
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-30)

    @cached_property
    def areas(self) -> np.ndarray:
        """Each vertex's share (V,) of the area, in square millimetres."""
        return self._sum_at_corners(np.linalg.norm(self._area_vectors, axis=1)) / 3

    @property
    def volume(self) -> float:
        """Enclosed cubic millimetres."""
        return float(np.sum(self._area_vectors * (self.vertices[self.triangles[:, 0]] - self.centre)) / 3)

    @property
    def centre(self) -> np.ndarray:
        """The centroid (3,) of the area."""
        return self.areas @ self.vertices / self.areas.sum()

    @property
    def spacing(self) -> float:
        """The usual distance between vertices, in millimetres."""
        return float(np.sqrt(self.areas.mean()))

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """A symmetric matrix (V, V) with a one for each edge."""
        starts, ends = self.triangles.ravel(), self.triangles[:, [1, 2, 0]].ravel()
        arcs = sparse.csr_array((np.ones(len(starts), bool), (starts, ends)), shape=(len(self.vertices),) * 2)
        return (arcs + arcs.T).astype(np.float32)

    def with_vertices(self, vertices: np.ndarray) -> "Surface":
        return Surface(vertices, self.triangles)

    def moved(self, matrix: np.ndarray) -> "Surface":
        """The surface under an affine map. Outward stays outward under a mirror."""
        mirrored = np.linalg.det(matrix[:3, :3]) < 0
        return Surface(transform(matrix, self.vertices), self.triangles[:, ::-1] if mirrored else self.triangles)

    def diffused(self, values: np.ndarray, rounds: int) -> np.ndarray:
        """Values (V, ...) averaged `rounds` times over each vertex and its neighbours."""
        for _ in range(rounds):
            values = self._averaging @ values
        return values

    @cached_property
    def _averaging(self) -> sparse.csr_array:
        rings = self.adjacency + sparse.eye_array(len(self.vertices), dtype=np.float32)
        return sparse.diags_array(1 / rings.sum(axis=1)) @ rings

    @cached_property
    def _area_vectors(self) -> np.ndarray:
        first, second, third = (self.vertices.take(corner, axis=0) for corner in self.triangles.T)
        return np.cross(second - first, third - first) / 2

    def _sum_at_corners(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.triangles.ravel(), np.repeat(values, 3), len(self.vertices))
