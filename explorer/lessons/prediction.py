"""Marking the audience's prediction, as far as this run bears the lesson's answer out."""

from dataclasses import dataclass
from typing import Literal

from explorer.lessons.claims import Findings
from explorer.spec.lesson import Lesson, Prediction
from explorer.spec.scene import Scene


@dataclass(frozen=True)
class Marking:
    """How a prediction turned out.

    `answer` is the index of the right option, and None unless the claims behind it hold.
    """

    answer: int | None
    verdict: Literal["right", "wrong", ""]  # on the guess
    remark: str = ""  # why there is no answer


def result_scene(lesson: Lesson) -> Scene | None:
    """The first scene after the prediction that shows a claim on which its answer rests."""
    if not (asked := lesson.prediction):
        return None
    deciding = set(asked.claims or range(len(lesson.claims)))
    return next((x for x in lesson.scenes[asked.after :] if deciding & set(x.claims)), None)


def mark_prediction(
    asked: Prediction, guess: int | None, findings: Findings, *, changed: bool
) -> Marking:
    """Mark the audience's guess, unless the set-up has `changed` or the claims do not hold yet."""
    verdicts = enumerate(findings.verdicts)
    statuses = {v.status for index, v in verdicts if index in asked.claims or not asked.claims}
    if asked.answer is None or asked.answer >= len(asked.options):
        return Marking(None, "", "This lesson does not mark it. Compare it with the evidence.")
    if changed:
        return Marking(None, "", "The set-up has changed since, so it is not marked.")
    if "fails" in statuses:
        return Marking(None, "", "This run did not come out as the lesson expects.")
    if "pending" in statuses:
        return Marking(None, "", "It is marked when training has ended.")
    verdict: Literal["right", "wrong"] = "right" if guess == asked.answer else "wrong"
    return Marking(asked.answer, "" if guess is None else verdict)
