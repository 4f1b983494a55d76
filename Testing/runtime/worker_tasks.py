"""Functions for other processes to run, which must be able to import them."""

import os
import time


def surroundings(item):
    return item, os.getpid(), os.environ.get("OPENBLAS_NUM_THREADS")


def linger(path):
    path.write_text(str(os.getpid()))
    time.sleep(60)
