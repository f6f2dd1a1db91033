"""Running a sweep on this machine's cores while the caller waits."""

from explorer.engine.batch import Progress, Stopped
from explorer.engine.engine import Engine
from explorer.processes.worker_process import worker_count
from explorer.spec.problems import BadInputError
from explorer.sweeps.sweep import Sweep


def run_locally(
    sweep: Sweep, workers: int | None, progress: Progress, stopped: Stopped = lambda: False
) -> None:
    """Train the sweep's runs on this machine, and wait. No worker starts if all are cached."""
    if not (jobs := sweep.jobs()):
        return
    threads = max(job.training.threads for job in jobs)
    count = min(len(jobs), workers or max(1, worker_count() // threads))
    with Engine(count, snapshots=False) as engine:
        while True:
            engine.want(sweep.advance(engine))
            progress(sweep.done, sweep.total)
            if sweep.finished or stopped():
                return
            engine.wait(0.25)
            engine.poll()
            varied = any(axis.path.endswith("device") for axis in sweep.axes)
            if engine.absent_device and not varied:
                raise BadInputError(engine.absent_device)
