"""The table to hand in, from Python."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from explorer.api.arguments import flag, path_ending_in
from explorer.api.table import Table
from explorer.commands.destination import (
    has_contents,
    needs_force_error,
    refuse_to_lose_summary,
)
from explorer.export.summary import formats
from explorer.export.summary.latex import latex
from explorer.export.summary.rows import RefusedRow, SummaryRow
from explorer.export.summary.table import summarise
from explorer.files.data_files import input_file_paths
from explorer.files.disk import refuse_to_overwrite_inputs, write_atomically
from explorer.spec.experiment import Experiment


class Summary:
    """A row for each model and race, with the mean and the spread over its seeds."""

    def __init__(
        self, spec: Experiment, rows: Sequence[SummaryRow | RefusedRow], inputs: Iterable[Path] = ()
    ) -> None:
        self._table = summarise(spec, rows)
        self._is_partial = any(isinstance(row, SummaryRow) and row.is_partial for row in rows)
        self._entrants = [row.entrant for row in rows if isinstance(row, SummaryRow)]
        self._inputs = [*inputs, *input_file_paths(spec)]

    def markdown(self) -> str:
        return formats.markdown(self._table)

    def latex(self) -> str:
        """A `table` environment that needs no package."""
        return latex(self._table)

    def csv(self) -> str:
        """The columns of `table()`."""
        return formats.csv_text(self._table)

    def table(self) -> Table:
        """Each number in a column of its own, and not rounded."""
        return Table({name: list(cells) for name, cells in self._table.numbers.items()})

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a .md, .tex or .csv file, but never over the experiment's own data.

        Only with `force` does it replace anything but a summary that nobody has edited, and that
        has no more rows or runs; or, after an interrupt, anything at all.
        """
        target = path_ending_in(path, *formats.FORMATS)
        refuse_to_overwrite_inputs(target, self._inputs)
        if not flag(force, "force"):
            refuse_to_lose_summary(target, self._entrants, "force=True")
            if self._is_partial and has_contents(target):
                raise needs_force_error(target, "these runs were interrupted", "force=True")
        write_atomically(target, formats.summary_file(self._table, target.suffix.lower()))

    def _repr_html_(self) -> str:
        return formats.html(self._table)

    def __repr__(self) -> str:
        return self.markdown().rstrip()
