import locale
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from appearance_models.io.file_names import file_name, library_path
from appearance_models.io.writing import write_volume
from odd_inputs import ramp


@pytest.mark.parametrize("text", ['<b> "a"?*|', "CON", "nul.txt", "com1 .x", "Lpt9", "end.", "end ", "../up", "a:b"])
def test_any_text_becomes_a_name_that_windows_allows(text):
    name = file_name(text)
    assert not PureWindowsPath(name).is_reserved() and not set(name) & set('<>:"/\\|?*')
    assert not name.startswith(".") and not name.endswith((".", " "))


@pytest.mark.parametrize("text", ["conus", "left kidney", "肝 é", "v1.2", "com10"])
def test_an_ordinary_name_is_kept(text):
    assert file_name(text) == text


def test_windows_is_told_that_paths_are_utf_8_and_numbers_are_left_alone(monkeypatch):
    calls = []
    monkeypatch.setattr(locale, "setlocale", lambda *arguments: calls.append(arguments))
    monkeypatch.setattr(sys, "platform", "win32")
    assert library_path(Path("肝 é.nrrd")) == "肝 é.nrrd" and calls == [(locale.LC_CTYPE, ".UTF-8")]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the locale does not decide how files are named")
def test_an_ascii_locale_reads_an_accented_path_and_refuses_what_it_cannot_name(tmp_path):
    write_volume(ramp(), tmp_path / "é.nrrd")
    script = (
        "import sys; from pathlib import Path; from appearance_models.io import reading, writing\n"
        "scan = reading.read_scan(path := Path(sys.argv[1]))\n"
        "writing.write_volume(scan, path.with_suffix('.nii'))\n"
        "try: writing.write_volume(scan, path.with_name('\\xe8.nrrd'))\n"
        "except writing.InputError as error: print(ascii(error))"
    )
    narrow = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path / "é.nrrd"], env=narrow, text=True)
    assert "UTF-8 locale" in said and (tmp_path / "é.nii").exists()
