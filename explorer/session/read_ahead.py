"""What the first frame of an experiment will ask for, worked out and cached before it does."""

from contextlib import suppress
from pathlib import Path

from explorer.analysis import plan
from explorer.analysis.task_report import data_notes
from explorer.engine.estimates import estimate
from explorer.files.opening import with_files_reread
from explorer.files.sources import Source, open_source
from explorer.spec import reach
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError, Problem
from explorer.spec.run import entrants
from explorer.tasks.baselines import baselines, counting_baselines
from explorer.tasks.registry import task_of
from explorer.tasks.text import Text


def problems(draft: Experiment) -> list[Problem]:
    if not (all_problems := plan.problems(draft)):
        _fill_caches(draft)
    return all_problems


def source(path: Path) -> Source:
    opened = open_source(path)
    _fill_caches(opened.experiment)
    return opened


def changed_tables(experiment: Experiment) -> None:
    with suppress(BadInputError):
        if (reread := with_files_reread(experiment)) != experiment:
            problems(reread)


def _fill_caches(experiment: Experiment) -> None:
    data_notes(experiment)
    for entrant in entrants(experiment):
        baselines(entrant.task)
        counting_baselines(entrant.task)
        if isinstance(task := task_of(entrant.task), Text):
            task.per_character(0)
        estimate(entrant.runs[0])
        reach.encoder_links(entrant.model, task.shape.length, task.shape.grid)
