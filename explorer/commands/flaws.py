"""Saying in a terminal why an experiment's scores mislead, if they do."""

from typing import TextIO

from explorer.analysis.task_report import flaws, has_recorded_flaw
from explorer.commands.terminal import print_lines
from explorer.spec.experiment import Experiment


def warn_of_flaws(experiment: Experiment, stream: TextIO | None = None) -> None:
    """Print a warning for each leak or other flaw in the split of the experiment's data."""
    lines = [f"Warning: {flaw}" for flaw in flaws(experiment)]
    if has_recorded_flaw(experiment):
        lines.append("That split is the recording's. For a sound one, use: train FILE --retrain")
    print_lines(lines, stream)
