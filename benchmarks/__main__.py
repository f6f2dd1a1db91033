"""Print the table of docs/performance.md: python -m benchmarks [PART ...] [--minutes N]"""

import argparse
import os

PARTS = (
    "throughput",
    "race",
    "network",
    "screens",
    "launch",
    "edit",
    "drawing",
    "charts",
    "switching",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--minutes", type=float, default=30, help="of switching lessons")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the app does
    print("| Measure | Measured | Target |\n|---|---|---|")
    for part in options.parts or PARTS:
        if part == "throughput":
            from benchmarks import throughput

            rows = iter(throughput.measure())
        elif part == "charts":
            from benchmarks import charts

            rows = charts.measure()
        else:
            from benchmarks import window

            rows = window.measure([part], options.minutes)
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)
