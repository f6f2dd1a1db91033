"""Print the table of docs/performance.md: python -m benchmarks [PART ...] [--minutes N]"""

import argparse
import importlib
import os
import tempfile

PARTS = {  # each is a function that yields rows, in that module
    **dict.fromkeys(("throughput", "cup"), "throughput"),
    **dict.fromkeys(
        ("race", "network", "screens", "launch", "edit", "saving", "drawing"), "window"
    ),
    **dict.fromkeys(("crowded", "blocks", "large_text", "undo"), "laptop"),
    "reading": "reading",
    "generating": "generating",
    "models": "models",
    "model_window": "model_window",
    **dict.fromkeys(("lora_step", "lora_window"), "lora"),
    "charts": "charts",
    "classes": "classes",
    "weights": "weights",
    "canvas": "canvas",
    "python": "python",
    "switching": "window",
}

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
        module = importlib.import_module(f"benchmarks.{PARTS[part]}")
        measure = getattr(module, "measure" if part == PARTS[part] else part)
        with tempfile.TemporaryDirectory() as os.environ["ATTENTION_EXPLORER_HOME"]:
            for row in measure(options.minutes) if part == "switching" else measure():
                print(f"| {' | '.join(row)} |", flush=True)
