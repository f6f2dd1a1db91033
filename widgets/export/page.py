"""One page of a deck or a handout as data, and what a lesson's pages are made from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from explorer.analysis.history import History
from explorer.analysis.trust import flaw_of
from explorer.drawing.short_forms import percent
from explorer.screens.question_screens import QuestionScreen
from explorer.screens.screen import Screen
from explorer.session.model_runs import ModelRuns
from explorer.spec import size
from explorer.spec.experiment import Experiment
from explorer.tasks.registry import task_of


@dataclass(frozen=True)
class Staging:
    """What a lesson is exported from."""

    experiment: Experiment
    recorded: list[History]
    seed_index: int = 0
    last: int | None = None  # no screen shows a later step


class Moment(NamedTuple):
    """A screen as it stands at one step of training."""

    step: int
    screen: Screen


class Result(NamedTuple):
    """A row in the table of what was measured."""

    race: str  # empty if there is only one
    model: str
    parameters: str
    step: str
    accuracy: str
    spread: str


@dataclass(frozen=True)
class Page:
    moments: Sequence[Moment]  # the last is the screen at its own step
    lesson: int | None = None  # which of the class's lessons it belongs to
    follows_prediction: bool = False  # and so may give its answer away
    results: Sequence[Result] = ()  # on a lesson's last screen
    hints: Sequence[str] = ()  # likewise
    questions: Sequence["Page"] = ()  # likewise; they are no slides, and have no number
    answer: Screen | None = None  # a question's screen with its answer, for a deck's next page

    @property
    def screen(self) -> Screen:
        return self.moments[-1].screen

    def numbered(self, number: int, total: int) -> "Page":
        count = f"{number} / {total}"
        moments = [Moment(step, replace(screen, count=count)) for step, screen in self.moments]
        answer = self.answer and replace(self.answer, count=count)
        return replace(self, moments=moments, answer=answer)

    def with_its_questions(self) -> list["Page"]:
        return [self, *(replace(page, lesson=self.lesson) for page in self.questions)]

    def as_question(self, number: int, total: int) -> "Page":
        """Numbered among the questions that are on paper."""

        def placed(screen: Screen | None) -> Screen:
            assert isinstance(screen, QuestionScreen)
            return replace(screen, place=f"Question {number} of {total}", count="")

        return Page([Moment(0, placed(self.screen))], answer=placed(self.answer))


def result_of(runs: ModelRuns, experiment: Experiment) -> Result:
    values, remarks = runs.values("accuracy"), []
    if len(values) > 1:
        remarks.append(f"{percent(min(values))} to {percent(max(values))}")
    if flaw := flaw_of(runs.entrant.runs[0]):
        remarks.append(flaw)
    if unsure := runs.unsure("accuracy"):
        remarks.append(f"Uncertain:{unsure}.")
    remarks += [f"Seed {seed} {end.status} at step {end.step}." for seed, end in runs.endings]
    return Result(
        race=(runs.entrant.variant or experiment.race_name) if experiment.variants else "",
        model=runs.model.name,
        parameters=f"{size.total(runs.model, task_of(runs.entrant.task).shape).parameters:,}",
        step=f"{runs.target:,}",
        accuracy=percent(runs.value("accuracy")),
        spread=" ".join(remarks),
    )
