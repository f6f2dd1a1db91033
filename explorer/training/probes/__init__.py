"""Answers to the questions in `explorer.results.questions`, from a snapshot of the weights."""

from collections.abc import Callable
from typing import Any, TypeVar

from explorer.export import script
from explorer.results import questions
from explorer.results.history import Floats
from explorer.spec.training import Intervention
from explorer.training.probes import beyond, gradient, heads, inside, look, stopwatch
from explorer.training.subject import Subject

Answer = TypeVar("Answer")

_PROBES: dict[type, Callable[[Subject, Any], Any]] = {
    questions.Look: look.look,
    questions.Inside: inside.inside,
    questions.Positions: inside.positions,
    questions.Score: heads.score,
    questions.InputGradient: gradient.by_distance,
    questions.Beyond: beyond.beyond,
    questions.Stopwatch: stopwatch.stopwatch,
    questions.Script: script.answer,
}


def answer(
    subject: Subject, step: int, weights: Floats, question: questions.Question[Answer]
) -> Answer:
    """`subject` is only a vessel for the weights: it must not be a run in training."""
    subject.load(weights)
    asked: Intervention = getattr(question, "intervention", Intervention())
    subject.intervention = subject.spec.intervention_at(step) + asked
    found: Answer = _PROBES[type(question)](subject, question)
    return found
