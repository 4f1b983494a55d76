import io
import json
import zipfile
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from appearance_models.errors import InputError
from appearance_models.formats.archive import Format, format_name
from appearance_models.settings import Settings, setting


@dataclass(frozen=True)
class Options(Settings):
    level: float | None = setting(None, "A level.", limits=(0, 1))


@dataclass(frozen=True)
class Thing:
    name: str
    pair: tuple[int, float]
    tables: tuple[np.ndarray, ...]
    options: dict[str, Options]


FORMAT = Format("thing", 2, Thing)
THING = Thing("肝", (3, 0.1), (np.arange(6.0).reshape(2, 3), np.array([True])), {"a": Options(0.5), "b": Options()})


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
    st.tuples(st.integers(), st.floats(allow_nan=False)),
    arrays.arrays(arrays.floating_dtypes() | arrays.integer_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)),
)
def test_save_and_load_are_exact(name, pair, array):
    data = to_bytes(Thing(name, pair, (array, array.T), THING.options))
    read = from_bytes(data)
    assert (read.name, read.pair, read.options) == (name, pair, THING.options)
    assert (read.tables[0].dtype, read.tables[0].tobytes()) == (array.dtype, array.tobytes())
    assert np.array_equal(read.tables[1], array.T, equal_nan=True)
    assert to_bytes(read) == data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (to_bytes(THING)[:-30], "damaged"),
        (to_bytes(THING, Format("other", 1, Thing)), "kind 'other'"),
        (to_bytes(THING, Format("thing", 3, Thing)), "newer format version 3"),
        (edited("manifest.json", lambda _: b"[" * 100_000), "damaged"),
        (edited("arrays/tables/0.npy", lambda data: data.replace(b"(2, 3), }      ", b"(2, 3000000), }")), "damaged"),
        (edited("arrays/tables/0.npy", lambda data: data.replace(b"}", b" ")), "damaged"),
        (edited("arrays/tables/0.npy", lambda data: data.replace(b"<f8", b"|O8")), "damaged"),
        (with_content(tables=["arrays/tables/0.npy"] * 2), "damaged"),
        (with_content(tables=["../outside.npy"]), "damaged"),
        (with_content(pair=[3, 10**400]), "damaged"),
        (with_content(options={"a": {"level": 7}}), "level is 7"),
    ],
    ids=range(12),
)
def test_a_damaged_foreign_or_newer_file_is_refused_by_name(data, cause):
    with pytest.raises(InputError, match=f"^x.thing: .*{cause}"):
        from_bytes(data)


def test_a_file_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="limit"):
        from_bytes(to_bytes(THING))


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


@given(st.sampled_from(["manifest.json", "arrays/tables/0.npy"]), EDITS)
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
        | st.sampled_from(["manifest.json", "arrays/tables/1.npy"]),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "level"]), inner),
    ),
)
def test_a_fuzzed_manifest_fills_in_only_the_declared_types(field, value):
    if read := read_or_refused(with_content(**{field: value})):
        assert (type(read.name), *map(type, read.pair)) == (str, int, float)
        assert all(isinstance(each, Options) for each in read.options.values())
