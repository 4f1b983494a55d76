"""Models and results that live in the scene, so that a saved scene needs no other file."""

import base64
import binascii
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import slicer

from ..errors import InputError
from ..formats.archive import Format
from .cache import cached, forget, remember
from .state import Reference, State, nodes_of
from .subjects import Subjects

T = TypeVar("T")

KIND = "AppearanceModels.Kind"


@dataclass(frozen=True)
class Stored(Generic[T]):
    """Values of one file format, each in a text node that holds the file's bytes in base 64.

    The node's `KIND` attribute is the format's name.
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
        self._observed(node)
        remember(node, "value", value)

    def get(self, node: slicer.vtkMRMLTextNode) -> T:
        """The same object at every call, until the node's content changes."""
        return cached(node, "value", None, lambda: self._decoded(self._observed(node)))

    def _observed(self, node: slicer.vtkMRMLTextNode) -> slicer.vtkMRMLTextNode:
        node.AddObserver(node.TextModifiedEvent, forget)
        return node

    def _decoded(self, node: slicer.vtkMRMLTextNode) -> T:
        try:
            return self.format.read(io.BytesIO(base64.b64decode(node.GetText().encode())), node.GetName())
        except binascii.Error as error:
            raise InputError(f"{node.GetName()}: its text has been changed. Load its file again.") from error


class Choice(Protocol):
    """A text node of one of the `kinds` of model, or none. Their files have the `suffixes`."""

    scene: slicer.vtkMRMLScene
    chosen: Any

    @property
    def node(self) -> slicer.vtkMRMLScriptedModuleNode: ...

    @property
    def kinds(self) -> tuple[str, ...]: ...

    @property
    def suffixes(self) -> tuple[str, ...]: ...

    @property
    def suffix(self) -> str: ...

    @property
    def model(self) -> Any: ...

    def open(self, path: Path) -> object: ...

    def save(self, path: Path) -> None: ...


class ModelChoice(State, Generic[T]):
    """The model that every section of a panel works with. What the user adjusts is kept beside the stored model, which
    would take too long to write again at each move of a slider.
    """

    section = "model"
    chosen = Reference()
    stored: Stored[T]
    suffix: str
    attribute: str  # The node's, which holds the adjustment.

    def __init__(self, scene: slicer.vtkMRMLScene) -> None:
        super().__init__(scene)
        self.subjects = Subjects(scene, self.module)

    @property
    def kinds(self) -> tuple[str, ...]:
        return (self.stored.format.name,)

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (self.suffix,)

    @property
    def model(self) -> T:
        """As adjusted: the same object until that changes."""
        stored, text = self.stored.get(self.chosen), self.chosen.GetAttribute(self.attribute)
        return (
            cached(self.chosen, "adjusted", text, lambda: self.adjusted(stored, json.loads(text))) if text else stored
        )

    def adjusted(self, model: T, adjustment: Any) -> T:
        raise NotImplementedError

    def adjust(self, adjustment: object) -> None:
        self.chosen.SetAttribute(self.attribute, json.dumps(adjustment))

    def open(self, path: Path) -> slicer.vtkMRMLTextNode:
        self.chosen = self.stored.add(self.scene, self.stored.format.load(path), path.stem)
        return self.chosen

    def save(self, path: Path) -> None:
        self.stored.format.save(self.model, path)
