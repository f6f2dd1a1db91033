"""Measurements as tidy CSV: one row for each number."""

import csv
import io
from collections.abc import Iterable

from explorer.analysis.history import History
from explorer.spec.experiment import Experiment
from explorer.spec.run import entrants

COLUMNS = ("variant", "model", "seed", "step", "measure", "value")


def measurements_csv(
    experiment: Experiment, histories: Iterable[History], until: int | None = None
) -> str:
    """All that the experiment's runs have measured so far, up to their last steps or `until`."""
    known = {history.spec.key: history for history in histories}
    text = io.StringIO()
    text.write(",".join(COLUMNS) + "\n")
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for entrant in entrants(experiment):
        names = inert(entrant.variant or experiment.race_name), inert(entrant.model.name)
        for spec in (spec for spec in entrant.runs if spec.key in known):
            writer.writerows(
                (*names, spec.seed, step, name, value)
                for step, measured in known[spec.key].reported(entrant.last_by(until)).items()
                for name, value in sorted(measured.items())
            )
    return text.getvalue()


def csv_bytes(text: str) -> bytes:
    """Without a byte-order mark Excel garbles all but ASCII. Plain ASCII is left without one."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
