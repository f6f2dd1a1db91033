"""From format 1 to format 2. No other code knows how format 1 read, cut or split its data.

An experiment of format 1 is split as any other is. A recording of format 1 held the user's file,
so the data that its weights were trained on is prepared once more here, by the rules of that time.
"""

from collections.abc import Sequence
from contextlib import suppress

from explorer.files.data_files import Settings, task_settings, with_task_settings
from explorer.files.format_1 import tables, texts, weights
from explorer.files.format_1.columns import old_columns
from explorer.files.format_1.plain_tables import plain_examples
from explorer.files.recorded_data import with_recorded_data
from explorer.files.recorded_weights import Tensors
from explorer.spec.experiment import FORMAT, Experiment, task_with
from explorer.spec.model import Model
from explorer.spec.prepared import Prepared, RecordedData, Source
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec, races
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out
from explorer.tasks.kinds.own import OwnTask
from explorer.tasks.kinds.table import TableSpec, read_table
from explorer.tasks.kinds.text import TextSpec
from explorer.tasks.registry import task_of
from explorer.tasks.rows import PreparedRows
from explorer.tasks.scoring import (
    HELD_OUT_ROWS,
    TEST_ROWS,
    RecordedSampleSize,
    rows_within_time_budget,
)
from explorer.tasks.tables.layouts import guess_layout
from explorer.tasks.tables.settings import columns_of
from explorer.tasks.texts.prepared import PreparedText

_OF_THE_ROWS = ("file", "contents", "separator", "header", "input", "target")


def current_experiment(experiment: Experiment, *, is_saved: bool = True) -> Experiment:
    """It needs its tables' contents. One that `is_saved` in format 1 keeps its rows and columns.

    One that states no format may be as old, and keeps them only if its models need that.
    """
    settings = task_settings(experiment)
    inherited: Settings = {}  # what the task is given, and so passes on
    for place, own in enumerate(settings):
        is_test = 1 <= place <= len(experiment.tests)
        if is_test and own.keys().isdisjoint(_OF_THE_ROWS):
            continue  # it has the rows of whichever race it tests
        with suppress(BadInputError):  # it is reported when the experiment is checked
            task = task_with(experiment.task, own)
            if not isinstance(task, TableSpec) or not (is_saved or _is_separated(task)):
                continue
            models = () if is_test else experiment.models
            keeps_rows = is_saved or not _is_read_as_models_need(models, task)
            needs_rows = "input" in inherited or (keeps_rows and not _has_old_rows(task))
            needed = _old_rows(task) if needs_rows else {}
            needed |= _so_that_models_fit(task, task.but(**needed), models)
            if "targets" in inherited and not is_test:
                needed.setdefault("targets", task.targets)
            settings[place] = own | needed
            if place == 0:
                inherited = needed
    return with_task_settings(experiment.but(format=FORMAT), settings)


def _is_separated(spec: TableSpec) -> bool:
    """Format 1 could only misread any other table, so nobody wrote an experiment for one."""
    layout = guess_layout(spec.contents) if spec.layout == "auto" else spec.layout
    return layout == "separated" or (spec.layout == "auto" and bool(spec.separator))


def _is_read_as_models_need(models: Sequence[Model], spec: TableSpec) -> bool:
    """Whether it is read today as these models need it: sequences, only if they have decoders."""
    with suppress(BadInputError):
        is_sequence = read_table(spec).examples.cuts.targets == "sequence"
        return all(bool(model.decoder) == is_sequence for model in models)
    return False


def _so_that_models_fit(spec: TableSpec, now: TableSpec, models: Sequence[Model]) -> Settings:
    """A plain table had no `<?>`, which forbids tying. And fewer targets were sequences."""
    needed: Settings = {}
    if any(model.tied for model in models) and plain_examples(spec):
        needed["shared_tokens"] = True
    if models and not _is_read_as_models_need(models, now):
        targets = (plain_examples(spec) or tables.general_examples(spec)).cuts.targets
        if all(bool(model.decoder) == (targets == "sequence") for model in models):
            needed["targets"] = targets
    return needed


def _has_old_rows(spec: TableSpec) -> bool:
    with suppress(BadInputError):
        return columns_of(spec).pairs == old_columns(spec).pairs
    return False


def _old_rows(spec: TableSpec) -> Settings:
    """The settings that give the rows which format 1 found."""
    columns = old_columns(spec)
    return {
        "layout": "separated",
        "separator": columns.rows.separator,
        "header": columns.rows.has_header,
        "input": columns.keys(columns.roles.inputs),
        "target": columns.key(columns.roles.target),
    }


def current_recording(written: Experiment, *, has_runs: bool) -> Experiment:
    """A recording's experiment, with the data of its runs. Without any, it is a mere experiment."""
    current = current_experiment(written)
    return with_recorded_data(current, _recorded_data(written, current)) if has_runs else current


def current_weights(tensors: Tensors, spec: RunSpec) -> Tensors:
    """A recorded run's tensors, with the names that they have today."""
    return tensors if "steps" in tensors else weights.with_names(tensors, spec)


def _recorded_data(written: Experiment, current: Experiment) -> RecordedData:
    found: dict[Source, Prepared] = {}
    for old, new in zip(races(written), races(current), strict=True):
        recipe = new.task.data_recipe()
        own = found.get((recipe, None)) or _prepared(old.task)
        if own:
            found[recipe, None] = _noting_if_mendable(own, new.task, None)
        for name, tested in old.tests.items():
            with suppress(BadInputError):  # no model could run on it
                if test := _prepared_test(old.task, own, tested):
                    found[recipe, new.tests[name].data_recipe()] = _noting_if_mendable(
                        test, new.task, new.tests[name]
                    )
    return RecordedData(found)


def _noting_if_mendable(old: Prepared, spec: TaskSpec, tested: TaskSpec | None) -> Prepared:
    """Some data has a flaw however it is split, and then retraining is not worth offering."""
    if not old.flaw:
        return old
    with suppress(BadInputError):
        new = spec.data_as_prepared(tested)
        return old.model_copy(update={"can_be_mended": not (new and new.flaw)})
    return old


def _prepared(spec: TaskSpec) -> Prepared | None:
    if isinstance(spec, TableSpec):
        return tables.prepared_table(spec)
    if isinstance(spec, TextSpec):
        return texts.prepared_text(spec)
    if spec.own_model:
        return None
    if isinstance(task := task_of(spec), OwnTask):
        return tables.split_by_hash(task.numbered_examples(), next_token=task.next_token)
    return _fewer_rows(spec, None, HELD_OUT_ROWS)


def _prepared_test(spec: TaskSpec, own: Prepared | None, tested: TaskSpec) -> Prepared | None:
    if isinstance(tested, TableSpec) and isinstance(spec, TableSpec):
        assert isinstance(own, PreparedRows)
        return tables.prepared_test(own, tested)
    if isinstance(tested, TextSpec) and isinstance(spec, TextSpec):
        assert isinstance(own, PreparedText)
        return texts.prepared_test(spec, own, tested)
    return _fewer_rows(spec, tested, TEST_ROWS)


def _fewer_rows(spec: TaskSpec, tested: TaskSpec | None, usual: int) -> RecordedSampleSize | None:
    """Long inputs came in few rows, however few answers those had."""
    shape = task_of(tested or spec).shape
    rows = rows_within_time_budget(usual, shape.length, shape.answers)
    return RecordedSampleSize(rows=rows) if len(held_out(spec, tested, usual)) > rows else None
