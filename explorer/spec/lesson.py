"""The teaching that an experiment may carry: scenes, claims, things to try and questions."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from explorer.spec import limits
from explorer.spec.fields import Frozen, canonical_word
from explorer.spec.sampling import Sampling
from explorer.spec.scene import Focus, Pane, Scene, pane_list


class Figure(Frozen):
    """A number measured on one model's runs. Text shows it wherever it says {its_name}."""

    model: str = ""  # the first, if absent
    measure: str = "accuracy"
    variant: str = ""
    test: str = ""
    step: int | None = Field(default=None, ge=0)  # the last step, if absent
    over: str = ""  # another figure, to divide by
    # The rest narrow down what some measures look at.
    layer: str = ""  # "layers.0" or "decoder.1"
    head: int | None = Field(default=None, ge=0)
    role: str = ""  # a head's measured description, such as "previous token"
    distance: int | None = Field(default=None, ge=0)  # from the answer; the greatest, if absent
    length: int | None = Field(default=None, ge=1, le=10**6)
    width: int | None = Field(default=None, ge=1, le=10**6)
    sampling: Sampling | None = None
    example: str = Field("", max_length=limits.PROMPT_CHARACTERS)
    second: str = Field("", max_length=limits.PROMPT_CHARACTERS)  # for patching to compare with
    answer: str = Field("", max_length=200)  # a token; the model's own answer, if absent


class Claim(Frozen):
    """A statement about a figure, or about its distance from another, that the program tests."""

    text: str
    figure: str
    minus: str = ""
    over: str = ""
    at_least: float | None = None
    at_most: float | None = None
    across: Literal["mean", "median", "every_seed"] = "mean"
    basis: Literal["observed", "theorem"] = "observed"
    argument: str = ""


class Prediction(Frozen):
    """What the audience is asked before any result is shown."""

    question: str
    options: tuple[str, ...] = Field(default=(), max_length=6)
    answer: int | None = Field(default=None, ge=0)  # the right option, counted from 0,
    claims: tuple[int, ...] = ()  # as long as these claims hold; all of them, if absent
    after: int = Field(default=0, ge=0)  # how many scenes come first


class Try(Frozen):
    """An edit that applies on a click."""

    text: str
    set: dict[str, Any]  # values by path


# Knobs that change what is measured, and train nothing. Any other knob is a setting's path.
SAMPLING_KNOBS = ("temperature", "top_k", "top_p")
FIGURE_KNOBS = ("head", "layer", "role", "example", "length", "width", "distance")
MEASURING_KNOBS = (*FIGURE_KNOBS, *SAMPLING_KNOBS)


class Option(Frozen):
    """One answer to a choice."""

    text: str
    right: bool = False
    figure: str = ""  # where the run decides which option is right
    why: str = ""  # shown to whoever chooses it
    see: str = ""  # the title of the screen that settles it; the question's, if absent


class Knob(Frozen):
    """One thing that the student may change in an activity."""

    path: str  # such as "task.pairs", or one of MEASURING_KNOBS
    label: str = ""
    values: tuple[Any, ...] = Field(default=(), max_length=8)
    names: tuple[str, ...] = ()  # of the values, on screen
    without: tuple[str, ...] = ()  # words that a typed example may not contain


class _QuestionWords(Frozen):
    title: str  # the question itself, or what to do
    text: str = ""


class LessonQuestion(Focus, _QuestionWords):
    """A choice has `options`. An activity has `knobs`, `goals` and a `solution`."""

    see: str = ""  # the title of the screen that settles it
    figures: dict[str, Figure] = Field(default_factory=dict, max_length=12)  # beside the lesson's
    options: tuple[Option, ...] = Field(default=(), max_length=4)
    pick: Literal["", "highest", "lowest"] = ""  # which of the options' figures wins
    claims: tuple[int, ...] = ()  # that the right option rests on
    show: Annotated[tuple[Pane, ...], BeforeValidator(pane_list)] = Field(default=(), max_length=1)
    models: tuple[str, ...] = ()  # those that race; all, if absent
    set: dict[str, Any] = Field(default_factory=dict)  # how the activity begins, by path
    knobs: tuple[Knob, ...] = Field(default=(), max_length=3)
    goals: tuple[Claim, ...] = Field(default=(), max_length=2)
    solution: dict[str, Any] = Field(default_factory=dict)  # a value for each knob that must move
    why: str = ""  # shown once the goals are met

    @property
    def is_activity(self) -> bool:
        return not self.options

    def knob(self, path: str) -> Knob | None:
        return next((knob for knob in self.knobs if knob.path == path), None)


Slide = Scene | LessonQuestion | Literal["prediction", "findings"]
_MOVED_TO_CLASSES = ("theme", "order", "classes")


def slide_title(slide: Slide) -> str:
    titles = {"prediction": "Predict", "findings": "Take this home"}
    return titles[slide] if isinstance(slide, str) else slide.title


class Lesson(Frozen):
    """The `[lesson]` table of an experiment."""

    seconds: float = Field(default=0, ge=0)  # to train it at full speed on 2 cores
    prediction: Prediction | None = None
    takeaway: str = ""  # the one sentence that it ends on
    caveat: str = ""
    notes: str = ""  # for the teacher
    paper: str = ""
    hide: tuple[Literal["task", "models", "training"], ...] = ()
    challenge: str = ""  # a challenge's name; its claims are for the student to make true
    hints: tuple[str, ...] = Field(default=(), max_length=6)  # from a nudge to nearly the answer
    for_students: bool = False  # a copy that was handed out, and so never the original
    student: str = ""
    answer: str = ""  # the student's written answer
    figures: dict[str, Figure] = Field(default_factory=dict, max_length=100)
    scenes: tuple[Scene, ...] = Field(default=(), max_length=30)
    claims: tuple[Claim, ...] = Field(default=(), max_length=30)
    tries: tuple[Try, ...] = Field(default=(), max_length=10)
    questions: tuple[LessonQuestion, ...] = Field(default=(), max_length=10)

    @model_validator(mode="before")
    @classmethod
    def _without_its_place(cls, data: Any) -> Any:
        """In format 1 a lesson stated its place in the gallery, which a class's file now does."""
        if not isinstance(data, Mapping):
            return data
        return {k: x for k, x in data.items() if canonical_word(str(k)) not in _MOVED_TO_CLASSES}

    @property
    def slides(self) -> list[Slide]:
        slides: list[Slide] = list(self.scenes)
        if self.prediction:
            slides.insert(self.prediction.after, "prediction")
        concludes = (self.claims or self.takeaway or self.questions) and not self.challenge
        return [*slides, "findings"] if concludes else slides

    @property
    def screens(self) -> list[Slide]:
        """Its slides, and then its questions, which a class has only if it names them."""
        return [*self.slides, *self.questions]

    @property
    def has_notes(self) -> bool:
        return bool(self.notes) or any(scene.notes for scene in self.scenes)

    def without_notes(self) -> "Lesson":
        return self.but(notes="", scenes=[scene.but(notes="") for scene in self.scenes])

    @property
    def is_students(self) -> bool:
        """Whether this is a student's copy, or a student's work."""
        return bool(self.for_students or self.student or self.answer)
