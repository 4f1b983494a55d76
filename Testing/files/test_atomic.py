import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from appearance_models.errors import InputError
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.volume import Volume
from appearance_models.io.atomic import refuse_overwriting, replacing
from appearance_models.io.writing import write_volume


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "result").write_text("earlier")
    return tmp_path / "result"


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


def test_an_interrupted_write_leaves_only_the_earlier_file(earlier):
    with pytest.raises(KeyboardInterrupt), replacing(earlier) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert contents(earlier.parent) == {"result": "earlier"}


def test_what_a_killed_writer_left_goes_with_the_next_write(earlier):
    script = (
        "import os, pathlib, sys; from appearance_models.io.atomic import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as scratch: scratch.write_text('half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, earlier]).returncode == 9
    assert earlier.read_text() == "earlier"
    with replacing(earlier) as scratch:
        scratch.write_text("later")
    assert contents(earlier.parent) == {"result": "later"}


@pytest.mark.parametrize("suffix", [".nrrd", ".nii", ".nii.gz", ".mha"])
@pytest.mark.parametrize("missing", [100, 20_000])
def test_a_full_disk_leaves_only_the_earlier_file(tmp_path, suffix, missing):
    resource = pytest.importorskip("resource", reason="a limit on file size stands in for the full disk")
    volume, path = (
        Volume(np.random.default_rng(0).random((16, 16, 16)), Grid((16, 16, 16), np.eye(4))),
        tmp_path / f"a{suffix}",
    )
    write_volume(volume, path)
    limits, room = resource.getrlimit(resource.RLIMIT_FSIZE), path.stat().st_size - missing
    path.write_text("earlier")
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match="cannot be written"):
            write_volume(volume, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == {path.name: "earlier"}


def test_a_place_that_cannot_hold_a_file_is_named(earlier):
    with pytest.raises(InputError, match="inside: cannot be written"), replacing(earlier / "inside"):
        pass


def test_an_input_is_recognised_under_another_name(earlier):
    earlier.with_name("link").hardlink_to(earlier)
    for output in (earlier.with_name("link"), earlier.parent / "absent" / ".." / earlier.name):
        with pytest.raises(InputError, match="also an input"):
            refuse_overwriting([output], [earlier])
    refuse_overwriting([earlier.with_name("new")], [earlier, earlier.with_name("absent")])


def test_files_are_told_apart_on_a_drive_that_does_not_number_them(earlier, monkeypatch):
    earlier.with_name("other").touch()
    stat = Path.stat
    with monkeypatch.context() as patch:
        patch.setattr(Path, "stat", lambda path, **_: os.stat_result((stat(path)[0], 0, *stat(path)[2:])))
        refuse_overwriting([earlier.with_name("other")], [earlier])
        with pytest.raises(InputError, match="also an input"):
            refuse_overwriting([earlier.parent / "absent" / ".." / earlier.name], [earlier])


@pytest.mark.parametrize("step", ["touch", "replace"], ids=["read-only folder", "open in Excel"])
def test_a_denied_write_is_tried_once_and_not_blamed_on_the_disk(earlier, monkeypatch, step):
    attempts = []

    def deny(path, *_, **__):
        attempts.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, step, deny)
    with pytest.raises(InputError, match=r"denied.*Close it in any program.*may write"), replacing(earlier):
        pass
    assert len(attempts) == 1 and contents(earlier.parent) == {"result": "earlier"}


def test_the_scratch_file_is_short_and_has_ordinary_rights(earlier):
    path = earlier.with_name("a-name-of-usual-length.csv")
    with replacing(path) as scratch:
        assert len(str(scratch)) <= len(str(path))
    assert path.stat().st_mode == earlier.stat().st_mode
