"""The one case of a list that is loaded at a time."""

import zlib

import slicer

from .inputs import read_segmentation, reference_grid
from .pairing import outline_nodes, scans_of
from .state import Reference, State, Value


class OpenCase(State):
    scan = Reference()
    segmentation = Reference()
    checksum = Value(0)

    def __init__(self, scene: slicer.vtkMRMLScene, module: str) -> None:
        super().__init__(scene)
        self.module = module

    def enter(self, scan: slicer.vtkMRMLScalarVolumeNode, segmentation: slicer.vtkMRMLSegmentationNode | None) -> None:
        self.scan, self.segmentation = scan, segmentation
        self.checksum = self._checksum()

    def leave(self) -> None:
        """The case leaves the scene, unless the user has worked on it."""
        if self._is_untouched():
            self.discard("segmentation", "scan")
        elif self.segmentation:
            self.segmentation.SetDisplayVisibility(False)

    def _is_untouched(self) -> bool:
        outlines = scans_of(outline_nodes(self.scene)).count(self.scan)
        return bool(self.scan) and outlines == bool(self.segmentation) and self._checksum() == self.checksum

    def _checksum(self) -> int:
        """Of the names and voxels of the segments."""
        grid = reference_grid(self.scan)
        segments = read_segmentation(self.segmentation, grid).segments if grid and self.segmentation else ()
        parts = [
            (each.label.name, zlib.crc32(each.mask.array.data), each.mask.grid.centre.round(2)) for each in segments
        ]
        return zlib.crc32(repr(parts).encode())
