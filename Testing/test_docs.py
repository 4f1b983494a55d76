"""The manual's examples are run: ``sh`` and ``python`` blocks. In other blocks, commands are only parsed."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import appearance_models
import settings_page
from appearance_models.cli.main import COMMANDS, build_parser
from appearance_models.formats import archive
from appearance_models.imaging import limits
from appearance_models.segmentation.settings import TrainingSettings

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
SHORTCUTS = {"train": ["--effort", "0.01", "--control-points", "80"], "build-prior": ["--vertices", "300"]}


def text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def commands_in(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("appearance-models ")]


@pytest.fixture
def follow(command, demo_folder, tmp_path, monkeypatch):
    """Runs a page's examples in a copy of the demo's folder, with less training. Returns their Python variables."""

    def run(name):
        variables = {}
        for language, block in blocks(text(name)):
            if language == "python":
                exec(block, variables)
            for argv in commands_in(block) if language == "sh" else []:
                if argv[0] != "demo":
                    workers = [] if argv[0] in ("info", "locate") else ["--workers", "1"]
                    outcome = command(*argv, *SHORTCUTS.get(argv[0], []), *workers)
                    assert outcome.status == 0, outcome.err
        return variables

    monkeypatch.setattr("appearance_models.inspection.audit._BRIEF", TrainingSettings(control_points=80, effort=0.01))
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "demo"))
    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    content = page.read_text(encoding="utf-8")
    for argv in (argv for _, block in blocks(content) for argv in commands_in(block) if "--help" not in argv):
        build_parser(argv[:1]).parse_args(argv)
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", content)
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_commands_page(follow):
    follow("commands.md")
    assert all(f"\n## {name}\n" in text("commands.md") for name in COMMANDS)
    named = re.findall(r"`([\w/.-]+\.(?:html|csv|nrrd|aam|mpam|mrml|vtp|json))`", text("commands.md"))
    assert not [name for name in named if not name.startswith(".") and not list(Path().rglob(name))]


def test_the_python_page(follow):
    variables = follow("python.md")
    assert variables["result"].structures[0].name == "left kidney" and variables["custom"].modes[0].mean.shape == (2,)
    assert all(name in text("python.md") for name in appearance_models.__all__)


def test_the_file_formats_page(follow):
    read = follow("file-formats.md")
    assert read["how"]
    np.testing.assert_array_equal(read["profiles"], appearance_models.load_prior("liver.mpam").subjects[0].window)


def test_the_decathlon_page(follow, real_data):
    folder = Path("Task04_Hippocampus")
    for source, target, chosen in [
        *((f"train/{kind}", f"{kind}Tr", slice(8)) for kind in ("images", "labels")),
        *((f"test/{kind}", f"{kind}Tr", slice(1)) for kind in ("images", "labels")),
        ("train/images", "imagesTs", slice(10, 12)),
    ]:
        (folder / target).mkdir(parents=True, exist_ok=True)
        for path in sorted((real_data / "hippocampus" / source).iterdir())[chosen]:
            shutil.copy(path, folder / target)
            (folder / target / f"._{path.name}").touch()
    (folder / "dataset.json").write_text(json.dumps({"labels": {"0": "background", "1": "Anterior", "2": "Posterior"}}))
    follow("decathlon.md")
    assert b"Posterior" in Path("scores.csv").read_bytes()
    assert len(Path("triage/ranking.csv").read_bytes().splitlines()) == 3


def test_the_settings_page_matches_the_declarations():
    assert text("settings.md") == settings_page.text(), "run: python Testing/settings_page.py"


def test_the_stated_limits_are_the_real_ones():
    counts = [f"| {count:,}" for count in (limits.MAX_VOXELS, limits.MAX_SEGMENTS, limits.MAX_VERTICES)]
    sizes = [
        f"to {limits.MAX_MESH_BYTES >> 30} GiB",
        f"| {limits.MAX_LIST_BYTES >> 20} MiB",
        f"| {archive.MAX_BYTES >> 30} GiB",
    ]
    assert all(limit in text("inputs.md") for limit in counts + sizes)
