"""Settings that are declared once, for the panels, the command line and the model files."""

from dataclasses import dataclass, field, fields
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
    """Base of frozen dataclasses whose fields are all made by `setting`. Values are checked on creation."""

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        hints = get_type_hints(cls)
        return {
            each.name: Declaration(
                each.name, (get_args(hints[each.name]) or (hints[each.name],))[0], each.default, **each.metadata
            )
            for each in fields(cls)
        }

    def __post_init__(self) -> None:
        for each in fields(self):
            value, limits, choices = getattr(self, each.name), each.metadata["limits"], each.metadata["choices"]
            if value is None and each.default is None:
                continue
            if limits and not limits[0] <= value <= limits[1]:
                raise InputError(f"{each.name} is {value}; choose a value from {limits[0]:g} to {limits[1]:g}.")
            if choices and value not in choices:
                raise InputError(f"{each.name} is {value!r}; choose one of {', '.join(choices)}.")
