"""Judging the answer to a lesson's question, by what its runs show."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from explorer.analysis.history import History
from explorer.engine.messages import Probe
from explorer.lessons.claims import Findings, assess_lesson
from explorer.lessons.posing import Settings
from explorer.lessons.readings import PendingError, Reading
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Knob, LessonQuestion
from explorer.spec.run import RunSpec


@dataclass(frozen=True)
class AnswerKey:
    """Which options of a choice are right. None is while training lasts, or if the run says no."""

    right: frozenset[int] = frozenset()
    is_pending: bool = False


def answer_key(question: LessonQuestion, findings: Findings) -> AnswerKey:
    """`findings` are those of the posed experiment. No option is ever right against them."""
    shown = findings.shown
    statuses = {verdict.status for verdict in findings.verdicts}
    if "fails" in statuses:
        return AnswerKey()
    if "pending" in statuses or any(isinstance(x, PendingError) for x in shown.values()):
        return AnswerKey(is_pending=True)
    if not question.pick:
        return AnswerKey(frozenset(i for i, option in enumerate(question.options) if option.right))
    found = (shown.get(option.figure) for option in question.options)
    readings = [reading for reading in found if isinstance(reading, Reading)]
    if len(readings) < len(question.options):
        return AnswerKey()
    choose = max if question.pick == "highest" else min
    best = choose(readings, key=lambda reading: (reading.least.mean(), reading.most.mean()))
    # Figures that read the same on screen are equally right.
    return AnswerKey(frozenset(i for i, x in enumerate(readings) if x.words() == best.words()))


def answer_in_words(question: LessonQuestion, findings: Findings) -> str:
    """For the lecturer's own screen. Its figures have yet to be filled in."""
    if question.is_activity:
        return question.why
    right = answer_key(question, findings).right
    return "\n".join(
        f"{number + 1} {'is right' if number in right else 'is wrong'}. {option.why}"
        for number, option in enumerate(question.options if right else ())
    )


def assess_attempt(
    posed: Experiment,
    question: LessonQuestion,
    chosen: Settings,
    history: Callable[[RunSpec], History],
    answer: Callable[[Probe], Any],
    step: int | None = None,
) -> Findings:
    """The findings of a posed question. Until a head is chosen, nothing of heads is measured."""
    if question.knob("head") and "head" not in chosen:
        return replace(assess_lesson(posed, history, lambda _: None, step), probes=[], consulted=())
    return assess_lesson(posed, history, answer, step)


def meets_goals(findings: Findings) -> bool:
    return bool(findings.verdicts) and all(x.status == "holds" for x in findings.verdicts)


def forbidden_word(knob: Knob, text: str) -> str:
    """The first of the words that a typed example may not have, and has; else ""."""
    squeezed = "".join(text.casefold().split())
    return next((x for x in knob.without if "".join(x.casefold().split()) in squeezed), "")
