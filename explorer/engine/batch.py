"""The engine for callers that simply wait: the command line and Python."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from explorer.analysis.history import History
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal, Probe
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec

Progress = Callable[[int, int], None]  # how much is done, of how much
Stopped = Callable[[], bool]
_GATHERING_SECONDS = 0.02  # taking reports in several at a time leaves the cores to the workers


def train_all(
    engine: Engine,
    runs: Sequence[tuple[RunSpec, int]],
    progress: Progress | None = None,
    stopped: Stopped = lambda: False,
) -> list[History]:
    """Bring each run to its step. A run may be listed with several steps, and stops at each.

    Once `stopped` says so, the histories are returned as far as they have got.
    Raises `BadInputError` if a run asks for a device that is not there.
    """
    histories = {spec.key: engine.history(spec) for spec, _ in runs}
    lasts = {spec.key: step for spec, step in sorted(runs, key=lambda run: run[1])}
    engine.want((spec, Goal(step, last=step == lasts[spec.key])) for spec, step in runs)
    while True:
        if engine.absent_device:
            raise BadInputError(engine.absent_device)
        if progress:
            done = (
                last if histories[key].has(last) else engine.progress(histories[key].spec)
                for key, last in lasts.items()
            )
            progress(sum(done), sum(lasts.values()))
        if stopped() or all(histories[spec.key].has(step) for spec, step in runs):
            return [histories[spec.key] for spec, _ in runs]
        engine.wait(0.25)
        time.sleep(_GATHERING_SECONDS)
        engine.poll()


def answer_all(
    engine: Engine, probes: Sequence[Probe], progress: Progress | None = None
) -> list[Any]:
    """Wait for the answers. Each probe's run must have a snapshot at its step."""
    answers: dict[Probe, Any] = {}
    while True:
        waiting = [probe for probe in probes if answers.get(probe) is None]
        if progress:
            progress(len(probes) - len(waiting), len(probes))
        if not waiting:
            return [answers[probe] for probe in probes]
        for probe in waiting:
            if probe.step not in engine.store.histories[probe.key].snapshots:
                raise LookupError(f"no snapshot at step {probe.step} to answer {probe.question}")
        engine.ask(waiting)
        if engine.busy:
            engine.wait(0.25)
        engine.poll()
        answers |= {probe: engine.answer(probe) for probe in waiting}


def wait_until_idle(engine: Engine) -> None:
    """Wait until every worker has loaded torch and has nothing to do."""
    while engine.busy:
        engine.wait(0.25)
        engine.poll()
