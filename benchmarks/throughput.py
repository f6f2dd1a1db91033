"""Training speed, against the script that a user would write with torch's stock modules.

    python -m benchmarks.throughput [--quick]

Each ratio is measured side by side in one run. Loading torch is left out on both sides.
"""

import subprocess
import sys
import time
from pathlib import Path

import psutil

from explorer.engine.batch import train_all
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal
from explorer.files.experiments import parse_experiment
from explorer.files.opening import load_experiment
from explorer.files.presets import OPENING_LESSON, lesson_or_file_path
from explorer.processes.worker_process import worker_count
from explorer.spec import size
from explorer.spec.edits import apply, with_training
from explorer.spec.experiment import Experiment
from explorer.spec.run import RunSpec, entrants
from explorer.tasks.registry import task_of

Row = tuple[str, str, str]
_ROUNDS = 3  # the median counts, since the stock script's speed varies by a fifth

TRANSFORMER = parse_experiment("""
task = { kind = "reverse", length = 16 }
training = { seeds = 6 }
[[models]]
position = "learned"
layers = [{ kind = "attention", heads = 2 }, { kind = "mlp", hidden = 64 }]
""")


def runs_of(experiment: Experiment) -> list[tuple[RunSpec, int]]:
    return [(run, entrant.steps) for entrant in entrants(experiment) for run in entrant.runs]


def race(experiment: Experiment) -> tuple[float, float]:
    """Seconds to train every run with all its measuring, and the peak bytes of all processes."""
    with Engine() as engine:
        warm_up = with_training(experiment, seed=1000, seeds=len(engine.pids))
        while engine.busy:
            engine.wait(0.1)
            engine.poll()
        engine.want((run, Goal(1)) for run, _ in runs_of(warm_up))
        while engine.busy:
            engine.wait(0.1)
            engine.poll()
        processes = [psutil.Process(), *map(psutil.Process, engine.pids)]
        peak, sampled = 0, 0.0

        def sample(done: int, total: int) -> None:
            nonlocal peak, sampled
            if done == total or time.perf_counter() - sampled > 0.5:
                peak = max(peak, sum(process.memory_info().rss for process in processes))
                sampled = time.perf_counter()

        started = time.perf_counter()
        train_all(engine, runs_of(experiment), sample)
        return time.perf_counter() - started, peak


def reference(*arguments: object) -> float:
    """A figure from `benchmarks.stock`, whose torch stays out of this process's memory."""
    command = [sys.executable, "-m", "benchmarks.stock", *map(str, arguments)]
    return float(subprocess.check_output(command, cwd=Path(__file__).parents[1]))


def against_stock(name: str, experiment: Experiment, target: str) -> tuple[Row, float, float]:
    training = experiment.training
    rounds = [
        (*race(experiment), reference(name, training.steps, training.seeds)) for _ in range(_ROUNDS)
    ]
    rounds.sort(key=lambda each: each[2] / each[0])
    seconds, peak, stock = rounds[_ROUNDS // 2]
    least, most = (each[2] / each[0] for each in (rounds[0], rounds[-1]))
    steps = sum(steps for _, steps in runs_of(experiment))
    measured = f"{stock / seconds:.2f}× ({steps / seconds:,.0f} against {steps / stock:,.0f})"
    measured += f"; {least:.2f} to {most:.2f}× in {_ROUNDS} rounds"
    return (f"Steps a second, {name}", measured, target), seconds, peak


def cup() -> list[Row]:
    """The whole lesson: all its races and seeds."""
    row, seconds, peak = against_stock("cup", load_experiment(lesson_or_file_path("cup")), "2×")
    return [row, ("Time and memory, cup", f"{seconds:.1f} s, {peak / 1e6:,.0f} MB", "20 s")]


def measure(steps: int = 600) -> list[Row]:
    """Rows of a table: what was measured, the figure, and its target."""
    transformer = with_training(TRANSFORMER, steps=steps)
    opening = with_training(load_experiment(lesson_or_file_path(OPENING_LESSON)), steps=steps)
    first, seconds, peak = against_stock("transformer", transformer, "3×")
    rows = [first, against_stock(OPENING_LESSON, opening, "4×")[0]]
    share = reference("watching", steps)
    rows.append(("Measuring and probing, of a worker's time", f"{share:.1%}", "under 15%"))

    training = transformer.training
    forward = size.total(transformer.models[0], task_of(transformer.task).shape).multiply_adds
    # The backward pass takes twice the multiply-adds of the forward one.
    rate = 3 * forward * training.batch * training.seeds * steps / seconds
    most = reference("peak") * worker_count()
    measured = f"{rate / most:.0%} of {most / 1e9:.0f} billion multiply-adds a second"
    rows.append(("Share of the matrix-multiply peak, transformer", measured, ""))

    rows.append(("Time and memory, transformer", f"{seconds:.1f} s, {peak / 1e6:,.0f} MB", ""))
    # One experiment has at most 32 seeds, so ten times the seeds is 30 against 3.
    few = with_training(transformer, seeds=3)
    few_seconds = race(few)[0]
    for name, larger in {
        "steps": with_training(few, steps=10 * steps),
        "seeds": with_training(few, seeds=30),
        "length": apply(few, {"task.length": 160}),
    }.items():
        seconds, peak = race(larger)
        measured = f"{seconds:.1f} s ({seconds / few_seconds:.1f}×), {peak / 1e6:,.0f} MB"
        rows.append((f"3 seeds, then ten times the {name}", measured, ""))
    return rows


if __name__ == "__main__":
    for name, measured, target in measure(60 if "--quick" in sys.argv else 600):
        print(f"{name:48}{measured:48}{target}")
