"""A worklist on real MRML, with its chores done in this process."""

import csv
import hashlib

from appearance_models.runtime.progress import finish


def settle(desk):
    """As the panel does between two clicks, given time."""
    desk.advance()
    desk.update_tables()
    while chore := next(desk.chores(), None):
        chore.keep(finish(chore.task()))
        desk.advance()
    desk.update_tables()
    return desk


def started(desk, folder):
    desk.folder = str(folder)
    desk.start()
    return settle(desk)


def opened(desk, name):
    desk.want(name)
    return settle(desk).case


def decide(desk, decision, note=""):
    desk.decide(decision, note)
    return settle(desk).case


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["case"]: row for row in csv.DictReader(file)}


def contents(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def volume_of(drawn, name="liver"):
    return drawn.find(name).volume / 1000
