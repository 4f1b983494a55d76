"""Models and results that live in the scene, so that a saved scene needs no other file."""

import base64
import binascii
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import slicer

from ..errors import InputError
from ..formats.archive import Format
from .state import nodes_of

T = TypeVar("T")

KIND = "AppearanceModels.Kind"


@dataclass(frozen=True)
class Stored(Generic[T]):
    """Values of one file format, each in a text node that holds the file's bytes in base 64.

    The node's `KIND` attribute is the format's name. The decoded value is kept on the node until its text changes.
    """

    format: Format[T]

    def nodes(self, scene: slicer.vtkMRMLScene) -> list[slicer.vtkMRMLTextNode]:
        texts = nodes_of(scene, "vtkMRMLTextNode")
        return [node for node in texts if node.GetAttribute(KIND) == self.format.name]

    def add(self, scene: slicer.vtkMRMLScene, value: T, name: str) -> slicer.vtkMRMLTextNode:
        node = slicer.vtkMRMLTextNode()
        node.SetName(scene.GenerateUniqueName(name))
        self.put(node, value)
        return scene.AddNode(node)

    def put(self, node: slicer.vtkMRMLTextNode, value: T) -> None:
        file = io.BytesIO()
        self.format.write(value, file)
        with slicer.util.NodeModify(node):
            node.SetAttribute(KIND, self.format.name)
            node.SetForceCreateStorageNode(node.CreateStorageNodeAlways)
            node.SetText(base64.b64encode(file.getbuffer()).decode("ascii"))
        _remember(node, value)

    def get(self, node: slicer.vtkMRMLTextNode) -> T:
        """The same object at every call, until the node's content changes."""
        if getattr(node, "decoded", None) is None:
            try:
                content = base64.b64decode(node.GetText().encode())
            except binascii.Error as error:
                raise InputError(f"{node.GetName()}: its text has been changed. Load its file again.") from error
            _remember(node, self.format.read(io.BytesIO(content), node.GetName()))
        return node.decoded

    def load(self, scene: slicer.vtkMRMLScene, path: Path) -> slicer.vtkMRMLTextNode:
        return self.add(scene, self.format.load(path), path.stem)

    def save(self, node: slicer.vtkMRMLTextNode, path: Path) -> None:
        self.format.save(self.get(node), path)


def _remember(node: slicer.vtkMRMLTextNode, value: object) -> None:
    if not hasattr(node, "decoded"):
        node.AddObserver(node.TextModifiedEvent, _forget)
    node.decoded = value


def _forget(node: slicer.vtkMRMLTextNode, event: str) -> None:
    node.decoded = None
