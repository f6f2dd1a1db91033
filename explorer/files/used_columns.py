"""Writing an experiment's tables anew, with only the rows and columns that its tasks read."""

import csv
import io
from collections import defaultdict

from explorer.files.data_files import Settings, task_settings, with_task_settings
from explorer.spec.experiment import Experiment
from explorer.spec.fields import canonical_word
from explorer.spec.run import races
from explorer.spec.task import TaskSpec
from explorer.tasks.kinds.table import TableSpec
from explorer.tasks.tables.settings import columns_of

_READING_SETTINGS = ("contents", "layout", "separator", "header")  # these decide a table's cells
Names = dict[str, list[str]]  # of the columns that are the "input", the "target" and "rejected"


class _TrimmedTable:
    """Collects the cells that tasks read from one table, and writes them as a new CSV text.

    Its header names each column as the settings do, so that nothing is left to guess.
    """

    def __init__(self) -> None:
        self._columns: dict[str, int] = {}  # by name: which of the file's it is
        self._cells: defaultdict[int, dict[int, str]] = defaultdict(dict)  # by line and column

    def take(self, spec: TableSpec, wanted: Names) -> Names:
        """Take in what a task reads. Its columns get the `wanted` names, if those are free."""
        columns = columns_of(spec)
        inputs, target = columns.roles
        for row in columns.usable:
            if spec.targets == "answer":
                self._cells[row.line] |= {x: row.as_written(x) for x in columns.used}
            else:  # another task may have taken the same cells as they were written
                self._cells[row.line] = {x: row.cell(x) for x in columns.used} | self._cells[
                    row.line
                ]
        roles = {"input": inputs, "target": (target,)}
        if columns.rejected is not None:
            roles["rejected"] = (columns.rejected,)
        names: Names = {}
        for role, used in roles.items():
            given = wanted.get(role, [])
            if len(given) != len(used):
                given = [columns.names[column][:60] for column in used]
            names[role] = list(map(self._name, used, given))
        return names

    def _name(self, column: int, name: str) -> str:
        """Give a column a name that no other column has, and return it."""
        if not name or name.isdecimal():
            name = f"column {column + 1}"
        taken = {canonical_word(each) for each, own in self._columns.items() if own != column}
        while canonical_word(name) in taken:
            name += "'"
        self._columns[name] = column
        return name

    def text(self) -> str:
        """The table as CSV. Rows stay on their lines where they can, since notes cite those."""
        stream = io.StringIO()
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(self._columns)
        for line in range(1 if 1 in self._cells else 2, max(self._cells, default=0) + 1):
            row = self._cells.get(line)
            writer.writerow([row.get(x, "") for x in self._columns.values()] if row else [])
        return stream.getvalue()


def with_columns_in_use(experiment: Experiment) -> Experiment:
    """The experiment with each table cut down to the rows and columns that its tasks read.

    A variant inherits its columns' names from the task, and a test set from each race.
    """
    given = task_settings(experiment)
    changed = [dict(own) for own in given]
    tables: dict[tuple[object, ...], _TrimmedTable] = defaultdict(_TrimmedTable)
    holders: dict[int, _TrimmedTable] = {}  # by place in the settings

    def take(place: int, spec: TaskSpec, inherited: Names) -> Names:
        if not (isinstance(spec, TableSpec) and spec.contents):
            return {}
        own: Settings = given[place]
        table = tables[tuple(getattr(spec, name) for name in _READING_SETTINGS)]
        if not own.keys().isdisjoint(_READING_SETTINGS):
            table = holders.setdefault(place, table)
        names = table.take(spec, {role: x for role, x in inherited.items() if role not in own})
        for role, name in names.items():
            if role in own or name != inherited.get(role):
                changed[place][role] = name if name[1:] else name[0]
        return names

    main = take(0, experiment.task, {})
    first_variant = 1 + len(experiment.tests)
    for index, race in enumerate(races(experiment)):
        names = take(first_variant + index - 1, race.task, main) if index else main
        for place, tested in enumerate(race.tests.values(), 1):
            take(place, tested, names)
    for place, table in holders.items():
        changed[place] |= {"contents": table.text(), "separator": ",", "header": True}
        if "layout" in changed[place]:  # without one, the separator says it
            changed[place]["layout"] = "auto"
    return with_task_settings(experiment, changed)
