"""The extension's CMake files and catalog entry agree with the tree, and with the rules of the extensions index."""

import json
import re
import struct

import pytest

import appearance_models
from extension import MODULES, ROOT, TOP, listed_files, needed_files

PROJECT = re.search(r"project\((\w+)\)", TOP)[1]


def setting(name):
    """As the index reads it: one literal string."""
    return re.search(rf'set\(EXTENSION_{name} "([^"$]+)"\)', TOP)[1]


@pytest.fixture
def catalog_entry():
    return json.loads((ROOT / "Resources" / f"{PROJECT}.json").read_text(encoding="utf-8"))


def picture(url):
    """The file of this checkout that a raw address will serve."""
    return ROOT / url.split("/main/", 1)[1]


def test_every_module_is_built():
    assert sorted(path.stem for path in ROOT.glob("*/*.py") if path.stem == path.parent.name) == MODULES


@pytest.mark.parametrize("module", MODULES)
def test_cmake_lists_each_file(module):
    listed, needed = set(listed_files(module)), set(needed_files(module))
    assert not needed - listed, f"add these to {module}/CMakeLists.txt"
    assert not listed - needed, f"remove these from {module}/CMakeLists.txt"


def test_the_modules_can_share_one_folder():
    """There, Slicer takes each loose Python file for a module."""
    files = [name for module in MODULES for name in listed_files(module)]
    assert len({name.lower() for name in files}) == len(files)
    assert [name for name in files if "/" not in name] == [f"{module}.py" for module in MODULES]


def test_the_addresses_name_one_repository(catalog_entry):
    repository = catalog_entry["scm_url"].removesuffix(".git")
    raw = f"{repository.replace('github.com', 'raw.githubusercontent.com')}/{catalog_entry['scm_revision']}/"
    assert repository == setting("HOMEPAGE")
    assert repository.endswith(f"/Slicer{PROJECT}")
    assert all(url.startswith(raw) for url in [setting("ICONURL"), *setting("SCREENSHOTURLS").split()])


def test_the_catalog_entry_agrees_with_cmake(catalog_entry):
    assert catalog_entry["category"] == setting("CATEGORY")
    assert (catalog_entry["build_dependencies"], setting("DEPENDS")) == ([], "NA")


def test_the_icon_and_the_screenshots_exist():
    assert struct.unpack(">2I", picture(setting("ICONURL")).read_bytes()[16:24]) == (128, 128)
    assert all(picture(url).is_file() for url in setting("SCREENSHOTURLS").split())


def test_the_citation_is_of_this_version():
    citation = (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\nversion: {appearance_models.__version__}\n" in citation


def test_the_licence_is_installed_where_a_macos_package_keeps_it():
    assert re.findall(r"install\(FILES LICENSE.txt DESTINATION \${(\w+)}", TOP) == [
        "Slicer_INSTALL_THIRDPARTY_SHARE_DIR"
    ]
