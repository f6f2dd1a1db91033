"""One screen of a lesson: its words, what fills it, and what it does to the model on show."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from explorer.spec import limits
from explorer.spec.fields import Frozen
from explorer.spec.sampling import Sampling
from explorer.spec.views import PANES, PaneKind, SceneView

Pace = Literal["slow", "watch", "full"]
Position = Annotated[int, Field(ge=0, lt=limits.LENGTH)]
Temperature = Annotated[float, Field(ge=1e-3, le=1e3)]

FINDS_THE_ANSWER = "the answer"  # the role of the head that weighs the answer's tokens most
FIRST_TOKEN = "first token"  # that of a pretrained head which rests there
NEIGHBOURS = "neighbours"  # that of a head which looks at the eight patches around its own
CELL_WORDS = ("row", "column", "cell")  # in a note: the highlighted cell's names, and its value
_STILL_PANES = ("example", "clock", "models", "tokens", "memory", "ballot", "votes")


class Heads(Frozen):
    """Some of a model's heads. What is left out does not narrow them down."""

    layer: str = ""  # "layers.0" or "decoder.1"
    head: int | None = Field(default=None, ge=0)
    role: str = ""  # a measured description, such as "previous token"


class Focus(Frozen):
    """What is looked at. A pane takes from its scene whatever it does not say itself."""

    model: str = ""
    variant: str = ""
    example: str = ""
    token: Position | None = None  # the one that is followed, and whose row is highlighted
    layer: str = ""
    head: int | None = Field(default=None, ge=0)
    role: str = ""  # chooses the head that fits it best
    stage: str = ""  # of the maths, or of a step of training
    tensor: str = ""  # the weights that a step shows, by name
    skip_first: bool | None = None  # whether shading leaves out the first token
    silence: tuple[Heads, ...] | None = Field(default=None, max_length=256)
    temperature: dict[str, Temperature] | None = None  # by layer
    prompt: str | None = Field(default=None, max_length=limits.PROMPT_CHARACTERS)
    sampling: Sampling | None = None

    @property
    def goes_by_role(self) -> bool:
        return bool(self.role or any(heads.role for heads in self.silence or ()))


class _Kind(Frozen):
    kind: PaneKind


class Pane(Focus, _Kind):
    """One picture in a scene."""

    models: tuple[str, ...] = Field(default=(), max_length=limits.MODELS)  # all, if absent
    measures: tuple[str, ...] = Field(default=(), max_length=3)  # accuracy, if absent
    races: tuple[str, ...] = Field(default=(), max_length=4)  # for bars to compare
    figures: dict[str, str] = Field(default_factory=dict, max_length=8)  # bars, by their labels
    samplings: tuple[Sampling, ...] = Field(default=(), max_length=4)  # for writing to compare
    length: int | None = Field(default=None, ge=2, le=10**6)  # how far `memory` goes
    log_steps: bool = False  # whether a chart gives each tenfold of steps the same room
    by_cost: bool = False  # whether a chart runs along the multiply-adds spent, and not the steps
    column: Position | None = None  # with `token`, a cell to highlight
    title: str = ""
    note: str = ""


def pane_list(given: Any) -> Any:
    """A kind's name stands for a pane with no other settings, and one pane needs no list."""
    listed = [given] if isinstance(given, str | Mapping) else given
    if not isinstance(listed, list | tuple):
        return listed
    return [{"kind": pane} if isinstance(pane, str) else pane for pane in listed]


class _Words(Frozen):
    title: str
    text: str = ""
    show: Annotated[tuple[Pane, ...], BeforeValidator(pane_list)] = Field(default=(), max_length=2)


class Scene(Focus, _Words):
    view: SceneView = "race"  # the full view
    page: str = ""  # within the view
    second: str = ""  # the example that patching compares with
    pace: Pace = "watch"
    step: int | None = Field(default=None, ge=0)  # the last step, if absent
    charts: tuple[str, ...] = Field(default=(), max_length=3)  # the race's, if not the usual
    knobs: tuple[str, ...] = Field(default=(), max_length=3)  # paths, such as "task.pairs"
    claims: tuple[int, ...] = ()  # the claims to show with it, counted from 0
    notes: str = ""  # for the teacher
    image: str = ""  # a picture's file
    image_data: str = Field("", repr=False)  # a copy of it in base64, in what is passed on

    @property
    def has_screen(self) -> bool:
        """Without a picture or a displayed formula, it is its words above the full view."""
        return bool(self.show or self.image) or "$$" in self.text

    @property
    def ballot_model(self) -> str:
        """The name of the model that the audience votes for; empty if there is no ballot."""
        return next((x.model or self.model for x in self.show if x.kind == "ballot"), "")

    @property
    def shows_training(self) -> bool:
        """Whether training changes its pictures or its claims."""
        return bool(self.claims) or any(x.kind not in _STILL_PANES for x in self.show)

    def with_view(self) -> "Scene":
        """Unless it names a full view, it has the one that its last pane is a part of."""
        if not self.show or (self.view, self.page) != ("race", ""):
            return self
        pane = self.show[-1]
        measures = dict.fromkeys(name for each in self.show for name in each.measures)
        return self.but(
            view=PANES[pane.kind].view,
            page="variants" if pane.races and pane.kind != "tokens" else PANES[pane.kind].page,
            stage=self.stage or pane.stage,
            tensor=self.tensor or pane.tensor,
            charts=self.charts or list(measures)[:3],
        )
