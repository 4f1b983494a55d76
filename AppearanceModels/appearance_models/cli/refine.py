"""``refine``: the whole segmentation, with what is wrong in it mended."""

from argparse import ArgumentParser, Namespace

from ..errors import InputError
from ..settings import ScanSettings
from .console import Summary, batch_summary, follow
from .judging import add_inputs, cases_from, inputs_of
from .options import add_executor, add_output, executor_from, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add_output(parser, "FILE", "a .seg.nrrd or a label map; for a cohort, a folder")
    parser.add_argument("--region", type=int, metavar="N", help="mend only this region, as numbered by inspect")
    add_executor(parser)


def run(arguments: Namespace) -> Summary:
    from ..formats.models import load_either
    from ..io.atomic import refuse_overwriting
    from ..io.writing import check_writable
    from ..reports.triage import RefineJob
    from ..runtime.batch import RESULTS, run_batch, write_table

    job = RefineJob(load_either(arguments.model), arguments.label, settings_from(arguments, ScanSettings).modality)
    (cases, is_batch), output = cases_from(arguments, job.model.channels), arguments.output
    if not is_batch:
        check_writable(output)
        refuse_overwriting([output], inputs_of(arguments, cases))
        data = job.write(job.load(cases[0]), output, None if arguments.region is None else arguments.region - 1)
        text = f"The score went from {data['score_before']:.2f} to {data['score']:.2f}. Wrote {output}."
        return Summary(data | {"output": output}, "\n".join(filter(None, [*data["mended"].split("; "), text])))

    if arguments.region is not None:
        raise InputError(f"{arguments.image}: holds many scans. Give --region one scan and its segmentation.")
    inputs = inputs_of(arguments, cases)
    outputs = [output, output / RESULTS, *(path for case in cases for path in job.outputs(case, output))]
    refuse_overwriting(outputs, [*inputs, *(path.parent for path in inputs[2:])])
    with executor_from(arguments) as executor:
        outcomes = follow(run_batch(job, cases, output, executor), arguments)
    write_table(output / RESULTS, outcomes, dict)
    return batch_summary(outcomes, output, job.words[1])
