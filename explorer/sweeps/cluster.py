"""Running a sweep on a Dask cluster while the caller waits."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from explorer.analysis.outcome import RunOutcome
from explorer.analysis.version import code_version
from explorer.engine.batch import Progress
from explorer.spec.problems import BadInputError
from explorer.sweeps.job import Job
from explorer.sweeps.remote import train_job
from explorer.sweeps.sweep import Sweep

CONNECT_SECONDS = 10.0
_POLL_SECONDS = 0.1


def run_on_cluster(
    sweep: Sweep, address: str, progress: Progress, say: Callable[[str], None]
) -> None:
    """Train the sweep's runs on the cluster at `address`, and wait for all of them.

    Dask gives a dead worker's runs to another, which gets the same numbers.
    """
    if not (jobs := sweep.jobs()):
        return
    with _connect(address) as client:
        if not client.nthreads():
            say(f"The scheduler at {address} has no workers yet. Waiting for one.")
        futures = client.map(train_job, jobs, version=code_version(), pure=False)
        pending = dict(zip(futures, jobs, strict=True))
        while pending:
            for future in [f for f in pending if f.status in ("finished", "error")]:
                with suppress(TimeoutError):  # its worker has just died, so it is trained again
                    sweep.finish(pending[future], _outcome_of(future, pending[future]))
                    del pending[future]
                    future.release()
            if client.status != "running" or any(future.cancelled() for future in pending):
                raise BadInputError(
                    f"the scheduler at {address} has gone. Run the sweep again to resume it."
                )
            progress(sweep.done, sweep.total)
            time.sleep(_POLL_SECONDS)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise BadInputError(
            "--scheduler needs Dask. Install it from the project's folder: "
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


def _outcome_of(future: Any, job: Job) -> RunOutcome:
    """The outcome of a finished future. Raises `TimeoutError` if its worker has just died."""
    from distributed import KilledWorker

    try:
        outcome: RunOutcome = future.result(timeout=CONNECT_SECONDS)
    except (TimeoutError, CancelledError):
        raise TimeoutError from None
    except KilledWorker:
        return job.failure("It stopped its worker every time, probably for lack of memory.")
    except Exception as error:  # whatever a worker raises spoils only this run
        return job.failure(f"{type(error).__name__}: {error}")
    return outcome
