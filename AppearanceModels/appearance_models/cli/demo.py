"""``demo``: the whole job on generated sample scans."""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

from .console import Summary, follow, table
from .options import add_executor, executor_from


def add_arguments(parser: ArgumentParser) -> None:
    help = "the folder for the scans, models, scene and page (default: %(default)s)"
    parser.add_argument("-o", "--output", type=Path, default=Path("demo"), metavar="DIR", help=help)
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..samples.demo import MODEL, PAGE, PRIOR, SCENE, demonstrate
    from ..samples.demo_page import write_page

    folder = arguments.output
    with executor_from(arguments) as executor:
        shown = follow(demonstrate(folder, executor), arguments)
    if find_spec("slicer"):  # The wheel slicer-core is not made for every platform.
        from ..scene.demo_scene import write_scene

        write_scene(shown, folder / SCENE)
    write_page(shown, folder / PAGE)
    dice, modes, regions = shown.dice, len(shown.prior.modes), shown.inspection.regions
    lines = [
        f"Trained on {shown.model.report.case_count} synthetic scans, and segmented another:",
        table(["", "Dice"], [[name, f"{value:.3f}"] for name, value in dice.items()]),
        f"The liver's prior has {modes} modes. In a liver with a planted leak, the worst region is: "
        f"{regions[0].description if regions else 'none'}.",
        f"Open {folder / PAGE} in a browser" + (f", or {folder / SCENE} in 3D Slicer." if find_spec("slicer") else "."),
    ]
    data = {"dice": fmean(dice.values()), "structures": dice, "modes": modes, "leak_score": shown.inspection.score}
    files = {"model": folder / MODEL, "prior": folder / PRIOR, "scene": folder / SCENE, "page": folder / PAGE}
    return Summary(data | {"output": folder} | files, "\n".join(lines))
