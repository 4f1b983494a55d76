import argparse
from dataclasses import dataclass

import pytest

from appearance_models.cli.options import add_settings, settings_from
from appearance_models.errors import InputError
from appearance_models.settings import Declaration, Settings, setting


@dataclass(frozen=True)
class Example(Settings):
    part_count: int = setting(3, "Parts, 100% of them.", limits=(1, 9))
    beta: float | None = setting(None, "Smoothing.", limits=(0, 2))
    side: str = setting("in", "Side.", choices=("in", "out"))
    mirror: bool = setting(True, "Mirror.")


@pytest.fixture
def parser():
    parser = argparse.ArgumentParser()
    add_settings(parser, Example)
    return parser


def test_a_declaration_has_the_plain_type_of_an_automatic_setting():
    assert Example.declarations()["beta"] == Declaration("beta", float, None, "Smoothing.", (0, 2), None)


@pytest.mark.parametrize(
    ("values", "message"),
    [({"part_count": 0}, "from 1 to 9"), ({"beta": float("nan")}, "from 0 to 2"), ({"side": "up"}, "one of in, out")],
)
def test_a_wrong_value_is_refused_with_the_right_ones(values, message):
    with pytest.raises(InputError, match=message):
        Example(**values)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", Example()),
        ("--beta auto", Example()),
        ("--part-count 5 --beta 0.5 --side out --no-mirror", Example(5, 0.5, "out", False)),
    ],
)
def test_options_come_from_the_declarations(parser, line, expected):
    assert settings_from(parser.parse_args(line.split()), Example) == expected


def test_help_gives_range_and_default(parser):
    assert "Parts, 100% of them (1 to 9; default: 3)" in " ".join(parser.format_help().split())
