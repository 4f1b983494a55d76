"""The words in which a file's content is declared. The same checks run on writing and on reading.

Arrays and lists name their dimensions, and a name has one size throughout the record that declares it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


@dataclass(frozen=True)
class Transfer:
    """One direction of travel. `array` takes a place and an array or a member's name, and returns array and result."""

    writing: bool
    array: Callable[[str, Any], tuple[np.ndarray, Any]] = lambda place, array: (array, array)


class Schema(Protocol):
    def convert(self, value: Any, place: str, sizes: dict[str, int], transfer: Transfer) -> Any:
        """A value as JSON data, or the reverse. Raises `SchemaError`."""


class SchemaError(ValueError):
    """Names the place that does not fit."""


def _require(holds: object, place: str) -> None:
    if not holds:
        raise SchemaError(place)


def _fits(dimension: str, size: int, sizes: dict[str, int]) -> bool:
    return dimension == "*" or size == (int(dimension) if dimension.isdigit() else sizes.setdefault(dimension, size))


@dataclass(frozen=True)
class Plain:
    kind: type

    def convert(self, value: Any, place: str, sizes: dict[str, int], transfer: Transfer) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        is_number = self.kind in (int, float) and type(value) in (int, float)
        _require(type(value) is self.kind or (is_number and self.kind(value) == value), place)
        return self.kind(value)


TEXT, FLAG, INTEGER, NUMBER = Plain(str), Plain(bool), Plain(int), Plain(float)


@dataclass(frozen=True)
class Array:
    """`kinds` are NumPy's letters for the types that are allowed."""

    dimensions: str
    kinds: str = "f"

    def convert(self, value: Any, place: str, sizes: dict[str, int], transfer: Transfer) -> Any:
        _require(isinstance(value, np.ndarray if transfer.writing else str), place)
        (array, result), dimensions = transfer.array(place, value), self.dimensions.split()
        _require(array.dtype.kind in self.kinds and array.ndim == len(dimensions), place)
        _require(all(_fits(name, size, sizes) for name, size in zip(dimensions, array.shape, strict=True)), place)
        return result


@dataclass(frozen=True)
class List:
    item: Schema
    length: str = "*"
    kind: type = tuple

    def convert(self, value: Any, place: str, sizes: dict[str, int], transfer: Transfer) -> Any:
        _require(isinstance(value, list | tuple) and _fits(self.length, len(value), sizes), place)
        return self.kind(self.item.convert(item, f"{place}/{n}", sizes, transfer) for n, item in enumerate(value))


@dataclass(frozen=True)
class Mapping:
    """Its keys are any text."""

    item: Schema

    def convert(self, value: Any, place: str, sizes: dict[str, int], transfer: Transfer) -> Any:
        _require(isinstance(value, dict), place)
        return {key: self.item.convert(value[key], f"{place}/{n}", sizes, transfer) for n, key in enumerate(value)}


@dataclass(frozen=True)
class Optional:
    item: Schema

    def convert(self, value: Any, place: str, sizes: dict[str, int], transfer: Transfer) -> Any:
        return None if value is None else self.item.convert(value, place, sizes, transfer)


@dataclass(frozen=True)
class Field:
    """A field of a record that a file may lack, or that the class calls by another name."""

    schema: Schema
    default: Any = ...
    attribute: str = ""


class Record:
    """Named fields, read into `kind`: a class or ``dict``. `own` are its dimensions; `check` says what else holds."""

    def __init__(
        self, kind: type, own: str = "", check: Callable[[Any], object] = lambda _: True, /, **fields: Schema | Field
    ) -> None:
        self.kind, self.own, self.check = kind, own.split(), check
        self.fields = {key: each if isinstance(each, Field) else Field(each) for key, each in fields.items()}

    def convert(self, value: Any, place: str, sizes: dict[str, int], transfer: Transfer) -> Any:
        _require(isinstance(value, self.kind if transfer.writing else dict), place)
        inner, items = {name: size for name, size in sizes.items() if name not in self.own}, {}
        for key, field in self.fields.items():
            attribute = field.attribute or key
            item = value.get(key, field.default) if isinstance(value, dict) else getattr(value, attribute)
            items[key if transfer.writing else attribute] = field.schema.convert(
                item, f"{place}/{key}", inner, transfer
            )
        sizes |= {name: size for name, size in inner.items() if name not in self.own}
        result = items if transfer.writing else self.kind(**items)
        _require(self.check(value if transfer.writing else result), place)
        return result


def within(indices: np.ndarray, count: int) -> bool:
    return bool(((indices >= 0) & (indices < count)).all())
