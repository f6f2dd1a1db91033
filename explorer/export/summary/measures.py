"""Which measures a summary shows for each of its rows."""

from collections.abc import Mapping, Sequence

from explorer.analysis.measures import TEST, measure
from explorer.export.summary.rows import SummaryRow
from explorer.tasks.baselines import baselines

Measures = Mapping[SummaryRow, Sequence[str]]

# In the order of the columns. Any others follow them.
_HEADINGS = {
    "reward": "Reward",
    "preferred": "Preferred",
    "drift": "Drift",
    "variety": "Variety",
    "accuracy": "Accuracy",
    "whole": "Whole answers",
    "forced": "Teacher-forced",
    "generated": "When generating",
    "final": "Final answer",
    "loss": "Loss",
    "character_loss": "Loss per character",
    "old_loss": "Old task: loss",
    "old_accuracy": "Old task: accuracy",
}


def measures_by_row(rows: Sequence[SummaryRow]) -> Measures:
    """Those that suit its task, and of which it has a value or a reason to have none."""
    has_mixed_tokens = len({row.task.classes for row in rows if row.task.writes}) > 1
    found = {}
    for row in rows:
        suited = row.suited_measures(has_mixed_tokens=has_mixed_tokens)
        found[row] = [name for name in suited if row.spread(name) or row.cannot_run(name)]
    return found


def in_order(measures: Measures) -> list[str]:
    present = dict.fromkeys(name for names in measures.values() for name in names)
    others = [name for name in present if name not in _HEADINGS]
    return [name for name in _HEADINGS if name in present] + others


def heading_of(name: str) -> str:
    if name.startswith(TEST):
        return f"Test: {name.removeprefix(TEST)}"
    return _HEADINGS.get(name) or measure(name).title


def best_guess(row: SummaryRow, measures: Measures) -> float | None:
    """It is an accuracy, and so stands only beside one."""
    return baselines(row.entrant.task).best_guess if "accuracy" in measures[row] else None
