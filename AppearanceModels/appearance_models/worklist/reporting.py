"""The tables and the report, which describe each case as it was last corrected."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..io.atomic import refuse_overwriting
from ..io.tables import write_csv
from ..reports.ranking import Reviewed, write_report
from ..runtime.batch import Outcome
from ..runtime.executors import map_steps
from ..runtime.progress import Steps, finish
from .folder import COHORT, OWN, VOLUMES
from .preparing import Order, Survey, preparing
from .queue import Worklist


def write_tables(worklist: Worklist) -> None:
    """Every case's volumes, and the accepted cases as a cohort's list."""
    ledger, folder, surveys = worklist.ledger, worklist.folder, worklist.surveys
    names = list(dict.fromkeys(name for survey in surveys.values() for name in survey.volumes))
    rows = (
        [case, ledger.state(case), *map(survey.volumes.get, names), ", ".join(survey.cut), ledger.row(case).note]
        for case, survey in surveys.items()
    )
    write_csv(folder.path / VOLUMES, ["case", "decision", *(f"{name} (ml)" for name in names), "partial", "note"], rows)
    cases = [case for case in ledger.settled() if case.name in ledger.accepted and case.segmentation]
    channels = max((len(case.further) for case in cases), default=0)
    header = ["segmentation", "image", *(f"image {number + 2}" for number in range(channels))]
    files = (
        [folder.relative(each) for each in (case.segmentation, case.image, *case.further) if each] for case in cases
    )
    write_csv(folder.path / COHORT, header, files)


def reporting(worklist: Worklist, path: Path) -> Callable[..., Steps[None]]:
    """A task that inspects each case again, for its pictures. Mere proposals are listed as they were made."""
    folder, ledger = worklist.folder, worklist.ledger
    refuse_overwriting([path], [folder.scans, *(folder.path / name for name in OWN)])
    orders = [worklist.order(name) for name in ledger.cases]
    made = {name: worklist.survey(name) for name in ledger.cases}
    reviews = {name: Reviewed(ledger.state(name), ledger.row(name).note) for name in ledger.cases}
    return partial(_report, [order for order in orders if order.source], made, reviews, folder.scans.name, path)


def _report(
    orders: Sequence[Order],
    surveys: dict[str, Survey],
    reviews: dict[str, Reviewed],
    subject: str,
    path: Path,
    executor: Executor | None = None,
) -> Steps[None]:
    pictured = yield from map_steps(_pictured, orders, "Inspecting", executor)
    surveys = surveys | {order.case.name: survey for order, survey in zip(orders, pictured, strict=True)}
    outcomes = [Outcome(name, each.status, each.message, each.summary) for name, each in surveys.items()]
    reviews = {name: replace(review, volumes=surveys[name].volumes) for name, review in reviews.items()}
    write_report(outcomes, subject, path, reviews)


def _pictured(order: Order) -> Survey:
    return finish(preparing(order, whole=False, pictures=True)).survey
