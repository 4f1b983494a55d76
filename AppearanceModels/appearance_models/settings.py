"""Settings that are declared once, for the panels, the command line and the model files."""

from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Real
from typing import Any, TypeVar, get_args, get_type_hints

from .errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Declaration:
    """What a user interface needs to offer one setting. A default of None means "automatic"."""

    name: str
    kind: type
    default: Any
    help: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...] | None


def setting(
    default: T, help: str, *, limits: tuple[float, float] | None = None, choices: tuple[str, ...] | None = None
) -> T:
    """Declare a field of a `Settings` class."""
    return field(default=default, metadata={"help": help, "limits": limits, "choices": choices})


@dataclass(frozen=True)
class Settings:
    """Base of frozen dataclasses whose fields are all made by `setting`. Types and values are checked on creation."""

    @classmethod
    @cache
    def declarations(cls) -> dict[str, Declaration]:
        hints = get_type_hints(cls)
        return {
            each.name: Declaration(
                each.name, (get_args(hints[each.name]) or (hints[each.name],))[0], each.default, **each.metadata
            )
            for each in fields(cls)
        }

    def __post_init__(self) -> None:
        for name, declared in self.declarations().items():
            value, limits, choices = getattr(self, name), declared.limits, declared.choices
            if value is None and declared.default is None:
                continue
            if limits and not (isinstance(value, Real) and limits[0] <= float(value) <= limits[1]):
                raise InputError(f"{name} is {value}; choose a value from {limits[0]:g} to {limits[1]:g}.")
            if declared.kind is int and value != int(value):
                raise InputError(f"{name} is {value}; choose a whole number.")
            if choices and value not in choices:
                raise InputError(f"{name} is {value!r}; choose one of {', '.join(choices)}.")
            object.__setattr__(self, name, declared.kind(value))


@dataclass(frozen=True, kw_only=True)
class ScanSettings(Settings):
    """What is said of the scans, for any work on them."""

    modality: str = setting(
        "auto",
        "The kind of scan. Auto is what DICOM or dataset.json declares, or else a guess from the values.",
        choices=("auto", "CT", "MR", "other"),
    )
