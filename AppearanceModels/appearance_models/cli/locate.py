"""``locate``: a model's parts in a scan, as a Slicer point list."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..segmentation.settings import SegmentSettings
from .console import Summary, table
from .options import add_output, add_settings, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="X.aam")
    parser.add_argument("image", type=Path, metavar="IMAGE")
    add_output(parser, "FILE.mrk.json", "the point list")
    add_settings(parser, SegmentSettings, ["start", "modality"])


def run(arguments: Namespace) -> Summary:
    from ..cohort.finding import FileCase
    from ..formats.aam import MODEL_FORMAT
    from ..imaging.affine import transform
    from ..io.atomic import refuse_overwriting
    from ..io.markups import write_points
    from ..io.placement import to_shown
    from ..segmentation.segmenting import find, start_of

    refuse_overwriting([arguments.output], [arguments.model, arguments.image])
    settings = settings_from(arguments, SegmentSettings)
    model = MODEL_FORMAT.load(arguments.model)
    scan = FileCase.single(arguments.image, channels=model.channels).scan()
    location, shown = find(model, scan, settings), to_shown(scan.grid)
    seen = location.match.seen
    points, scores = location.match.points[seen], location.match.scores[seen]
    names = [f"part {number}" for number, present in enumerate(seen, 1) if present]
    write_points(arguments.output, points, names, [f"correlation {score:.2f}" for score in scores], scan.grid)
    points = transform(shown, points)
    parts = [
        {"name": name, "position": at, "score": score} for name, at, score in zip(names, points, scores, strict=True)
    ]
    rows = [
        [name, *(f"{x:.1f}" for x in at), f"{score:.2f}"] for name, at, score in zip(names, points, scores, strict=True)
    ]
    return Summary(
        {"found": True, "output": arguments.output, "parts": parts, "pose": shown @ start_of(location).pose},
        f"{table(['', 'L', 'P', 'S', 'score'], rows)}\nFound {len(names)} of {len(seen)} parts.",
    )
