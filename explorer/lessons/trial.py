"""Training a lesson and waiting for its verdicts, for callers without a window."""

from collections.abc import Sequence
from typing import Any

from explorer.analysis.history import History
from explorer.engine.batch import Progress, answer_all, train_all
from explorer.engine.engine import Engine
from explorer.engine.messages import Probe
from explorer.lessons.claims import Findings, assess_lesson, figure_goals
from explorer.spec.experiment import Experiment
from explorer.spec.run import RunSpec, entrants


def all_goals(experiment: Experiment) -> list[tuple[RunSpec, int]]:
    """What to train for a whole lesson: every run to its last step, and to each figure's step."""
    ends = [(spec, entrant.steps) for entrant in entrants(experiment) for spec in entrant.runs]
    return ends + figure_goals(experiment)


def train_and_assess(
    engine: Engine,
    experiment: Experiment,
    goals: Sequence[tuple[RunSpec, int]],
    progress: Progress | None = None,
) -> tuple[Findings, list[History]]:
    """Train to the `goals`, answer the lesson's probes, and return its findings and histories.

    The goals must include those of the figures, so that no verdict is left pending.
    """
    histories = {history.spec.key: history for history in train_all(engine, goals, progress)}
    answers: dict[Probe, Any] = {}
    while True:
        findings = assess_lesson(experiment, lambda spec: histories[spec.key], answers.get)
        if not findings.probes:
            return findings, list(histories.values())
        answers |= zip(findings.probes, answer_all(engine, findings.probes, progress), strict=True)
