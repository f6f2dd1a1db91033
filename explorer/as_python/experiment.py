"""The lines that load an experiment: by its name or its file with any edits, or as a dict."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from explorer.analysis.tuning_defaults import TUNING_SETTINGS, tuned_entrants
from explorer.as_python.source import WIDTH, Call, on_one_line, statement
from explorer.files.data_files import put_and_forget_contents, task_settings, with_paths_from
from explorer.files.disk import fingerprint
from explorer.files.experiments import to_data
from explorer.files.opening import with_files_read
from explorer.files.own_kinds import plugin_specs
from explorer.files.plugins import PLUGINS
from explorer.files.presets import presets
from explorer.files.sources import is_recording
from explorer.session.document import State
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.fields import Frozen
from explorer.spec.model import COLOURS
from explorer.spec.problems import BadInputError, Where
from explorer.spec.run import entrants

_SET_UP = ("race_name", "task", "training", "tests", "variants", "models")
_READ_FROM_FILES = ("recorded_data", "found_start")
_MOST_CHARACTERS = 60_000  # of settings, which may hold written weights, votes or pasted data
_SAVE_FIRST = (
    "This experiment holds data or weights that are in no file. Save it as a recording first, and "
    "the code will open that."
)


def experiment_lines(state: State, experiment: Experiment) -> list[str]:
    """They define `experiment`. `state` tells of the file that it was opened from."""
    plugins = _named_plugins(experiment)
    choices = []
    if (source := _source(state)) and (changes := _changes(state.original, experiment)) is not None:
        choices.append(_loaded_and_changed(Call("explorer.load", source, plugins=plugins), changes))
        if not changes or is_recording(Path(source)):  # a dict would lose its runs
            return choices[0]
    if not _holds_what_no_dict_can(experiment):
        as_dict = Call("explorer.load", _as_dict(experiment), plugins=plugins)
        choices.append([statement(as_dict, "experiment")])
    shortest = min(choices, key=lambda lines: sum(map(len, lines)), default=None)
    if not shortest or sum(map(len, shortest)) > _MOST_CHARACTERS:
        raise BadInputError(_SAVE_FIRST)
    return shortest


def _source(state: State) -> str:
    """The lesson's name or the file's path; empty if no file holds the original any more."""
    if not state.path or fingerprint(state.path) != state.fingerprint:
        return ""
    is_lesson = presets().get(state.path.stem) == state.path
    return state.path.stem if is_lesson else state.path.as_posix()


def _named_plugins(experiment: Experiment) -> list[str] | None:
    """Python finds those in the plug-in folder by itself."""
    used = {spec.definition.file for spec in plugin_specs(experiment)}
    return [path.as_posix() for path in PLUGINS.named if str(path) in used] or None


def _loaded_and_changed(load: Call, changes: dict[str, Any]) -> list[str]:
    if not changes:
        return [statement(load, "experiment")]
    if len(loaded := on_one_line(load)) < WIDTH - len("experiment = .change({"):
        return [statement(Call(f"{loaded}.change", changes), "experiment")]
    change = Call("experiment.change", changes)
    return [statement(load, "experiment"), statement(change, "experiment")]


def _changes(original: Experiment, experiment: Experiment) -> dict[str, Any] | None:
    """For `change`, which takes them one by one, and may so refuse what is sound in the end."""
    before, after = (with_paths_from(None, each) for each in (original, experiment))
    differing = [name for name in _SET_UP if getattr(before, name) != getattr(after, name)]
    if not differing:
        return {}
    single = [
        each
        for name in differing
        for each in _differences(getattr(before, name), getattr(after, name), (name,))
    ]
    for changes in (single, [((name,), getattr(after, name)) for name in differing]):
        plain = [(where, to_data(value)) for where, value in changes]
        if _leads_to(original, plain, experiment):
            return {_path(original, where): value for where, value in plain}
    return None


def _path(experiment: Experiment, where: Where) -> str:
    return edits.path_of(experiment, where) if where[1:] else str(where[0])


def _differences(old: Any, new: Any, where: Where) -> Iterator[tuple[Where, Any]]:
    """The smallest parts that differ, each with its new value."""
    if old == new or where[-1] in _READ_FROM_FILES:
        return
    if isinstance(old, Frozen) and type(old) is type(new) and where[-1] != "start":
        old, new = vars(old), vars(new)
    elif isinstance(old, tuple) and isinstance(new, tuple) and _are_the_same_items(old, new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), (*where, key))
    else:
        yield where, new


def _are_the_same_items(old: tuple[Any, ...], new: tuple[Any, ...]) -> bool:
    """Whether two lists have the same layers, models or the like, whatever their settings."""
    if len(old) != len(new) or not all(isinstance(each, Frozen) for each in old):
        return False
    return all(
        getattr(a, "name", "") == getattr(b, "name", "") for a, b in zip(old, new, strict=True)
    )


def _leads_to(original: Experiment, changes: list[tuple[Where, Any]], wanted: Experiment) -> bool:
    changed = original
    try:
        for where, value in changes:
            changed = put_and_forget_contents(changed, where, value)
        return _runs_of(with_files_read(changed, Path.cwd())) == _runs_of(wanted)
    except BadInputError:
        return False


def _runs_of(experiment: Experiment) -> list[object]:
    return [
        (each.variant, each.model.name, each.steps, [run.key for run in each.runs])
        for each in entrants(experiment)
    ]


def _holds_what_no_dict_can(experiment: Experiment) -> bool:
    starts = (model.start.file for model in experiment.models if model.start and model.start.file)
    has_own_split = any(each.get("recorded_data") for each in task_settings(experiment))
    return has_own_split or not all(os.path.isabs(x) and os.path.isfile(x) for x in starts)


def _as_dict(experiment: Experiment) -> dict[str, Any]:
    written = to_data(with_paths_from(None, experiment))
    if tuned_entrants(experiment):  # or loading it would fill in other values for these
        stated = {name: getattr(experiment.training, name) for name in TUNING_SETTINGS}
        written["training"] = stated | written.get("training", {})
    models = written.get("models", [])
    if [model["colour"] for model in models] == list(COLOURS[: len(models)]):
        for model in models:
            del model["colour"]
    return {name: written[name] for name in ("title", *_SET_UP) if name in written}
