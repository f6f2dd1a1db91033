"""The summary table of the races, at the step on show."""

from explorer.export.summary.rows import SummaryRow
from explorer.export.summary.table import SummaryTable, summarise
from explorer.session.frame import Frame
from explorer.spec.problems import BadInputError


def summary_of(frame: Frame) -> SummaryTable:
    """Of the models that are not hidden. Raises `BadInputError` while one of them is behind."""
    racing = [runs for runs in frame.all_models if not runs.entrant.task.own_model]
    if not racing:
        raise BadInputError("No model that trains is on show, so there is nothing to summarise.")
    frame.check_reached()
    rows = [SummaryRow.at_step(x.entrant, x.track.histories, x.target) for x in racing]
    return summarise(frame.experiment, rows)
