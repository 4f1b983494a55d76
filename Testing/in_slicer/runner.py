"""Runs inside Slicer: ``runner.py REPORT.json MODULE.Class.test ...`` writes each test's failures to the report."""

import json
import sys
import unittest
from pathlib import Path

import slicer


def failures_of(name):
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromName(name).run(result)
    return "\n".join(text for _, text in result.errors + result.failures)


def main(report, *names):
    sys.path.insert(0, str(Path(__file__).parents[1]))
    outcomes = {}
    for name in names:
        outcomes[name] = failures_of(f"in_slicer.{name}")
        Path(report).write_text(json.dumps(outcomes), encoding="utf-8")


try:
    main(*sys.argv[1:])
finally:
    slicer.util.exit()
