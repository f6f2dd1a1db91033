"""What the user has chosen to look at."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from explorer.analysis.questions import Example, example_of
from explorer.session.picked_cell import PickedCell
from explorer.session.writing import ShownWriting, Writing
from explorer.spec.experiment import Experiment
from explorer.spec.model import HeadName, Model
from explorer.spec.patches import PatchGrid, same_place
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant
from explorer.spec.task import TaskSpec
from explorer.spec.training import Intervention
from explorer.tasks.data import held_out
from explorer.tasks.kinds.pretrained import Pretrained
from explorer.tasks.pictures.published import PublishedPictures
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.registry import task_of
from explorer.tasks.task import Task


@dataclass(frozen=True)
class Selection:
    """All views share it. Whatever no longer exists falls back to something that does."""

    view: str = "race"
    model: str = ""
    variant: str = ""
    seed: int = 0  # an index into the seeds
    row: int = 0  # of the held-out examples
    typed: tuple[TaskSpec, Example] | None = None  # the user's own example, while its task stays
    text: str = ""  # the same as it was typed, so that another model can cut it in its own way
    second: tuple[TaskSpec, Example] | None = None  # typed, for patching to compare with
    contrast: int = 0  # which of the suggested second examples serves if none is typed
    token: int | None = None  # a position in the example
    pointed: tuple[PatchGrid, int] | None = None  # a place on a picture, meanwhile in its stead
    kept: tuple[PatchGrid, int] | None = None  # the same after a click, whatever is pointed at
    cell: PickedCell | None = None  # in the row of `token`; heads can be ranked by it
    layer: str = ""
    head: int = 0
    intervention: Intervention = field(default_factory=Intervention)  # on the selected model
    skip_first: bool = False  # whether attention's shading leaves out the first token
    writing: Writing = field(default_factory=Writing)
    skipped: tuple[int, ...] = ()  # for each pair that was not voted on, the votes before it

    def chosen_among(self, models: Sequence[Model]) -> Model | None:
        """The selected one; else the last with attention, or the first."""
        named = [model for model in models if model.name == self.model]
        attending = [model for model in reversed(models) if model.attention_layers]
        return next(iter(named or attending or models), None)

    def task_in(self, race: Sequence[Entrant]) -> Task[TaskSpec]:
        """The race's task in the tokens of the chosen model, which may have its own."""
        chosen = self.chosen_among([each.model for each in race if each.model.visible])
        return task_of(next((each for each in race if each.model is chosen), race[0]).task)

    def changed(
        self, changes: dict[str, Any], race: Callable[[str], Sequence[Entrant]]
    ) -> "Selection":
        """On a picture, the token keeps its place in the patches of another model or race."""
        if "token" in changes or "kept" in changes:
            changes = {"kept": None, "cell": None} | changes
        new = replace(self, **changes)
        if (new.typed, new.row, new.variant) != (self.typed, self.row, self.variant):
            new = new._on_other_tokens()
        is_same = (new.model, new.variant) == (self.model, self.variant)
        if is_same or "token" in changes or self.token is None:
            return new
        grids = [each.task_in(race(each.variant)).shape.grid for each in (self, new)]
        return replace(new, token=same_place(self.token, *grids)) if any(grids) else new

    def _on_other_tokens(self) -> "Selection":
        """A picked cell was a pair of the old ones. On a picture it is two places, which stay."""
        return replace(self, cell=None) if self.cell and not self.cell.axes.grid else self

    def typed_for(self, spec: TaskSpec) -> Example | None:
        """The user's own example in this task's tokens. None if it belongs to another task."""
        if not self.typed:
            return None
        typed_on, example = self.typed
        if typed_on == spec:
            return example
        task = task_of(spec)
        if isinstance(task, Pretrained) and typed_on.kind == spec.kind and not task.absence:
            return example_of(task.as_example(task.prompt_tokens(self.text))) if self.text else None
        if isinstance(task, PublishedPictures) and typed_on.kind == spec.kind:
            return _refitted(example, typed_on, task)
        if typed_on.with_own_tokens() == spec.with_own_tokens():
            if isinstance(task, PictureTask) and (grid := task_of(typed_on).shape.grid):
                return example_of(task.tokens_of(grid.join(np.array(example))))
            with suppress(BadInputError):
                return example_of(
                    task.parse(self.text or task_of(typed_on).text(np.array(example)))
                )
        return None

    def example_for(self, task: TaskSpec) -> Example:
        return self.typed_for(task) or _offered_example(task, self.row)

    def after_edit(self, before: Experiment, after: Experiment) -> "Selection":
        """A model that has gone gives way to its start, as when a first touch is undone."""
        if before is after:
            return self
        index = before.index_of(self.model)
        start = None if index is None else before.models[index].start
        has_gone = len(after.models) < len(before.models) and after.index_of(self.model) is None
        if has_gone and start and start.is_in_experiment:
            return replace(self, model=start.model)
        kept = self if before.task == after.task else self._on_other_tokens()
        return kept._with_fitting_intervention(before, after)

    def _with_fitting_intervention(self, before: Experiment, after: Experiment) -> "Selection":
        """Once layers have changed places, an intervention would hit the wrong ones."""
        if not self.intervention:
            return self
        old, new = (
            [x for m in each.models if m.name == self.model for x in m.named_layers.values()]
            for each in (before, after)
        )
        one_setting = (
            len(old) == len(new) and sum(a != b for a, b in zip(old, new, strict=True)) < 2
        )
        return self if one_setting else replace(self, intervention=Intervention())

    def token_in(self, grid: PatchGrid | None) -> int | None:
        """The token to follow. On a picture, the kept or pointed place, in any patches."""
        if grid and (place := self.kept or self.pointed):
            return grid.position_of(place[1], place[0])
        return self.token

    def is_kept(self, place: tuple[PatchGrid, int]) -> bool:
        return self.kept is not None and self.token_in(place[0]) == place[1]

    def head_of(self, model: Model) -> HeadName | None:
        """The selected one; else the model's first."""
        wanted = self.layer, self.head
        return wanted if wanted in model.heads else next(iter(model.heads), None)

    def part_of(self, model: Model) -> HeadName:
        """The selected layer; else the first with attention, or that mixes. With a head, or 0."""
        layers = model.named_layers
        mixing = (name for name, layer in layers.items() if layer.sees_order)
        likely = [self.layer, *model.attention_layers, *model.headed_layers, *mixing, *layers]
        layer = next((name for name in likely if name in layers), "")
        return layer, self.head if (layer, self.head) in model.every_head else 0

    def intervention_on(self, model: Model) -> Intervention:
        """The user's, if it was made on this model and an edit has not taken its heads away."""
        fits = model.name == self.model and set(self.intervention.silenced) <= set(model.heads)
        return self.intervention if fits else Intervention()


