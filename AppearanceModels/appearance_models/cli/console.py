"""What a command shows: progress bars while it runs, and a summary at the end."""

import json
import math
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..runtime.progress import Progress, Steps, finish

if TYPE_CHECKING:
    from ..runtime.batch import Outcome

T = TypeVar("T")

DONE, FAILED, BAD_INPUT, NOT_FOUND, INTERRUPTED = 0, 1, 2, 3, 130


@dataclass(frozen=True)
class Summary:
    """`data` is printed for ``--json``, and may hold numpy values and paths. Otherwise `text` and `warnings` are."""

    data: Mapping[str, Any]
    text: str = ""
    warnings: Sequence[str] = ()
    status: int = DONE


def show(summary: Summary, as_json: bool) -> None:
    if as_json:
        print(json.dumps(_plain(summary.data), indent=1))
        return
    for stream, lines in ((sys.stdout, [summary.text]), (sys.stderr, summary.warnings)):
        for line in filter(None, lines):
            print(line.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream)


def follow(steps: Steps[T], arguments: Namespace) -> T:
    """Run `steps` with a bar for each stage, or a line for each if the output is no terminal."""
    if arguments.json:
        return finish(steps)
    from tqdm import tqdm

    bars: dict[str, tqdm] = {}

    def report(progress: Progress) -> None:
        if progress.stage not in bars:
            while bars:
                bars.popitem()[1].close()
            bars[progress.stage] = tqdm(
                desc=progress.stage, disable=None, leave=False, bar_format="{l_bar}{bar}| {n}/{total} [{elapsed}]"
            )
            if not sys.stderr.isatty():
                print(progress.stage, file=sys.stderr)
        bars[progress.stage].total = progress.total
        bars[progress.stage].update(progress.done - bars[progress.stage].n)

    try:
        return finish(steps, report)
    finally:
        for bar in bars.values():
            bar.close()


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns: numbers to the right, and text to the left."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    is_text = [any(cell[:1].isalpha() for cell in column[1:]) for column in zip(header, *rows, strict=True)]
    formats = [f"{{:{'<' if text else '>'}{width}}}" for text, width in zip(is_text, widths, strict=True)]
    return "\n".join("  ".join(formats).format(*row).rstrip() for row in (header, *rows))


def _plain(value: Any) -> Any:
    """Strict JSON, in which NaN is null."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)


def batch_summary(outcomes: "Sequence[Outcome]", output: Path, done: str, text: str = "") -> Summary:
    """How every batch ends: each case with its status, and the exit status of the worst."""
    from ..runtime import batch

    names = {
        status: [each.name for each in outcomes if each.status == status]
        for status in (done, batch.EDITED, batch.NOT_FOUND, batch.FAILED)
    }
    cases = [
        {"name": each.name, "status": each.status, "message": each.message, "score": None}
        | {"output": next((output / name for name in each.files), None)}
        | {key: value for key, value in (each.summary or {}).items() if key != "pictures" and each.status == done}
        for each in outcomes
    ]
    resumed = sum(each.resumed for each in outcomes if each.status == done)
    problems = [f"{each.name}: {each.status}: {each.message}" for each in outcomes if each.message]
    data = {"output": output, done: len(names[done]), "resumed": resumed, "cases": cases, "skipped": problems}
    data |= {"edited": names[batch.EDITED], "not_found": names[batch.NOT_FOUND], "failed": names[batch.FAILED]}
    already = f" ({resumed} were already done)" if resumed else ""
    last = f"{done.capitalize()} {len(names[done])} of {len(outcomes)} cases{already}. See {output}."
    status = BAD_INPUT if names[batch.FAILED] else NOT_FOUND if names[batch.NOT_FOUND] else DONE
    return Summary(data, f"{text}\n{last}".strip(), problems, status)
