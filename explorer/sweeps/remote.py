"""What a Dask worker does with a run."""

import threading

from explorer.analysis.version import code_version
from explorer.plugins.running import PluginError
from explorer.spec.problems import BadInputError
from explorer.sweeps.job import Job, JobOutcome

# Torch's seed and thread count belong to the whole process, so its runs take turns.
_ONE_AT_A_TIME = threading.Lock()


def train_job(job: Job, version: str) -> JobOutcome:
    """Train one run on a Dask worker, unless that has another `version` of the app."""
    if version != code_version():
        return job.failure(
            "The worker has another version of Attention Explorer. Install this one."
        )
    with _ONE_AT_A_TIME:
        from explorer.training.run import train_run

        try:
            return job.outcome(train_run(job, job.steps))
        except PluginError as error:
            return job.failure(str(error))
        except BadInputError as error:
            return job.failure(f"On the worker, {error}")
