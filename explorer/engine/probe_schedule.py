"""Which worker answers which probe, and in what order."""

from collections.abc import Iterable

from explorer.analysis.history import History
from explorer.engine import messages
from explorer.engine.estimates import estimate, probe_threads
from explorer.engine.messages import Probe
from explorer.engine.pool import Pool, Worker
from explorer.engine.schedule import Schedule

_PROBES_IN_FLIGHT = 4  # at one worker


def assign_probes(due: Iterable[tuple[Probe, History]], pool: Pool, schedule: Schedule) -> None:
    """Give these probes to the workers, the most urgent first, and take all others away."""
    histories = dict(due)
    at_work = {x: worker for worker in pool.workers for x in worker.probes if x in histories}
    # A worker that is not listening is told nothing more, and gets the latest probes later.
    queues: dict[Worker, list[Probe]] = {w: [] for w in pool.workers if w.ready and w.listens}

    def load(worker: Worker) -> tuple[bool, int]:
        return bool(worker.late), list(at_work.values()).count(worker)

    for probe in histories:
        if all(len(queue) >= _PROBES_IN_FLIGHT for queue in queues.values()):
            break
        if probe not in at_work:
            # A slow one waits for whichever worker is free first.
            most_before = 1 if probe.key in schedule.slow else _PROBES_IN_FLIGHT
            eligible_workers = (
                worker for worker in schedule.eligible_workers(probe.key) if worker in queues
            )
            worker = min(eligible_workers, key=load, default=None)
            if not worker or len(queues[worker]) >= most_before:
                continue
            at_work[probe] = worker
            worker.had_slow |= probe.key in schedule.slow
        if at_work[probe] in queues:
            queues[at_work[probe]].append(probe)
    for worker, queue in queues.items():
        _send_probes(worker, {probe: histories[probe] for probe in queue[:_PROBES_IN_FLIGHT]})


def _send_probes(worker: Worker, queue: dict[Probe, History]) -> None:
    if list(queue) == list(worker.probes):
        return
    new = {x: _unsent_weights(worker, x, queue[x]) for x in queue if x not in worker.probes}
    worker.process.send(messages.Probes(list(queue), new))
    worker.probes = {probe: estimate(history.spec).silence for probe, history in queue.items()}
    worker.unconfirmed += 1


def _unsent_weights(worker: Worker, probe: Probe, history: History) -> messages.Weights | None:
    """The weights to send with a probe; None if the worker already holds those of its step."""
    if worker.holds.get(probe.key) == probe.step:
        return None
    worker.holds[probe.key] = probe.step
    spec = history.spec
    return messages.Weights(spec, history.snapshots[probe.step], probe_threads(spec))
