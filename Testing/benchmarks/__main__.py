"""Print the benchmark table. From the Testing folder: ``python -m benchmarks DATA [SUBJECT ...]``."""

import argparse
import importlib
from pathlib import Path

SUBJECTS = (
    "training",
    "release",
    "accuracy",
    "few_cases",
    "continuing",
    "finding",
    "starts",
    "rotations",
    "channels",
    "network",
    "atlases",
    "robustness",
    "scaling",
    "command_line",
    "priors",
    "boundaries",
    "tuning",
    "verdicts",
    "confidence",
    "audit",
    "inspection",
    "inspection_unplanted",
    "sliders",
    "panel_segmenting",
    "worklist",
    "slicer_start",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of cohorts that docs/cohorts.md describes")
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=f"any of {', '.join(SUBJECTS)} (default: all)")
    arguments = parser.parse_args()
    print("| work | time | peer | its time | ratio | quality |\n|---|---|---|---|---|---|")
    for subject in arguments.subjects or SUBJECTS:
        for row in importlib.import_module(f"benchmarks.{subject}").run(arguments.data.resolve()):
            ratio = f"{row.peer_seconds / row.seconds:.1f}" if row.seconds and row.peer_seconds else ""
            cells = (row.work, duration(row.seconds), row.peer, duration(row.peer_seconds), ratio, row.quality)
            print(f"| {' | '.join(cells)} |", flush=True)


def duration(seconds):
    if seconds is None:
        return ""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s" if seconds < 100 else f"{seconds:.0f} s"


if __name__ == "__main__":
    main()
