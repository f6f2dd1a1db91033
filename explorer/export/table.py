"""Measurements as tidy CSV: one row for each number."""

import csv
import io
import re
from collections.abc import Iterable

from explorer.analysis.history import History
from explorer.files.seal import CHECKSUM_DIGITS, checksum
from explorer.spec.experiment import Experiment
from explorer.spec.run import Entrant, entrants

RunName = tuple[str, str, int]  # its variant, model and seed

COLUMNS = ("variant", "model", "seed", "step", "measure", "value")
# A CSV has no comments, and any other row or column would disturb the programs that read it. So its
# checksum follows the last time in seconds, as decimals far beyond what a float holds.
_LAST_SECONDS = re.compile(r'(.*,"seconds",)([^,\n]+)(\n.*)', re.DOTALL)
_DECIMALS = 24


def measurements_csv(
    experiment: Experiment,
    histories: Iterable[History],
    until: int | None = None,
    model: str | None = None,
) -> str:
    """All that the experiment's runs have measured so far, up to their last steps or `until`.

    With the name of a `model`, only that one's runs.
    """
    known = {history.spec.key: history for history in histories}
    text = io.StringIO()
    text.write(",".join(COLUMNS) + "\n")
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for entrant in _entrants_of(experiment, model):
        names = _names(experiment, entrant)
        for spec in (spec for spec in entrant.runs if spec.key in known):
            writer.writerows(
                (*names, spec.seed, step, name, value)
                for step, measured in known[spec.key]
                .reported(entrant.step_when_race_is_at(until))
                .items()
                for name, value in sorted(measured.items())
            )
    return _with_checksum(text.getvalue())


def _with_checksum(text: str) -> str:
    if not (parts := _LAST_SECONDS.fullmatch(text)):
        return text
    start, end = f"{parts[1]}{float(parts[2]):.{_DECIMALS}f}", parts[3]
    return start + checksum((start + end).encode()) + end


def exported_runs(data: bytes) -> dict[RunName, int] | None:
    """Each run in a file of measurements, with its last step. None if the file has been edited."""
    text = data.decode("utf-8-sig", errors="replace")
    if not (parts := _LAST_SECONDS.fullmatch(text)):
        return {} if text == ",".join(COLUMNS) + "\n" else None
    seconds, written = parts[2][:-CHECKSUM_DIGITS], parts[2][-CHECKSUM_DIGITS:]
    if written != checksum((parts[1] + seconds + parts[3]).encode()):
        return None
    return {(x["variant"], x["model"], int(x["seed"])): int(x["step"]) for x in csv_rows(data)}


def runs_to_export(experiment: Experiment, model: str | None = None) -> dict[RunName, int]:
    """What `exported_runs` will find, once the experiment has been exported to its last step."""
    return {
        (*_names(experiment, entrant), spec.seed): entrant.steps
        for entrant in _entrants_of(experiment, model)
        for spec in entrant.runs
    }


def _entrants_of(experiment: Experiment, model: str | None) -> list[Entrant]:
    return [each for each in entrants(experiment) if model in (None, each.model.name)]


def _names(experiment: Experiment, entrant: Entrant) -> tuple[str, str]:
    return safe_for_spreadsheets(entrant.variant or experiment.race_name), safe_for_spreadsheets(
        entrant.model.name
    )


def csv_rows(data: bytes) -> list[dict[str, str]]:
    """By the names in its first line. Empty if it is no CSV."""
    csv.field_size_limit(max(len(data), csv.field_size_limit()))  # a student's answer may be long
    text = io.StringIO(data.decode("utf-8-sig", errors="replace"), newline="")
    try:
        return list(csv.DictReader(text, restval=""))
    except csv.Error:
        return []


def csv_bytes(text: str) -> bytes:
    """Without a byte-order mark Excel garbles all but ASCII. Plain ASCII is left without one."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def safe_for_spreadsheets(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
