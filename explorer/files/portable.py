"""An experiment for someone else: with its data, but no unused column and no absolute path."""

import csv
import io
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from explorer.files.data_files import (
    Settings,
    each_file,
    each_pretrained,
    seen_from,
    task_settings,
    with_its_folder,
    with_task_settings,
)
from explorer.files.recorded_data import races, with_recorded_data
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.tasks.kinds.table import TableSpec, columns_of
from explorer.tasks.tables.columns import Columns


def portable(experiment: Experiment, folder: Path | None = None) -> Experiment:
    """A model's folder is named as it is seen from `folder`, where the copy will be."""

    def nearby(name: str) -> str:
        if not os.path.isabs(name):
            return name
        path = Path(name)
        if folder and _is_near(folder.resolve(), path.resolve()):
            return with_its_folder(seen_from(folder, path))
        return f"./{path.name}"

    reduced = _with_columns_in_use(with_recorded_data(experiment, None))
    return each_pretrained(without_folders(reduced), nearby)


def without_folders(experiment: Experiment) -> Experiment:
    """Each table and text is then the experiment's own, and no file is read for it."""
    # A Windows path reads both separators.
    return each_file(experiment, lambda own: own | {"file": PureWindowsPath(own["file"]).name})


def _is_near(folder: Path, path: Path) -> bool:
    """Whether the way there passes neither the drive's root nor the name of the user's home."""
    shared = next((each for each in (folder, *folder.parents) if path.is_relative_to(each)), None)
    if shared is None or shared == shared.parent:
        return False
    return shared.is_relative_to(Path.home()) or not path.is_relative_to(Path.home())


def _tasks_by_place(experiment: Experiment) -> list[list[TaskSpec]]:
    """In the order of `task_settings`. A test set has a task in each race."""
    main, *variants = every = races(experiment)
    tests = [[x.tests[test.name] for x in every if x.tests] for test in experiment.tests]
    return [[main.task], *tests, *([variant.task] for variant in variants)]


def _with_columns_in_use(experiment: Experiment) -> Experiment:
    places = _tasks_by_place(experiment)
    wanted = _reduced([task for tasks in places for task in tasks if isinstance(task, TableSpec)])
    if not wanted:
        return experiment
    inherited, settings = wanted.get(experiment.task, {}), task_settings(experiment)
    for place, (first, *_) in enumerate(places):
        changes = wanted.get(first, {}).items()
        own = settings[place]
        settings[place] = own | {k: x for k, x in changes if k in own or x != inherited.get(k)}
    reduced = with_task_settings(experiment, settings)
    for before, after in zip(places, _tasks_by_place(reduced), strict=True):
        for old, new in zip(before, after, strict=True):
            if not wanted.get(old, {}).items() <= dict(new).items():
                raise BadInputError(
                    "a test set's table is read by other columns in each variant, so it cannot be "
                    "reduced to those in use. Give all tables the same header."
                )
    return reduced


def _reduced(specs: Sequence[TableSpec]) -> dict[TaskSpec, Settings]:
    """For each, the settings that read the same rows from a table of only the columns in use."""
    readers = defaultdict(list)
    for spec in dict.fromkeys(specs):
        columns = columns_of(spec)
        readers[spec.contents, spec.separator, columns.header].append((spec, columns))
    found: dict[TaskSpec, Settings] = {}
    for (*_, header), alike in readers.items():
        readings = [columns for _, columns in alike]
        used = sorted({column for each in readings for column in (each.input, each.target)})
        names = [readings[0].names[column] or f"column {column + 1}" for column in used]
        contents = _table(names if header else [], used, readings)
        for spec, columns in alike:
            kept = replace(columns, names=tuple(name if header else "" for name in names))
            found[spec] = {
                "contents": contents,
                "separator": ",",
                "header": header,
                "input": kept.key(used.index(columns.input)),
                "target": kept.key(used.index(columns.target)),
            }
    return found


def _table(header: Sequence[str], used: Sequence[int], readings: Sequence[Columns]) -> str:
    """Each row stays on its line, since notes name rows by those."""
    cells: defaultdict[int, dict[int, str]] = defaultdict(dict)
    if header:
        cells[1] = dict(zip(used, header, strict=True))
    for columns in readings:
        for pair in columns.pairs:
            cells[pair.line] |= {columns.input: pair.input, columns.target: pair.target}
    stream = io.StringIO()
    lines = (cells.get(line) for line in range(1, max(cells, default=0) + 1))
    rows = ([row.get(column, "") for column in used] if row else [] for row in lines)
    csv.writer(stream, lineterminator="\n").writerows(rows)
    return stream.getvalue()
