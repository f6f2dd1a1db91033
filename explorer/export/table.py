"""Measurements as tidy CSV: one row for each number."""

import csv
import io
from collections.abc import Iterable

from explorer.results.history import History
from explorer.spec.experiment import Experiment
from explorer.spec.run import entrants

COLUMNS = ("variant", "model", "seed", "step", "measure", "value")


def measurements_csv(experiment: Experiment, histories: Iterable[History]) -> str:
    """All that the experiment's runs have measured so far, up to each one's last step."""
    known = {history.spec.key: history.measurements for history in histories}
    text = io.StringIO()
    text.write(",".join(COLUMNS) + "\n")
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for entrant in entrants(experiment):
        names = _inert(entrant.variant or experiment.race_name), _inert(entrant.model.name)
        for spec in entrant.runs:
            writer.writerows(
                (*names, spec.seed, step, name, value)
                for step, measured in sorted(known.get(spec.key, {}).items())
                if step <= entrant.steps
                for name, value in sorted(measured.items())
            )
    return text.getvalue()


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
