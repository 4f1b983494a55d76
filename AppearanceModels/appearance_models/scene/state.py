"""What a panel remembers. It lives in a parameter node, so it is saved with the scene and cleared with it."""

import json
from copy import copy
from typing import Any, Generic, TypeVar

import slicer

from ..formats.scene import PARAMETERS, REFERENCES, STATE_UPGRADES
from ..formats.schema import Transfer

T = TypeVar("T")

OUTPUT = "AppearanceModels.Output"
UNACCEPTED = "AppearanceModels.Unaccepted"  # On a segmentation that is learnt from only if the user ticks it.
LISTED = "AppearanceModels.Listed"  # On the nodes of a worklist's open case, which no other section turns to by itself.
_VERSION = len(STATE_UPGRADES) + 1


def nodes_of(scene: slicer.vtkMRMLScene, node_class: str) -> list[Any]:
    return [scene.GetNthNodeByClass(index, node_class) for index in range(scene.GetNumberOfNodesByClass(node_class))]


class State:
    """Base of classes whose attributes are `Value`, `Reference` and `References`, stored as ``section.name``.

    States with the same `module` share one parameter node. An instance holds no node, so it outlives a closed scene.
    """

    module: str
    section: str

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
        if int(node.GetParameter("version") or 1) < _VERSION and not self.scene.IsImporting():
            _upgrade(node)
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


def _upgrade(node: slicer.vtkMRMLScriptedModuleNode) -> None:
    """A loaded scene's node takes the place of the present one, with whatever version it was saved in."""
    roles: list[str] = []
    with slicer.util.NodeModify(node):
        for new_key in STATE_UPGRADES[int(node.GetParameter("version") or 1) - 1 :]:
            for key in node.GetParameterNames():
                node.SetParameter(new_key(key), node.GetParameter(key))
                node.UnsetParameter(key)
            node.GetNodeReferenceRoles(roles)
            for role in (role for role in roles if new_key(role) != role):
                for index in range(node.GetNumberOfNodeReferences(role)):
                    node.AddNodeReferenceID(new_key(role), node.GetNthNodeReferenceID(role, index))
                node.RemoveNodeReferenceIDs(role)
        node.SetParameter("version", str(_VERSION))


class Value(Generic[T]):
    """A parameter that `formats.scene` declares."""

    def __init__(self, default: T) -> None:
        self.default = default

    def __set_name__(self, owner: type[State], name: str) -> None:
        self.key, self.schema = f"{owner.section}.{name}", PARAMETERS[owner.section][name]

    def __get__(self, state: State, owner: type) -> T:
        text = state.node.GetParameter(self.key)
        return self.schema.convert(json.loads(text), self.key, {}, Transfer(False)) if text else copy(self.default)

    def __set__(self, state: State, value: T) -> None:
        state.node.SetParameter(self.key, json.dumps(self.schema.convert(value, self.key, {}, Transfer(True))))


class _Role:
    def __set_name__(self, owner: type[State], name: str) -> None:
        name = name.lstrip("_")
        assert name in REFERENCES[owner.section].split(), "declare it in formats.scene"
        self.key = f"{owner.section}.{name}"


class Reference(_Role):
    """A node, or None once it has been deleted."""

    def __get__(self, state: State, owner: type) -> Any:
        return state.node.GetNodeReference(self.key)

    def __set__(self, state: State, node: slicer.vtkMRMLNode | None) -> None:
        state.node.SetNodeReferenceID(self.key, node.GetID() if node else None)


class References(_Role):
    """A list of nodes, from which deleted ones drop out."""

    def __get__(self, state: State, owner: type) -> list[Any]:
        count = state.node.GetNumberOfNodeReferences(self.key)
        return [node for index in range(count) if (node := state.node.GetNthNodeReference(self.key, index))]

    def __set__(self, state: State, nodes: list[slicer.vtkMRMLNode]) -> None:
        with slicer.util.NodeModify(state.node):
            state.node.RemoveNodeReferenceIDs(self.key)
            for node in nodes:
                state.node.AddNodeReferenceID(self.key, node.GetID())
