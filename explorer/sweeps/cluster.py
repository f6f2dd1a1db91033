"""Running a sweep on a Dask cluster while the caller waits."""

import logging
import sys
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import nullcontext, suppress
from typing import Any

from explorer.analysis.version import code_version
from explorer.engine.batch import Progress, Stopped
from explorer.spec.problems import BadInputError
from explorer.sweeps.job import Job, JobOutcome
from explorer.sweeps.remote import train_job
from explorer.sweeps.sweep import Sweep

CONNECT_SECONDS = 10.0
_POLL_SECONDS = 0.1


def run_on_cluster(
    sweep: Sweep,
    scheduler: Any,
    progress: Progress,
    say: Callable[[str], None],
    stopped: Stopped = lambda: False,
) -> None:
    """Train the sweep's runs on a cluster, and wait for all of them.

    `scheduler` is an address, or the caller's own `Client`, which is left open and idle.
    Dask gives a dead worker's runs to another, which gets the same numbers.
    """
    if not (jobs := sweep.jobs()):
        return
    address = address_of(scheduler)
    with _connect(address) if isinstance(scheduler, str) else nullcontext(scheduler) as client:
        if not client.nthreads():
            say(f"The scheduler at {address} has no workers yet. Waiting for one.")
        futures = client.map(train_job, jobs, version=code_version(), pure=False)
        pending = dict(zip(futures, jobs, strict=True))
        try:
            while pending and not stopped():
                for future in [f for f in pending if f.status in ("finished", "error")]:
                    with suppress(TimeoutError):  # its worker has died, so it is trained again
                        sweep.finish(pending[future], _outcome_of(future, pending[future]))
                        del pending[future]
                        future.release()
                if client.status != "running" or any(future.cancelled() for future in pending):
                    raise BadInputError(
                        f"the scheduler at {address} has gone. Run the sweep again to resume it."
                    )
                progress(sweep.done, sweep.total)
                time.sleep(_POLL_SECONDS)
        finally:
            for future in pending:  # or the cluster would go on with them after an interrupt
                future.release()


def address_of(scheduler: Any) -> str:
    """Raises `BadInputError` for what is neither an address nor a `Client` that can be used."""
    if isinstance(scheduler, str):
        return scheduler
    distributed = sys.modules.get("distributed")  # whoever has a Client has imported it
    if not (distributed and isinstance(scheduler, distributed.Client)):
        raise BadInputError(
            'scheduler is an address, such as "tcp://HOST:8786", or a distributed.Client. '
            f"This is of the type {type(scheduler).__name__}."
        )
    if scheduler.asynchronous or scheduler.status != "running":
        raise BadInputError("this Client is closed or asynchronous. Make another: Client(address).")
    return str(scheduler.scheduler.address)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise BadInputError(
            "a scheduler needs Dask. Install it from the project's folder: "
            'pip install ".[cluster]"'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # faults are reported in words
    try:
        if not address.strip():  # Dask would start a cluster of its own
            raise ValueError("the address is empty")
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, AssertionError) as error:
        raise BadInputError(
            f'no Dask scheduler answers at "{address}": {error}. '
            'Use the address that "dask scheduler" prints.'
        ) from None


def _outcome_of(future: Any, job: Job) -> JobOutcome:
    """The outcome of a finished future. Raises `TimeoutError` if its worker has just died."""
    from distributed import KilledWorker

    try:
        outcome: JobOutcome = future.result(timeout=CONNECT_SECONDS)
    except (TimeoutError, CancelledError):
        raise TimeoutError from None
    except KilledWorker:
        return job.failure("It stopped its worker every time, probably for lack of memory.")
    except Exception as error:  # whatever a worker raises spoils only this run
        return job.failure(f"{type(error).__name__}: {error}")
    return outcome
