"""Edits of an experiment. Each returns a new one, or says why the value does not fit its field."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from explorer.spec import limits
from explorer.spec.experiment import WORDS, Experiment, read_experiment, task_with, training_with
from explorer.spec.fields import Frozen, Setting, canonical_word, did_you_mean, settings_of
from explorer.spec.lesson import Claim, LessonQuestion
from explorer.spec.model import COLOURS, Model
from explorer.spec.problems import BadInputError, Where
from explorer.spec.scene import Pane, Scene
from explorer.spec.training import Change, Training
from explorer.spec.written import plain_key


def locate(experiment: Experiment, path: str) -> Where:
    """Read a path such as "task.pairs" or "models.Attention.layers.0.heads"."""
    head, _, rest = path.partition(".")
    where: list[str | int] = [canonical_word(head)]
    if where[0] in ("models", "tests", "variants"):
        names = [item.name for item in getattr(experiment, str(where[0]))]
        fitting = [name for name in names if f"{rest}.".startswith(f"{name}.")]
        if not fitting:
            given = rest.partition(".")[0]
            raise BadInputError(f'{path}: nothing is named "{given}". {did_you_mean(given, names)}')
        name = max(fitting, key=len)  # a name may itself contain dots
        where.append(names.index(name))
        rest = rest[len(name) + 1 :]
    if where[0] == "models" and rest.lower().startswith("weights."):  # their names have dots
        return *where, "weights", plain_key(rest[len("weights.") :])
    where += [int(p) if p.isdecimal() else canonical_word(p) for p in rest.split(".") if p]
    return tuple(where)


def path_of(experiment: Experiment, where: Where) -> str:
    """The inverse of `locate`."""
    parts = list(where)
    if parts[0] in ("models", "tests", "variants") and isinstance(parts[1], int):
        parts[1] = getattr(experiment, str(parts[0]))[parts[1]].name
    return ".".join(map(str, parts))


def value_at(experiment: Experiment, where: Where) -> Any:
    """The value in force there. An override that is absent gives the value that it would hide."""
    value: Any = experiment
    for depth, part in enumerate(where):
        if isinstance(value, dict):
            value = _overridden(experiment, where[depth - 1], value)
        if isinstance(value, tuple) and isinstance(part, int) and part < len(value):
            value = value[part]
        elif isinstance(value, Frozen) and part in type(value).model_fields:
            value = getattr(value, str(part))
        elif isinstance(value, dict) and part in value:
            value = value[part]
        else:
            known = type(value).model_fields if isinstance(value, Frozen) else ()
            hint = did_you_mean(str(part), known) if known else "Entries are counted from 0."
            raise BadInputError(f'{path_of(experiment, where)}: there is no "{part}". {hint}')
    return value


def _overridden(experiment: Experiment, table: str | int, changes: dict[str, Any]) -> Any:
    if table == "training":
        return training_with(experiment.training, changes)
    return task_with(experiment.task, changes) if table == "task" else changes


def setting_at(experiment: Experiment, where: Where) -> Setting:
    value_at(experiment, where)
    owner = value_at(experiment, where[:-1])
    if isinstance(owner, dict):
        owner = _overridden(experiment, where[-2], owner)
    spec = type(owner) if isinstance(owner, Frozen) else Frozen
    for setting in settings_of(spec):
        if setting.name == where[-1]:
            return setting
    raise BadInputError(f"{path_of(experiment, where)} is not a single setting.")


def put(experiment: Experiment, where: Where, value: Any) -> Experiment:
    """Set one value. None removes an override."""
    data = _editable(experiment.model_dump())
    if where == ("task", "kind"):
        where, value = ("task",), task_with(experiment.task, {"kind": value})
    if len(where) > 1 and not isinstance(value_at(experiment, where[:-1]), dict):
        value_at(experiment, where)
    owner = data
    for part in where[:-1]:
        owner = owner[part]
    if value is None and isinstance(owner, dict):
        owner.pop(where[-1], None)
    else:
        owner[where[-1]] = value
    edited = read_experiment(data, type(experiment))
    if where == ("race_name",):
        edited = _with_starts_renamed(edited, "race", experiment.race_name, edited.race_name)
    if value is not None and len(where) == 4 and where[2] in ("task", "training"):
        try:  # reading leaves overrides unchecked
            _overridden(edited, where[2], value_at(edited, where[:3]))
        except BadInputError as error:
            found = [problem.under(*where[:2]) for problem in error.problems]
            raise BadInputError.of(found, [model.name for model in edited.models]) from None
    return edited


def _editable(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _editable(value) for key, value in data.items()}
    return [_editable(item) for item in data] if isinstance(data, tuple) else data


def apply(experiment: Experiment, values: Mapping[str, Any]) -> Experiment:
    """Set several values by their paths."""
    for path, value in values.items():
        experiment = put(experiment, locate(experiment, path), value)
    return experiment


def with_training(experiment: Experiment, **values: Any) -> Experiment:
    """Set training values for every run, overrides notwithstanding. None leaves one as it is."""
    values = {name: value for name, value in values.items() if value is not None}

    def cleared(owner: Any) -> Any:
        kept = {k: v for k, v in owner.training.items() if k not in values}
        return owner.but(training=kept)

    training: Training = training_with(experiment.training, values)
    return experiment.but(
        training=training,
        models=tuple(map(cleared, experiment.models)),
        variants=tuple(map(cleared, experiment.variants)),
    )


def with_words_of(source: Experiment, experiment: Experiment) -> Experiment:
    """The experiment's set-up, under the title, description, lesson and study of another."""
    return experiment.model_copy(update={name: getattr(source, name) for name in (*WORDS, "study")})


def append(experiment: Experiment, where: Where, item: Any) -> Experiment:
    return put(experiment, where, [*value_at(experiment, where), item])


