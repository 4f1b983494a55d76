"""What a cohort's ``dataset.json`` says, in the Decathlon's or nnU-Net's form."""

import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..imaging.segmentation import Label, Segmentation, distinct_color
from .lists import read_text
from .structures import number_of


@dataclass(frozen=True)
class Dataset:
    """The labels by value, the name of the first channel, and the number of channels.

    `regions` has the values that together make a structure, by the value of its label.
    """

    labels: Mapping[int, Label] = field(default_factory=dict)
    modality: str = ""
    channels: int = 1
    regions: Mapping[int, tuple[int, ...]] = field(default_factory=dict)

    def with_regions(self, drawn: Segmentation) -> Segmentation:
        """A label map's segments, with the regions in place of the values that mean nothing but a part of one."""
        plain = [each for each in drawn.segments if each.label in self.labels.values() or number_of(each.label)]
        if not self.regions or len(plain) < len(drawn.segments) or any(each.identifier for each in plain):
            return drawn
        parts = {value for values in self.regions.values() for value in values} - self.labels.keys()
        segments = [each for each in plain if each.label.value not in parts | self.regions.keys()]
        for value, values in self.regions.items():
            if members := tuple(each for each in plain if each.label.value in values):
                segments.append(replace(Segmentation(members, drawn.grid).union(), label=self.labels[value]))
        return Segmentation(tuple(sorted(segments, key=lambda each: each.label.value)), drawn.grid)


def read_dataset(path: Path) -> Dataset:
    """Labels are ``{"liver": 1}`` and regions ``{"kidney": [1, 2]}`` (nnU-Net), or ``{"1": "liver"}`` (Decathlon)."""
    if not path.is_file():
        return Dataset()
    try:
        described = json.loads(read_text(path))
        named = [_named(key, item) for key, item in described.get("labels", {}).items()]
        channels = described.get("channel_names", described.get("modality"))
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(
            f'{path}: is not understood ({error}). Give the labels as {{"labels": {{"liver": 1}}}}.'
        ) from error
    names, regions = {values[0]: name for name, values in named if len(values) == 1}, {}
    unused = itertools.count(max((value for _, values in named for value in values), default=0) + 1)
    for name, values in sorted((each for each in named if len(each[1]) > 1), key=lambda each: len(each[1])):
        value = next(each for each in itertools.chain(values, unused) if each not in names)
        names[value], regions[value] = name, values
    if isinstance(channels, dict):
        return Dataset(
            labels_named(names), str(channels.get("0") or ""), max(sum(map(str.isdigit, channels)), 1), regions
        )
    return Dataset(labels_named(names), str(channels or ""), 1, regions)


def labels_named(names: Mapping[int, str]) -> dict[int, Label]:
    return {value: Label(name.strip() or str(value), value, distinct_color(value)) for value, name in names.items()}


def _named(key: str, item: Any) -> tuple[str, tuple[int, ...]]:
    """A name and its values, without the background's."""
    name, values = (item, [key]) if isinstance(item, str) and key.isdigit() else (key, item)
    numbers = set(map(int, values if isinstance(values, list) else [values]))
    return name, tuple(sorted(number for number in numbers if 0 < number < 2**31))
