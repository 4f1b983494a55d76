import pytest

from appearance_models.runtime.progress import Progress, finish


def counting(log):
    try:
        yield from (Progress("Counting", done, 2) for done in range(3))
        return "result"
    finally:
        log.append("closed")


def test_finishing_reports_each_step_and_returns_the_result():
    log = []
    assert finish(counting(log), lambda progress: log.append(progress.done)) == "result"
    assert log == [0, 1, 2, "closed"]


def test_an_interrupted_report_closes_the_work():
    def interrupt(_):
        raise KeyboardInterrupt

    log = []
    steps = counting(log)
    with pytest.raises(KeyboardInterrupt):
        finish(steps, interrupt)
    assert log == ["closed"]
