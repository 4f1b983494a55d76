import io
import json
import zipfile
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from appearance_models.errors import InputError
from appearance_models.formats import archive
from appearance_models.formats.archive import Format, format_name
from appearance_models.formats.schema import INTEGER, NUMBER, TEXT, Array, Field, List, Mapping, Optional, Record
from appearance_models.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    level: float | None = setting(None, "A level.", limits=(0, 1))


@dataclass(frozen=True)
class Thing:
    name: str
    pair: tuple[int, int]
    tables: tuple[np.ndarray, ...]
    options: dict[str, Options]


def renamed(content, read):
    content["name"] = content.pop("title")


OPTIONS = Mapping(Record(Options, level=Field(Optional(NUMBER), None)))
FIELDS = {"pair": List(INTEGER, "2"), "tables": List(Array("* N", "biuf")), "options": OPTIONS}
FORMAT = Format("thing", Record(Thing, name=TEXT, **FIELDS), (renamed,))
THING = Thing("肝", (3, 1), (np.arange(6.0).reshape(2, 3), np.ones((1, 3), bool)), {"a": Options(0.5), "b": Options()})


def to_bytes(value, kind=FORMAT):
    file = io.BytesIO()
    kind.write(value, file)
    return file.getvalue()


def from_bytes(data):
    return FORMAT.read(io.BytesIO(data), "x.thing")


def edited(name, change):
    """The file with one member changed, and its checksum made right."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(to_bytes(THING))) as source, zipfile.ZipFile(file, "w") as target:
        for member in source.namelist():
            target.writestr(member, change(source.read(member)) if member == name else source.read(member))
    return file.getvalue()


def with_content(**fields):
    def change(text):
        manifest = json.loads(text)
        return json.dumps(manifest | {"content": manifest["content"] | fields})

    return edited("manifest.json", change)


def spliced(data, edits):
    for place, length, insert in edits:
        data = data[: place % len(data)] + insert + data[place % len(data) + length :]
    return data


def read_or_refused(data):
    try:
        return from_bytes(data)
    except InputError as error:
        assert str(error).startswith("x.thing: ")
        return None


@given(
    st.text(),
    st.tuples(st.integers(), st.integers()),
    arrays.arrays(
        arrays.floating_dtypes() | arrays.integer_dtypes(), arrays.array_shapes(min_dims=2, max_dims=2, min_side=0)
    ),
)
def test_save_and_load_are_exact(name, pair, array):
    data = to_bytes(Thing(name, pair, (array, array[::-1]), THING.options))
    read = from_bytes(data)
    assert (read.name, read.pair, read.options) == (name, pair, THING.options)
    assert (read.tables[0].dtype, read.tables[0].tobytes()) == (array.dtype, array.tobytes())
    assert np.array_equal(read.tables[1], array[::-1], equal_nan=True)
    assert to_bytes(read) == data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (to_bytes(THING)[:-30], "damaged"),
        (to_bytes(THING, Format("other", FORMAT.schema)), "kind 'other'"),
        (to_bytes(THING, Format("thing", FORMAT.schema, (renamed, renamed))), "newer format version 3"),
        (edited("manifest.json", lambda _: b"[" * 100_000), "damaged"),
        (edited("content/tables/0.npy", lambda data: data.replace(b"(2, 3), }      ", b"(2, 3000000), }")), "damaged"),
        (edited("content/tables/0.npy", lambda data: data.replace(b"}", b" ")), "damaged"),
        (edited("content/tables/0.npy", lambda data: data.replace(b"<f8", b"|O8")), "damaged"),
        (with_content(tables=["content/tables/0.npy"] * 2), "damaged"),
        (with_content(tables=["../outside.npy"]), "damaged"),
        (with_content(pair=[3, 0.5]), "damaged"),
        (with_content(options={"a": {"level": 7}}), "level is 7"),
    ],
    ids=range(12),
)
def test_a_damaged_foreign_or_newer_file_is_refused_by_name(data, cause):
    with pytest.raises(InputError, match=f"^x.thing: .*{cause}"):
        from_bytes(data)


def test_the_size_limit_stops_a_zip_bomb_and_no_honest_file(monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 100)
    table = np.resize(np.random.default_rng(0).normal(size=9), (9999, 9))
    large, packed = to_bytes(Thing("", (0, 0), (table,), {})), io.BytesIO()
    assert from_bytes(large).tables[0].shape == (9999, 9)
    with zipfile.ZipFile(io.BytesIO(large)) as source, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name))
    with pytest.raises(InputError, match="limit"):
        from_bytes(packed.getvalue())


def test_an_old_version_is_upgraded_and_a_defaulted_field_may_be_absent():
    old = Format("thing", Record(Thing, title=Field(TEXT, attribute="name"), **FIELDS))
    assert from_bytes(to_bytes(THING, old)).name == THING.name
    assert from_bytes(with_content(options={"a": {}})).options == {"a": Options()}


@pytest.mark.parametrize(
    ("change", "place"),
    [({"tables": (np.ones((1, 2)), np.ones((1, 3)))}, "tables/1"), ({"pair": (1,)}, "pair"), ({"name": 3}, "name")],
)
def test_what_could_not_be_read_is_not_written(tmp_path, change, place):
    with pytest.raises(ValueError, match=place):
        FORMAT.save(replace(THING, **change), tmp_path / "a")
    assert not list(tmp_path.iterdir())


def test_a_file_says_its_format_and_opening_it_writes_nothing(tmp_path):
    FORMAT.save(THING, tmp_path / "a")
    assert FORMAT.load(tmp_path / "a").name == "肝"
    assert [format_name(tmp_path / name) for name in ("a", "absent", ".")] == ["thing", None, None]
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


EDITS = st.lists(
    st.tuples(st.integers(0, 5000), st.integers(0, 3), st.binary(min_size=1, max_size=3)), min_size=1, max_size=3
)


@given(EDITS)
def test_fuzzed_bytes_never_give_another_value(edits):
    read = read_or_refused(spliced(to_bytes(THING), edits))
    assert read is None or to_bytes(read) == to_bytes(THING)


@given(st.sampled_from(["manifest.json", "content/tables/0.npy"]), EDITS)
def test_fuzzed_members_are_read_or_refused(member, edits):
    read = read_or_refused(edited(member, lambda data: spliced(data, edits)))
    assert read is None or all(table.dtype.kind in "biuf" for table in read.tables)


@given(
    st.sampled_from(["name", "pair", "tables", "options"]),
    st.recursive(
        st.none()
        | st.booleans()
        | st.integers()
        | st.floats()
        | st.sampled_from(["manifest.json", "content/tables/1.npy"]),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "level"]), inner),
    ),
)
def test_a_fuzzed_manifest_fills_in_only_the_declared_types(field, value):
    if read := read_or_refused(with_content(**{field: value})):
        assert (type(read.name), *map(type, read.pair)) == (str, int, int)
        assert all(isinstance(each, Options) for each in read.options.values())
