"""Answering the question on show: choosing an option, or turning an activity's knobs."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from explorer.analysis import plan
from explorer.lessons.answering import answer_key, assess_attempt, forbidden_word, meets_goals
from explorer.lessons.claims import Findings, entrant_of
from explorer.lessons.posing import first_settings, pose, solutions
from explorer.lessons.question_problems import question_problems
from explorer.lessons.validate import lesson_problems
from explorer.session.dials import Dial, dials_of
from explorer.session.progress import FirstTry
from explorer.session.scene_setter import SceneSetter
from explorer.session.session import Session
from explorer.spec import limits
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Figure, LessonQuestion
from explorer.spec.problems import BadInputError
from explorer.spec.scene import Scene
from explorer.tasks.registry import task_of

News = tuple[str, FirstTry | Literal["done"]]  # a question's title, and what has become of it
_DOES_NOT_FIT = "This question has a fault, or does not fit the lesson's saved changes."


@dataclass(frozen=True)
class Attempt:
    """What the student has done about one question since the lesson was begun."""

    picked: tuple[int, ...] = ()  # the options, in the order in which they were chosen
    chosen: dict[str, Any] = field(default_factory=dict)  # for the knobs that have been moved
    is_revealed: bool = False
    outcome: FirstTry | None = None  # of the first try
    is_done: bool = False  # answered in the end, or given up


class QuestionPlayer:
    """It has the session run the posed question, and so leaves the open experiment as it is."""

    def __init__(self, session: Session, setter: SceneSetter) -> None:
        self.session, self._setter = session, setter
        self.question: LessonQuestion | None = None
        self.dials: list[Dial] = []
        self.fault = ""  # why the question cannot be asked
        self.refusal = ""  # why the last turn of a knob was not taken
        self._written = session.experiment
        self._first_settings: dict[str, Any] = {}
        self._attempts: dict[str, Attempt] = {}
        self._news: list[News] = []
        self._solutions: list[dict[str, Any]] = []  # still to try, for a student who has given up

    @property
    def attempt(self) -> Attempt:
        return self._attempts.get(_key(self.question), Attempt())

    @property
    def scene(self) -> Scene | None:
        """An activity's picture."""
        lesson = self.session.posed.lesson if self.session.posed else None
        return lesson.scenes[0] if lesson else None

    @property
    def has_something_to_reveal(self) -> bool:
        return bool(self.question) and not (self.fault or self.attempt.is_done)

    def has_solution_failed(self, findings: Findings) -> bool:
        """Whether the lesson's own solution has been tried in this run, and misses a goal."""
        if not self.question or self._solutions or not self.attempt.is_revealed:
            return False
        chosen, solution = self.attempt.chosen, self.question.solution
        is_set = "head" not in solution and chosen == solution
        return is_set and any(verdict.status == "fails" for verdict in findings.verdicts)

    def findings(self) -> Findings:
        session, engine = self.session, self.session.engine
        if not (self.question and session.posed):
            return Findings([], [], {})
        chosen, front = self.attempt.chosen, session.playback.front
        return assess_attempt(
            session.posed, self.question, chosen, engine.history, engine.answer, front
        )

    def ask(self, question: LessonQuestion, written: Experiment) -> None:
        """`written` is the experiment that the lesson's words are about."""
        self.question, self._written, self.refusal, self.dials = question, written, "", []
        faults = question_problems(written, question, lesson_problems)
        self.fault = f"{_DOES_NOT_FIT} {faults[0].describe()}" if faults else ""
        if not faults:
            self._first_settings = first_settings(written, question)
            self._pose(self.attempt.chosen)

    def is_asking(self, question: LessonQuestion, written: Experiment) -> bool:
        return self.question == question and self._written == written

    def close(self) -> None:
        self.question, self.dials, self.fault, self._solutions = None, [], "", []
        if self.session.posed:
            self._setter.awaited = self._setter.example = None
            self.session.pose(None)

    def forget_attempts(self) -> None:
        self._attempts, self._news = {}, []

    def take_news(self) -> list[News]:
        """What has been marked since the last call."""
        news, self._news = self._news, []
        return news

    # What the student does

    def pick(self, option: int) -> None:
        """Until the run has decided the answer, a second thought replaces the first."""
        if self.question and not self.fault and option < len(self.question.options):
            is_pending = answer_key(self.question, self.findings()).is_pending
            self._change(picked=(option,) if is_pending else (*self.attempt.picked, option))
            self.follow(self.findings())

    def turn(self, dial: Dial, position: int | None = None) -> None:
        """To one of its values; to the next, if none is given."""
        if position is None:
            position = 0 if dial.position is None else (dial.position + 1) % len(dial.values)
        self._solutions = []
        self._pose(self.attempt.chosen | {dial.path: dial.values[position]})

    def type_example(self, text: str) -> None:
        question, posed = self.question, self.session.posed
        if not (question and posed and (knob := question.knob("example"))):
            return
        text = text[: limits.PROMPT_CHARACTERS].rstrip(" ")  # which would be a token of its own
        try:
            if word := forbidden_word(knob, text):
                raise BadInputError(f"That would be too easy: do without “{word.strip()}”.")
            about = Figure(model=question.model, variant=question.variant)
            task_of(entrant_of(posed, about).task).parse(text)
        except BadInputError as error:
            self.refusal = str(error)
            self.session.request_frame()
        else:
            self._pose(self.attempt.chosen | {"example": text})

    def reveal(self) -> None:
        """Show the right option, or set the knobs to a solution."""
        if not self.question or self.fault:
            return
        outcome = self.attempt.outcome or "missed"
        self._change(picked=(), is_revealed=True, is_done=True, outcome=outcome)
        if self.question.is_activity:
            self._solutions = solutions(self._written, self.question)
            self._pose(self._solutions.pop(0))

    def follow(self, findings: Findings) -> None:
        """Mark the attempt, as far as the findings of the question on show allow."""
        if not self.question or self.fault:
            return
        attempt = self.attempt
        if not self.question.is_activity:
            self._mark_choice(self.question, findings)
        elif meets_goals(findings) and attempt.chosen:
            self._solutions = []
            self._change(is_done=True, outcome=attempt.outcome or "right")
        elif self._solutions and any(x.status == "fails" for x in findings.verdicts):
            self._pose(self._solutions.pop(0))

    def _mark_choice(self, question: LessonQuestion, findings: Findings) -> None:
        attempt, key = self.attempt, answer_key(question, findings)
        if key.is_pending or not attempt.picked or attempt.is_done:
            return
        if not key.right:
            self._change(is_done=True, outcome="unmarked")
        else:
            outcome = "right" if attempt.picked[0] in key.right else "missed"
            self._change(is_done=not key.right.isdisjoint(attempt.picked), outcome=outcome)

    def _change(self, **changes: Any) -> None:
        before, after = self.attempt, replace(self.attempt, **changes)
        if after == before or not self.question:
            return
        self._attempts[_key(self.question)] = after
        if after.outcome and not before.outcome:
            self._news.append((self.question.title, after.outcome))
        if after.is_done and not before.is_done:
            self._news.append((self.question.title, "done"))
        self.session.request_frame()

    def _pose(self, chosen: dict[str, Any]) -> None:
        """Values that fit one by one may still not run together."""
        question, session = self.question, self.session
        assert question
        try:
            posed = plan.checked(pose(self._written, question, chosen))
        except BadInputError as error:
            self.refusal = error.problems[0].message
            session.request_frame()
            return
        self.refusal = ""
        self.dials = dials_of(posed, question, self._first_settings | chosen)
        self._change(chosen=chosen)
        session.pose(posed)
        assert posed.lesson
        self._setter.example = None
        self._setter.select(posed.lesson.scenes[0])
        if question.is_activity or posed.lesson.figures:
            session.race.set_pace("full")
            session.race.run_to(session.playback.total)


def _key(question: LessonQuestion | None) -> str:
    """A question that has been rewritten is a new one."""
    return question.model_dump_json() if question else ""
