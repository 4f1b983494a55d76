"""``refine``: a new segmentation, with the boundary where the prior says it is."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError, NotFoundError, listing
from .console import Summary, follow
from .judging import add_inputs, cases_from, chosen_segment, inputs_of, is_batch
from .options import add_executor, add_output, executor_from

if TYPE_CHECKING:
    from ..cohort.finding import FileCase
    from ..imaging.segmentation import Segment, Segmentation
    from ..imaging.volume import Volume
    from ..inspection.classifier import Judge


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser, "FILE", "a .seg.nrrd or a label map that holds the refined structure; for a cohort, a folder")
    parser.add_argument("--region", type=int, metavar="N", help="move only this region, as numbered by inspect")
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..io.atomic import refuse_overwriting
    from ..io.writing import check_writable
    from ..prior.model import PRIOR_FORMAT

    judge, cases, output = PRIOR_FORMAT.load(arguments.prior).judge, cases_from(arguments), arguments.output
    if is_batch(arguments):
        return _many(judge, cases, arguments)
    check_writable(output)
    refuse_overwriting([output], inputs_of(arguments, cases))
    scan, segmentation = cases[0].load()
    region = None if arguments.region is None else arguments.region - 1
    data = _refine_into(
        output, judge, scan, segmentation, chosen_segment(judge.protocol, segmentation, arguments), region
    )
    return Summary(data, f"The score went from {data['score_before']:.3f} to {data['score']:.3f}. Wrote {output}.")


def _many(judge: "Judge", cases: "list[FileCase]", arguments: Namespace) -> Summary:
    from ..io.atomic import refuse_overwriting
    from ..runtime.executors import map_steps

    if arguments.region is not None:
        raise InputError(f"{arguments.image}: holds many scans. Give --region one scan and its segmentation.")
    folder = arguments.output.absolute()
    refuse_overwriting(
        [folder, *(_output(folder, case) for case in cases)],
        [*inputs_of(arguments, cases), *(case.segmentation.parent for case in cases)],
    )
    with executor_from(arguments) as executor:
        results = follow(
            map_steps(partial(_outcome, judge, arguments.label, folder), cases, "Refining", executor), arguments
        )
    done = [each for each in results if isinstance(each, dict)]
    skipped = [each for each in results if isinstance(each, str)]
    if not done:
        raise InputError(listing(arguments.image, skipped))
    return Summary(
        {"output": folder, "cases": done, "skipped": skipped}, f"Refined {len(done)} cases into {folder}.", skipped
    )


def _output(folder: Path, case: "FileCase") -> Path:
    """In the same format as the input where that can be written."""
    from ..io.file_names import SLICER_SEGMENTATION, suffix_of
    from ..io.writing import WRITABLE

    suffix = suffix_of(case.segmentation)
    return folder / f"{Path(case.name).name}{suffix if suffix in WRITABLE else SLICER_SEGMENTATION}"


def _outcome(judge: "Judge", names: Sequence[str], folder: Path, case: "FileCase") -> dict[str, Any] | str:
    try:
        scan, segmentation = case.load()
        segment = judge.protocol.structure_in(segmentation, names)
        return {"name": case.name} | _refine_into(_output(folder, case), judge, scan, segmentation, segment, None)
    except (InputError, NotFoundError) as error:
        return f"{case.name}: is not refined: {error}"


def _refine_into(
    output: Path, judge: "Judge", scan: "Volume", drawn: "Segmentation", segment: "Segment", region: int | None
) -> dict[str, Any]:
    """The file is on the input's own grid, enlarged only if the boundary has moved beyond it."""
    import numpy as np

    from ..imaging.grid import Grid
    from ..imaging.segmentation import Segmentation
    from ..inspection.repair import deformations
    from ..io.writing import write_segmentation

    before, *later = deformations(judge, scan, segment, region)
    after = later[-1] if later else before
    refined = after.outline.segment
    indices = drawn.grid.to_index(np.vstack([drawn.grid.corners, refined.mask.grid.corners])).round()
    write_segmentation(Segmentation((refined,), Grid.around(indices, 1.0).moved(drawn.grid.affine)), output)
    return {
        "output": output,
        "score_before": before.score,
        "score": after.score,
        "volume_change_mm3": refined.volume - segment.volume,
    }
