"""The contours of a DICOM RTSTRUCT as segments."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from pydicom import Dataset
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil

from ..errors import InputError
from ..imaging.grid import Grid
from ..imaging.limits import check_voxel_count
from ..imaging.segmentation import Label, Segment, Segmentation, distinct_color
from ..imaging.volume import Volume
from .dicom_files import RTSTRUCT
from .slices import heights_of, slabs, smallest_gap

_CLOSED = ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")


def read_rtstruct(path: Path, header: Dataset, scan: Grid | None) -> Segmentation:
    """Each structure on the lattice of its scan, but not cut to it. One of points or open lines is empty."""
    source = f"{path}: this {RTSTRUCT} is not read"
    if scan is None:
        raise InputError(f"{source} without the scan that it was drawn on. Give both.")
    drawn = {item.ReferencedROINumber: item for item in header.ROIContourSequence}
    contours = {
        number: [
            scan.to_index(np.array(each.ContourData, float).reshape(-1, 3))
            for each in item.get("ContourSequence") or ()
            if each.ContourGeometricType in _CLOSED and len(each.ContourData or ()) >= 9
        ]
        for number, item in drawn.items()
    }
    every = [points for each in contours.values() for points in each]
    spreads = np.max([np.zeros(3), *(np.ptp(points, axis=0) for points in every)], axis=0)
    axis = int(spreads.argmin())
    if spreads[axis] > 0.2:
        raise InputError(
            f"{source}: its contours do not lie in this scan's slices. Give the scan that it was drawn on."
        )
    order = [axis, *(each for each in range(3) if each != axis)]
    lattice = Grid(tuple(scan.shape[each] for each in order), scan.affine[:, [*order, 3]])
    heights = heights_of(
        scan.to_world(np.array([each.mean(axis=0) for each in every]).reshape(-1, 3)), lattice.affine[:3, 1:3]
    )
    spacing = smallest_gap(heights) if len(np.unique(heights.round(1))) > 2 else 0
    shift = max(1 - min((int(item.ROINumber) for item in header.StructureSetROISequence), default=1), 0)
    segments = []
    for item in header.StructureSetROISequence:
        value, color = int(item.ROINumber) + shift, drawn.get(item.ROINumber, Dataset()).get("ROIDisplayColor")
        red, green, blue = (int(each) / 255 for each in color) if color else distinct_color(value)
        label = Label(str(item.get("ROIName") or value).strip(), value, (red, green, blue))
        own = [points[:, order] for points in contours.get(item.ROINumber, ())]
        segments.append(Segment.from_mask(label, _enclosed(own, lattice, spacing, scan, source)))
    return Segmentation(tuple(segments), scan)


def _enclosed(contours: list[np.ndarray], lattice: Grid, spacing: float, scan: Grid, source: str) -> Volume:
    """The voxels within contours (P, 3), which are given as indices of `lattice` and lie across its first axis."""
    if not contours:
        return Volume(np.zeros((1, 1, 1), bool), Grid((1, 1, 1), lattice.affine))
    points, planes = np.concatenate(contours)[:, 1:], defaultdict[float, list[np.ndarray]](list)
    low = np.floor(points.min(axis=0))
    shape = tuple(int(count) for count in np.ceil(points.max(axis=0)) - low + 1)
    check_voxel_count(shape, source)
    for contour in contours:
        height = contour[:, 0].mean()
        planes[next((each for each in planes if abs(each - height) < 0.05), height)].append(contour[:, 1:] - low)
    origins = lattice.to_world(np.array([[height, *low] for height in planes]))
    grid, filled = slabs(origins, lattice.affine[:3, 1:3], shape, spacing, scan, source)
    mask = np.zeros(grid.shape, bool)
    for loops, slices in zip(planes.values(), filled, strict=True):
        mask[slices] |= _inside(loops, shape)
    return Volume(mask, grid)


def _inside(loops: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """The pixels whose centres lie within an odd number of loops (P, 2), so that an inner loop is a hole."""
    points, lines, start = vtkPoints(), vtkCellArray(), 0
    points.SetData(numpy_to_vtk(np.pad(np.concatenate(loops), ((0, 0), (0, 1))), deep=True))
    for loop in loops:
        lines.InsertNextCell(len(loop) + 1, [*range(start, start + len(loop)), start])
        start += len(loop)
    outline, stencil, painter = vtkPolyData(), vtkPolyDataToImageStencil(), vtkImageStencilToImage()
    outline.SetPoints(points)
    outline.SetLines(lines)
    stencil.SetInputData(outline)
    stencil.SetOutputWholeExtent(0, shape[0] - 1, 0, shape[1] - 1, 0, 0)
    painter.SetInputConnection(stencil.GetOutputPort())
    painter.Update()
    return vtk_to_numpy(painter.GetOutput().GetPointData().GetScalars()).reshape(shape, order="F") > 0
