"""What the CMake files say about the extension, and what the tree holds for it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
TOP = (ROOT / "CMakeLists.txt").read_text(encoding="utf-8")
MODULES = re.findall(r"add_subdirectory\((\w+)\)", TOP)
COMMAND_LINE = (
    "appearance_models/__main__.py",
    "appearance_models/cli/",
    "appearance_models/samples/demo",
    "appearance_models/scene/demo",
    "appearance_models/scene/headless",
)


def listed_files(module):
    """What the module's CMakeLists.txt installs, relative to its folder."""
    text = (ROOT / module / "CMakeLists.txt").read_text(encoding="utf-8")
    return " ".join(re.findall(r"set\(MODULE_PYTHON_(?:SCRIPTS|RESOURCES)\s([^)]*)\)", text)).split()


def needed_files(module):
    """The command line comes only with the pip package."""
    paths = [path for suffix in ("py", "ui", "png") for path in (ROOT / module).rglob(f"*.{suffix}")]
    names = sorted(path.relative_to(ROOT / module).as_posix() for path in paths)
    return [name for name in names if not name.startswith(COMMAND_LINE)]
