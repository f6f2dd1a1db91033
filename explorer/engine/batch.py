"""The engine for callers that simply wait: the command line and Python."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from explorer.engine.engine import Engine
from explorer.engine.messages import Goal, Probe
from explorer.results.history import History
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec

Progress = Callable[[int, int], None]  # steps done, of how many
_GATHERING_SECONDS = 0.02  # taking reports in several at a time leaves the cores to the workers


def train_all(
    engine: Engine, runs: Sequence[tuple[RunSpec, int]], progress: Progress | None = None
) -> list[History]:
    """Bring each run to its step. A run may be listed with several steps, and stops at each.

    Raises `BadInputError` if a run asks for a device that is not there.
    """
    histories = {spec.key: engine.history(spec) for spec, _ in runs}
    steps: dict[str, list[int]] = {key: [] for key in histories}
    for spec, step in sorted(runs, key=lambda run: run[1]):
        steps[spec.key].append(step)
    total = sum(own[-1] for own in steps.values())
    goals: dict[str, Goal] = {}
    while True:
        for key, history in histories.items():
            while len(steps[key]) > 1 and history.has(steps[key][0]):
                history.pinned.add(steps[key].pop(0))
        wanted = {key: Goal(own[0], last=len(own) == 1) for key, own in steps.items()}
        if wanted != goals:
            goals = wanted
            engine.want((histories[key].spec, goal) for key, goal in goals.items())
        if engine.absent_device:
            raise BadInputError(engine.absent_device)
        finished = {key for key, own in steps.items() if histories[key].has(own[-1])}
        if progress:
            done = (
                own[-1] if key in finished else engine.progress(histories[key].spec)
                for key, own in steps.items()
            )
            progress(sum(done), total)
        if all(histories[key].has(goal.step) and goal.last for key, goal in goals.items()):
            return [histories[spec.key] for spec, _ in runs]
        engine.wait(0.25)
        time.sleep(_GATHERING_SECONDS)
        engine.poll()


def answer_all(engine: Engine, probes: Sequence[Probe]) -> list[Any]:
    """Wait for the answers. Each probe's run must have a snapshot at its step."""
    answers: dict[Probe, Any] = {}
    while waiting := [probe for probe in probes if answers.get(probe) is None]:
        for probe in waiting:
            if probe.step not in engine.store.histories[probe.key].snapshots:
                raise LookupError(f"no snapshot at step {probe.step} to answer {probe.question}")
        engine.ask(waiting)
        if engine.busy:
            engine.wait(0.25)
        engine.poll()
        answers |= {probe: engine.answer(probe) for probe in waiting}
    return [answers[probe] for probe in probes]
