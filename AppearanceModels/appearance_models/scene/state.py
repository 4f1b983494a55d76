"""What a panel remembers. It lives in a parameter node, so it is saved with the scene and cleared with it."""

import json
from dataclasses import asdict
from typing import Any, Generic, TypeVar

import slicer

from ..settings import Settings

T = TypeVar("T")
S = TypeVar("S", bound=Settings)

OUTPUT = "AppearanceModels.Output"


def nodes_of(scene: slicer.vtkMRMLScene, node_class: str) -> list[Any]:
    return [scene.GetNthNodeByClass(index, node_class) for index in range(scene.GetNumberOfNodesByClass(node_class))]


class State:
    """Base of classes whose attributes are `Value`, `SettingsValue`, `Reference` and `References`.

    States with the same `module` share one parameter node. An instance holds no node, so it outlives a closed scene.
    """

    module: str

    def __init__(self, scene: slicer.vtkMRMLScene) -> None:
        self.scene = scene

    @property
    def node(self) -> slicer.vtkMRMLScriptedModuleNode:
        node = self.scene.GetSingletonNode(self.module, "vtkMRMLScriptedModuleNode")
        if node is None:
            node = slicer.vtkMRMLScriptedModuleNode()
            node.SetName(self.module)
            node.SetSingletonTag(self.module)
            node.SetAttribute("ModuleName", self.module)
            node = self.scene.AddNode(node)
        return node

    def output(self, reference: str, node_class: str, name: str) -> Any:
        """The node that the `Reference` of that name points to. It is made if it is new, or if it was deleted."""
        if getattr(self, reference) is None:
            node = self.scene.AddNewNodeByClass(node_class, self.scene.GenerateUniqueName(name))
            node.SetAttribute(OUTPUT, "true")
            setattr(self, reference, node)
        return getattr(self, reference)

    def discard(self, *references: str) -> None:
        """Remove the nodes that the `Reference` attributes of these names point to."""
        for reference in references:
            if (node := getattr(self, reference)) is not None:
                self.scene.RemoveNode(node)


class _Field:
    def __set_name__(self, owner: type, name: str) -> None:
        self.key = f"{owner.__name__}.{name}"


class Value(_Field, Generic[T]):
    """Anything that JSON can hold."""

    def __init__(self, default: T) -> None:
        self.default = default

    def __get__(self, state: State, owner: type) -> T:
        return json.loads(state.node.GetParameter(self.key) or json.dumps(self.default))

    def __set__(self, state: State, value: T) -> None:
        state.node.SetParameter(self.key, json.dumps(value))


class SettingsValue(_Field, Generic[S]):
    """An instance of a `Settings` class."""

    def __init__(self, kind: type[S]) -> None:
        self.kind = kind

    def __get__(self, state: State, owner: type) -> S:
        return self.kind(**json.loads(state.node.GetParameter(self.key) or "{}"))

    def __set__(self, state: State, settings: S) -> None:
        state.node.SetParameter(self.key, json.dumps(asdict(settings)))


class Reference(_Field):
    """A node, or None once it has been deleted."""

    def __get__(self, state: State, owner: type) -> Any:
        return state.node.GetNodeReference(self.key)

    def __set__(self, state: State, node: slicer.vtkMRMLNode | None) -> None:
        state.node.SetNodeReferenceID(self.key, node.GetID() if node else None)


class References(_Field):
    """A list of nodes, from which deleted ones drop out."""

    def __get__(self, state: State, owner: type) -> list[Any]:
        count = state.node.GetNumberOfNodeReferences(self.key)
        return [node for index in range(count) if (node := state.node.GetNthNodeReference(self.key, index))]

    def __set__(self, state: State, nodes: list[slicer.vtkMRMLNode]) -> None:
        with slicer.util.NodeModify(state.node):
            state.node.RemoveNodeReferenceIDs(self.key)
            for node in nodes:
                state.node.AddNodeReferenceID(self.key, node.GetID())
