"""Write docs/settings.md from the declarations: ``python Testing/settings_page.py``."""

from pathlib import Path

from appearance_models import PriorSettings, SegmentSettings, TrainingSettings

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
INTRODUCTION = """# Settings

The defaults are meant for all anatomy. A setting has the same meaning in the panels, on the command line and in Python,
where `--part-spacing 20` is `TrainingSettings(part_spacing=20)` and `auto` is `None`. A model file keeps the settings
that made it.

<!-- Written by Testing/settings_page.py from the declarations in the code. -->
"""
HEADER = "| option | default | values | meaning |\n|---|---|---|---|\n"
SECTIONS = {
    "Training": (TrainingSettings, "`train`"),
    "Segmenting": (SegmentSettings, "`segment` and `evaluate`; `locate` takes `--start`"),
    "Priors": (PriorSettings, "`build-prior`; `info` takes `--j` and `--beta`"),
}


def row(declaration):
    choices = ", ".join(f"`{choice}`" for choice in declaration.choices or ())
    values = "{:,} to {:,}".format(*declaration.limits) if declaration.limits else choices
    default = "auto" if declaration.default is None else declaration.default
    return f"| `--{declaration.name.replace('_', '-')}` | `{default}` | {values} | {declaration.help} |\n"


def text():
    return INTRODUCTION + "".join(
        f"\n## {title}\n\n`{kind.__name__}`, for {commands}.\n\n{HEADER}"
        + "".join(map(row, kind.declarations().values()))
        for title, (kind, commands) in SECTIONS.items()
    )


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8", newline="\n")