def remove(experiment: Experiment, where: Where) -> Experiment:
    if where[:-1] == ("models",):
        name = value_at(experiment, where).name
        for model in experiment.models:
            start = model.start
            if start and start.is_in_experiment and start.model == name != model.name:
                raise BadInputError(
                    f"{model.name} starts from {name}. First remove {model.name}, or give it "
                    "another start."
                )
    if where[:-1] == ("variants",):
        name = value_at(experiment, where).name
        for model in experiment.models:
            if model.only_in == name:
                raise BadInputError(f"{model.name} runs only in {name}. First remove {model.name}.")
        models = (x.but(only_in=[r for r in x.races if r != name]) for x in experiment.models)
        experiment = experiment.but(models=list(models))
    items = [x for i, x in enumerate(value_at(experiment, where[:-1])) if i != where[-1]]
    return put(experiment, where[:-1], items)


def rename(experiment: Experiment, where: Where, name: str) -> Experiment:
    """Rename a model, a test set or a variant, and any start or lesson that points at it."""
    table, old = str(where[0]), value_at(experiment, where[:2]).name
    renamed, lesson = put(experiment, (*where[:2], "name"), name), experiment.lesson
    names = [each.name for each in getattr(experiment, table)]
    if name in names or names.count(old) > 1:  # a clash has yet to be mended
        return renamed
    if table != "tests":
        renamed = _with_starts_renamed(renamed, "model" if table == "models" else "race", old, name)
    if not lesson:
        return renamed
    field = table.removesuffix("s")

    def path(given: str) -> str:
        with suppress(BadInputError):
            if (found := locate(experiment, given))[:2] == where[:2]:
                return path_of(renamed, found)
        return given

    def following(item: Any) -> Any:
        return item.but(**{field: name}) if getattr(item, field, None) == old else item

    def listed(names: Iterable[str], of: str, prefix: str = "") -> list[str]:
        return [prefix + name if (of, x) == (table, prefix + old) else x for x in names]

    def measured(names: Iterable[str]) -> list[str]:
        return listed(listed(names, "tests", "test:"), "tests", "new:")

    def pane(given: Pane) -> Any:
        models, races = listed(given.models, "models"), listed(given.races, "variants")
        return following(given).but(models=models, races=races, measures=measured(given.measures))

    def scene(given: Scene) -> Any:
        knobs, show = list(map(path, given.knobs)), list(map(pane, given.show))
        return following(given).but(knobs=knobs, show=show, charts=measured(given.charts))

    def by_path(values: Mapping[str, Any]) -> dict[str, Any]:
        return {path(key): value for key, value in values.items()}

    def question(given: LessonQuestion) -> Any:
        return following(given).but(
            figures={key: following(figure) for key, figure in given.figures.items()},
            show=list(map(pane, given.show)),
            models=listed(given.models, "models"),
            set=by_path(given.set),
            knobs=[knob.but(path=path(knob.path)) for knob in given.knobs],
            solution=by_path(given.solution),
        )

    def reworded(claim: Claim) -> Claim:
        """The window begins a new claim with its model's name."""
        figure = lesson.figures.get(claim.figure)
        if getattr(figure, field, None) == old and claim.text.startswith(f"{old} "):
            return claim.but(text=name + claim.text.removeprefix(old))
        return claim

    return renamed.but(
        lesson=lesson.but(
            claims=list(map(reworded, lesson.claims)),
            figures={key: following(figure) for key, figure in lesson.figures.items()},
            scenes=list(map(scene, lesson.scenes)),
            tries=[x.but(set=by_path(x.set)) for x in lesson.tries],
            questions=list(map(question, lesson.questions)),
        )
    )


def _with_starts_renamed(experiment: Experiment, field: str, old: str, new: str) -> Experiment:
    """`field` is "model" or "race"."""
    models = list(experiment.models)
    for index, model in enumerate(models):
        if model.start and model.start.is_in_experiment and getattr(model.start, field) == old:
            models[index] = model.but(start=model.start.but(**{field: new}))
        if field == "race" and old in model.races:
            races = [new if race == old else race for race in model.races]
            models[index] = models[index].but(only_in=races)
    return experiment.but(models=models)


def free_name(wanted: str, taken: Iterable[str]) -> str:
    names = set(taken)
    options = (wanted[:60] if n == 1 else f"{wanted[:55]} {n}" for n in range(1, len(names) + 2))
    return next(name for name in options if name not in names)


def refuse_to_add_to_fixed_lesson(experiment: Experiment, *also_changed: str) -> None:
    """For a command that adds a model, and with it changes the "task" or the "training"."""
    lesson = experiment.lesson
    if lesson and (lesson.challenge or {"models", *also_changed} & {*lesson.hide}):
        raise BadInputError("This lesson has fixed its set-up, so no model can be added.")


def add_model(experiment: Experiment, model: Model) -> Experiment:
    """Add a model under a name that no other has, in its architecture's colour if that is free."""
    if len(experiment.models) >= limits.MODELS:
        raise BadInputError(f"A race has at most {limits.MODELS} models. Remove one first.")
    used = {other.colour for other in experiment.models}
    model = model.but(
        name=free_name(model.name, (other.name for other in experiment.models)),
        colour=next(each for each in (model.usual_colour, *COLOURS[::-1]) if each not in used),
        visible=True,
    )
    return append(experiment, ("models",), model)


def branch(experiment: Experiment, index: int, changes: Iterable[Change]) -> Experiment:
    """Add a copy of a model that trains as the original does until its changes take hold."""
    model, added = experiment.models[index], tuple(changes)
    name = f"{model.name[:44]} from {added[0].step}"
    return add_model(experiment, model.but(name=name, changes=model.changes + added))
