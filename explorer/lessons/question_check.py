"""Trying a lesson's questions out: each choice has an answer, and each activity can be done."""

from collections.abc import Callable
from dataclasses import dataclass

from explorer.engine.batch import Progress
from explorer.engine.engine import Engine
from explorer.lessons.answering import answer_key, meets_goals
from explorer.lessons.claims import Findings, figure_goals
from explorer.lessons.posing import Settings, heads_on_offer, pose, solutions
from explorer.lessons.readings import UnmeasurableError
from explorer.lessons.trial import train_and_assess
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import LessonQuestion
from explorer.tasks.published import absence_of

Assess = Callable[[Settings], Findings]


@dataclass(frozen=True)
class QuestionReport:
    title: str
    works: bool
    measured: str


def check_question(
    engine: Engine,
    experiment: Experiment,
    question: LessonQuestion,
    progress: Progress | None = None,
) -> QuestionReport:
    """Train what the question needs, which is little more if the engine has the lesson's runs."""

    def assess(chosen: Settings) -> Findings:
        posed = pose(experiment, question, chosen)
        return train_and_assess(engine, posed, figure_goals(posed), progress)[0]

    if absence := absence_of(experiment.task):
        works, measured = False, str(absence)
    elif question.is_activity:
        works, measured = _try_activity(experiment, question, assess)
    else:
        works, measured = _try_choice(question, assess({}))
    return QuestionReport(question.title, works, measured)


def _try_choice(question: LessonQuestion, findings: Findings) -> tuple[bool, str]:
    if unmeasured := _why_unmeasured(findings):
        return False, unmeasured
    right = sorted(answer_key(question, findings).right)
    if not right:
        return False, f"Its claims do not hold: {_measured(findings)}"
    words = "Right: " + "; ".join(findings.fill(question.options[i].text) for i in right)
    if question.pick:
        figures = ", ".join(f"{{{option.figure}}}" for option in question.options)
        words += f" ({findings.fill(figures)})"
    return len(right) < len(question.options), words


def _try_activity(
    experiment: Experiment, question: LessonQuestion, assess: Assess
) -> tuple[bool, str]:
    starts: list[Settings] = [{}]
    if question.knob("head"):  # it begins with none, so some head has to be a wrong one
        starts = [{"head": x} for x in heads_on_offer(pose(experiment, question, {}), question)]
    given = next((found for found in map(assess, starts) if not meets_goals(found)), None)
    if given is None:
        return False, "Every head meets its goals." if len(starts) > 1 else "It is met as given."
    tried = []
    for solved in map(assess, solutions(experiment, question)):
        if meets_goals(solved):
            unmeasured = _why_unmeasured(solved)
            return not unmeasured, unmeasured or f"From {_measured(given)} to {_measured(solved)}"
        tried.append(_measured(solved))
    return False, f"Its solution misses the goals: {' | '.join(tried) or 'there is no such head'}"


def _measured(findings: Findings) -> str:
    return "; ".join(f"{x.measured} [needs {x.needed}]" for x in findings.verdicts)


def _why_unmeasured(findings: Findings) -> str:
    errors = ((n, x) for n, x in findings.figures.items() if isinstance(x, UnmeasurableError))
    return " ".join(f"{name}: {error}" for name, error in errors)
