"""Fingerprints that tell whether finished work still holds."""

import hashlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path

import numpy as np


def digest(*values: object) -> str:
    """Of arrays, plain values, and dataclasses and lists of them. Another version of the code gives another."""
    return fingerprint(_code(), *values)


def fingerprint(*values: object) -> str:
    """As `digest`, but of the values alone."""
    result = hashlib.sha256()
    for piece in _pieces(values):
        result.update(piece)
    return result.hexdigest()


def _pieces(value: object) -> Iterator[bytes | memoryview]:
    if isinstance(value, np.ndarray):
        yield from (repr((value.shape, value.dtype)).encode(), np.ascontiguousarray(value).ravel().view(np.uint8).data)
    elif is_dataclass(value):
        yield from _pieces([type(value).__name__, *(getattr(value, each.name) for each in fields(value))])
    elif isinstance(value, list | tuple | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _pieces(item)
    else:
        yield ascii(value).encode()


@cache
def _code() -> bytes:
    return hashlib.sha256(
        b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    ).digest()