@lru_cache(maxsize=16)  # every frame asks, and a picture may have many numbers
def _offered_example(spec: TaskSpec, row: int) -> Example:
    if (suggested := task_of(spec).suggested_example(row)) is not None:
        return example_of(suggested)
    examples = held_out(spec)
    return example_of(examples.row(row % len(examples)))


@lru_cache(maxsize=2)
def _refitted(example: Example, typed_on: TaskSpec, task: PublishedPictures) -> Example | None:
    """A picture stays when another vision transformer is chosen, or a download ends."""
    if not isinstance(before := task_of(typed_on), PublishedPictures):
        return None
    return example_of(task.tokens_of(task.fitted(before.pixels_of(np.array(example)))))


def typed_example(task: Task[TaskSpec], example: Example, text: str = "") -> dict[str, Any]:
    """The fields of a `Selection` that show an example, which was perhaps read from `text`."""
    if isinstance(task, Pretrained):
        text = task.prompt_of([token for (token,) in example])
    return {"typed": (task.spec, example), "text": text}


def written_text(task: Task[TaskSpec], writing: Writing) -> dict[str, Any]:
    """The fields of a `Selection` for a writing. In the task `pretrained` it is the example too."""
    if not isinstance(task, Pretrained) or task.absence:
        return {"writing": writing}
    example = example_of(task.as_example(ShownWriting(task, writing).tokens))
    return typed_example(task, example) | {"writing": writing}
