"""Work for the worker's tests."""

import os
import time

from appearance_models.io.atomic import replacing
from appearance_models.runtime.executors import map_steps
from appearance_models.runtime.progress import Progress


def square_and_process(number):
    return number**2, os.getpid()


def squares(numbers, executor=None):
    print("a stray line", end="", flush=True)
    return (yield from map_steps(square_and_process, numbers, "Squaring 平方", executor))


class Counter:
    uses = 0


def count(counter):
    yield Progress("Counting")
    counter.uses += 1
    return counter.uses, os.getpid()


def failure(error):
    yield Progress("Failing")
    raise error


def endless_writing(path, executor=None):
    with replacing(path) as scratch:
        scratch.write_text("half")
        executor.submit(os.getpid).result()
        yield Progress("Waiting")
        executor.submit(time.sleep, 600).result()


def endless_pair(executor=None):
    """Reports the numbers of its own process and of its child's."""
    yield Progress(f"{os.getpid()} {executor.submit(os.getpid).result()}")
    executor.submit(time.sleep, 600).result()
