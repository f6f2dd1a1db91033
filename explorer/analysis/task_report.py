"""How a task was understood, and what its scores rest on: for the panel and for `train` alike."""

from contextlib import suppress
from dataclasses import dataclass

from explorer.analysis import trust
from explorer.analysis.code_notes import code_notes
from explorer.analysis.new_rows import frozen_rows_warning, new_tokens_note
from explorer.analysis.old_task import old_task_note
from explorer.spec import fit
from explorer.spec.experiment import Experiment
from explorer.spec.lineage import as_built
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.task import TaskSpec
from explorer.tasks.baselines import baselines, counting_baselines
from explorer.tasks.data import held_out, tested_task_of
from explorer.tasks.kinds.pictures import PicturesSpec
from explorer.tasks.kinds.table import TableSpec
from explorer.tasks.kinds.text import TextSpec
from explorer.tasks.notes import counted
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.registry import task_of
from explorer.tasks.scoring import TEST_ROWS
from explorer.tasks.tables.settings import columns_of
from explorer.tasks.task import Task

Key = str | int


@dataclass(frozen=True)
class TaskReport:
    """The fields are those of the command line's JSON."""

    input: Key | list[Key] | None  # the columns of a table: each its name, or else its number
    target: Key | None
    examples: int | None  # None where they are endless
    measured: int
    targets: str
    classes: int
    best_guess: float
    notes: list[str]
    counted_losses: dict[str, float]  # on a text


def report_on(experiment: Experiment) -> TaskReport:
    """Describe the task of the main race."""
    spec, task = experiment.task, task_of(experiment.task)
    inputs, target = _columns_used(spec)
    return TaskReport(
        input=inputs if inputs[1:] else next(iter(inputs), None),
        target=target,
        examples=task.example_count,
        measured=len(held_out(spec)),
        targets=_kind_of_targets(task),
        classes=len(task.classes),
        best_guess=baselines(spec).best_guess,
        notes=[*flaws(experiment), *data_notes(experiment), *model_notes(experiment)],
        counted_losses=counting_baselines(spec),
    )


def _columns_used(spec: TaskSpec) -> tuple[list[Key], Key | None]:
    if isinstance(spec, TextSpec) and spec.column:
        return [int(spec.column) if spec.column.isdecimal() else spec.column], None
    if isinstance(spec, PicturesSpec) and spec.target:
        return [], int(spec.target) if spec.target.isdecimal() else spec.target
    if not isinstance(spec, TableSpec):
        return [], None
    columns = columns_of(spec)
    inputs, target = columns.roles
    *given, goal = (columns.names[column] or column + 1 for column in (*inputs, target))
    return given, goal


def _kind_of_targets(task: Task[TaskSpec]) -> str:
    if task.writes:
        return "answer" if isinstance(task, Pairs) else "next_token"
    return "sequence" if task.sequence else "per_row" if task.pooled else "per_position"


def flaws(experiment: Experiment) -> list[str]:
    """A sentence on each race whose scores mislead."""
    sentences: dict[str, str] = {}
    for entrant in entrants(experiment):
        if flaw := trust.flaw_of(entrant.runs[0]):
            sentences.setdefault(
                flaw, f'In "{entrant.variant}": {flaw}' if entrant.variant else flaw
            )
    return list(sentences.values())


def has_recorded_flaw(experiment: Experiment) -> bool:
    return any(trust.has_recorded_flaw(entrant.runs[0]) for entrant in entrants(experiment))


def model_notes(experiment: Experiment) -> list[str]:
    """On models that can see the token that they should predict, and on users' own code."""
    shape = task_of(experiment.task).shape
    models = (as_built(experiment, model) for model in experiment.models)
    peeking = [f"{x.name}: {said}" for x in models if (said := fit.peeking_caution(x, shape))]
    return [*peeking, *code_notes(experiment)]


def data_notes(experiment: Experiment) -> list[str]:
    """On the task's own data, on each model that reads it in other tokens, and on each test set."""
    spec = experiment.task
    notes = list(task_of(spec).notes)
    notes += _notes_on_starts(experiment)
    for name, tested in entrants(experiment)[0].runs[0].tests:
        with suppress(BadInputError):  # its score says why it cannot run
            task, rows = tested_task_of(spec, tested), len(held_out(spec, tested, TEST_ROWS))
            own = list(task.notes)
            if task.example_count and not task.writes:
                total = counted(task.example_count, "picture" if task.shape.grid else "row")
                own.append(f"Its score rests on {rows:,} of its {total}.")
            notes += [f'Test set "{name}": {note}' for note in own if note not in notes]
    return notes


def _notes_on_starts(experiment: Experiment) -> list[str]:
    """Models of which the same holds share one note."""
    models: dict[tuple[str, str], list[str]] = {}
    for entrant in entrants(experiment):
        if not entrant.model.start:
            continue
        run, races = entrant.runs[0], task_of(entrant.task.with_own_tokens()).notes
        own = [note for note in task_of(entrant.task).notes if note not in races]
        said = new_tokens_note(run), frozen_rows_warning(run), old_task_note(run)
        for note in filter(None, [*own, *said]):
            models.setdefault((entrant.variant, note), []).append(entrant.model.name)
    return [
        ", ".join(names) + (f' in "{variant}"' if variant else "") + f": {note}"
        for (variant, note), names in models.items()
    ]


def scored_on(spec: TaskSpec) -> str:
    """What the held-out scores rest on, such as "120 rows"."""
    batch = held_out(spec)
    if isinstance(task_of(spec), Pairs):
        return counted(len(batch), "prompt")
    if task_of(spec).writes:
        return counted(int(batch.scored.sum()), "token")
    return counted(len(batch), "picture" if task_of(spec).shape.grid else "row")
