"""What is worked out from a node, kept for as long as the node lives and the inputs stay the same."""

from collections.abc import Callable
from typing import Any, TypeVar

import slicer

T = TypeVar("T")


def cached(node: slicer.vtkMRMLNode, key: str, inputs: object, compute: Callable[[], T]) -> T:
    if key not in _kept(node) or _kept(node)[key][0] != inputs:
        remember(node, key, compute(), inputs)
    return recall(node, key)


def remember(node: slicer.vtkMRMLNode, key: str, value: object, inputs: object = None) -> None:
    _kept(node)[key] = inputs, value


def recall(node: slicer.vtkMRMLNode | None, key: str) -> Any:
    return _kept(node).get(key, (None, None))[1] if node else None


def forget(node: slicer.vtkMRMLNode, *event: str) -> None:
    _kept(node).clear()


def _kept(node: slicer.vtkMRMLNode) -> dict[str, tuple[object, Any]]:
    return vars(node).setdefault("appearance_models", {})
