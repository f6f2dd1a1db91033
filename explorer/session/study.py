"""From the window's selection to a study that can be saved, and back."""

from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from explorer.analysis.questions import example_of
from explorer.session.selection import Selection, written_text
from explorer.session.writing import ShownWriting, Writing
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant
from explorer.spec.study import Study
from explorer.spec.training import Intervention
from explorer.tasks.cutting import as_typed
from explorer.tasks.kinds.pretrained import Pretrained
from explorer.tasks.language import Language

SetUp = dict[str, Any]  # the fields of a `Study` that count as work, without those at their default
_NOTHING = Study()
NO_SET_UP: dict[str, Any] = {
    name: getattr(Selection(), name)
    for name in ("typed", "text", "second", "intervention", "skip_first", "writing")
}


def _writing_of(selection: Selection, task: Language[Any]) -> ShownWriting:
    return ShownWriting.of(task, selection.writing, selection.example_for(task.spec))


def set_up_of(selection: Selection, race: list[Entrant]) -> SetUp:
    """What the user has set up on the race that is shown, as the fields of a `Study`."""
    task, set_up = selection.task_in(race), dict[str, Any]()
    if typed := selection.typed_for(task.spec):
        set_up["example"] = task.text(np.array(typed))
    if selection.second and selection.second[0] == task.spec:
        set_up["second"] = task.text(np.array(selection.second[1]))
    if isinstance(task, Language):
        text = _writing_of(selection, task)
        set_up["written"] = tuple(task.classes[x] for x in text.tokens[len(text.given) :])
        set_up["prompt"], set_up["sampling"] = text.writing.prompt, text.writing.sampling
        if isinstance(task, Pretrained):
            set_up.pop("example", None)
            set_up["skip_first"] = selection.skip_first
            if text.given == task.suggested_example(selection.row)[:, 0].tolist():
                del set_up["prompt"]
    own = sum((selection.intervention_on(each.model) for each in race), Intervention())
    set_up["temperature"], set_up["silence"] = dict(own.temperatures), {}
    for layer, head in own.silenced:
        set_up["silence"][layer] = (*set_up["silence"].get(layer, ()), head)
    return {key: value for key, value in set_up.items() if value != getattr(_NOTHING, key)}


def study_of(selection: Selection, race: list[Entrant]) -> Study:
    fields = set_up_of(selection, race) | place_of(selection)
    if isinstance(task := selection.task_in(race), Pretrained):
        fields["prompt"] = _writing_of(selection, task).writing.prompt  # even a suggested one
    return Study.model_validate(fields)


def place_of(selection: Selection) -> dict[str, Any]:
    """The fields of a `Study` that say where the user is looking."""
    same = "view", "variant", "model", "layer", "head", "token"
    return {name: getattr(selection, name) for name in same} | {
        "seed_index": selection.seed,
        "suggestion": selection.row,
        "second_suggestion": selection.contrast,
        "samples_seed": selection.writing.seed,
    }


def selection_of(study: Study, race: list[Entrant]) -> Selection:
    """Whatever no longer fits the task or the model is left out."""
    models = [entrant.model for entrant in race]
    name = study.model
    if not name and (study.silence or study.temperature):
        name = next((x.name for x in reversed(models) if x.attention_layers), "")
    heads = {head for model in models if model.name == name for head in model.heads}
    wanted = {(layer, head) for layer, own in study.silence.items() for head in own}
    layers = {layer for layer, _ in heads}
    selection = Selection(
        view=study.view,
        model=name,
        variant=race[0].variant,
        seed=study.seed_index if study.seed_index < len(race[0].runs) else 0,
        row=study.suggestion,
        contrast=study.second_suggestion,
        token=study.token,
        layer=study.layer,
        head=study.head,
        intervention=Intervention(
            silenced=tuple(sorted(wanted & heads)),
            temperatures=tuple(sorted(x for x in study.temperature.items() if x[0] in layers)),
        ),
        skip_first=study.skip_first,
        writing=Writing(study.prompt, study.sampling, seed=study.samples_seed),
    )
    task = selection.task_in(race)
    for field, text in (("typed", study.example), ("second", study.second)):
        with suppress(BadInputError):
            typed: dict[str, Any] = (
                {field: (task.spec, example_of(task.parse(text)))} if text else {}
            )
            selection = replace(selection, **typed)
    return _with_writing(selection, study, task) if isinstance(task, Language) else selection


def _with_writing(selection: Selection, study: Study, task: Language[Any]) -> Selection:
    numbers = {name: number for number, name in enumerate(task.classes)} if study.written else {}
    written = tuple(numbers[name] for name in takewhile(numbers.__contains__, study.written))
    writing = replace(selection.writing, written=written, names=task.classes)
    if isinstance(task, Pretrained) and study.example and not study.prompt:
        writing = writing.with_prompt(as_typed(study.example))
    if not (writing.prompt or written):
        return selection
    return replace(selection, **written_text(task, writing))
