"""An experiment, from Python."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from explorer.analysis.history import History
from explorer.analysis.plan import checked
from explorer.api.answers.cost import Cost
from explorer.api.arguments import expect, flag, path_ending_in, plain
from explorer.api.dicts import experiment_of
from explorer.api.experiment_figure import experiment_figure
from explorer.api.figure import FIGURE_SUFFIXES, Drawable, Figure
from explorer.api.plugin_files import load_plugins
from explorer.api.window import open_in_window
from explorer.files.data_files import put_and_forget_contents
from explorer.files.experiments import save_experiment, to_data, to_toml
from explorer.files.opening import with_files_read
from explorer.files.own_kinds import with_current_plugins
from explorer.files.plugins import PLUGINS
from explorer.files.questions import AmbiguousDataError, options_to_settings
from explorer.files.sources import open_source
from explorer.spec import edits
from explorer.spec import experiment as private
from explorer.spec.fields import canonical_word, did_you_mean
from explorer.spec.problems import BadInputError, Where
from explorer.spec.run import entrants


class Experiment(Drawable):
    """A task, the models that race on it, and their training. It comes from `load`."""

    def __init__(
        self, spec: private.Experiment, recorded: Sequence[History] = (), source: Path | None = None
    ) -> None:
        self._spec, self._recorded, self._source = spec, recorded, source

    @property
    def title(self) -> str:
        return self._spec.title

    @property
    def models(self) -> list[str]:
        """The models' names."""
        return list(dict.fromkeys(each.model.name for each in entrants(self._spec)))

    def get(self, path: str) -> Any:
        """The value at a path such as "task.pairs", as plain data."""
        return to_data(edits.value_at(self._spec, _locate(self._spec, path)))

    def change(self, values: Mapping[str, Any]) -> "Experiment":
        """A copy with the values at some paths replaced, such as {"task.pairs": 8}."""
        expect(values, Mapping, 'change takes a dict, such as {"task.pairs": 8}')
        PLUGINS.reload()
        spec = with_current_plugins(self._spec)
        for path, value in values.items():
            spec = put_and_forget_contents(spec, _locate(spec, path), plain(value))
        return Experiment(checked(with_files_read(spec, Path.cwd())), self._recorded, self._source)

    def cost(self, length: int | None = None, width: int | None = None) -> Cost:
        """By formula: at the task's length and each model's width, unless others are given."""
        return Cost(entrants(self._spec), length, width, self._spec.race_name)

    def figure(self, variant: str | None = None) -> Figure:
        """An example of its task, and its models. Of the main race, unless another is named."""
        races = [each.variant for each in entrants(self._spec)]
        return experiment_figure(self._spec, races_named(variant, races, self._spec)[0])

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .toml file, or its figure."""
        target = path_ending_in(path, ".toml", *FIGURE_SUFFIXES)
        if target.suffix.lower() in FIGURE_SUFFIXES:
            self.figure().save(target)
        else:
            save_experiment(self._spec, target)

    def open(self) -> None:
        """Open it in the window, with any runs that it carries. Python goes on meanwhile."""
        PLUGINS.reload()
        open_in_window(with_current_plugins(self._spec, recorded_too=False), self._recorded)

    def __repr__(self) -> str:
        return f"<Experiment {self.title!r}: {', '.join(self.models)}>"

    def __str__(self) -> str:
        return to_toml(self._spec, Path.cwd())


def load(
    lesson_or_path: str | PathLike[str] | Mapping[str, Any],
    *,
    input: str | int | Sequence[str | int] = (),
    target: str | int = "",
    sheet: str | int = "",
    text: bool = False,
    answers: bool = False,
    shape: str | Sequence[int] = "",
    plugins: Sequence[str | PathLike[str]] = (),
) -> Experiment:
    """A lesson by its name, an experiment (.toml, or a dict), a recording (.attx), or data.

    The other arguments say how a data file is read: its columns and its sheet, each by name or by
    number from 1; or that it is a `text`, all of it or the column `input`; or that its rows are
    prompts and `answers`, or pictures of a `shape`. A folder is read as pictures.
    `plugins` are files with layers, tasks or rewards, beside those in the plug-in folder.
    """
    rule = "an experiment is given by a lesson's name, a path or a dict"
    expect(lesson_or_path, str | PathLike | Mapping, rule)
    expect(input, str | int | list | tuple, "input is a column's name or number, or a list of them")
    inputs = [str(each) for each in ([input] if isinstance(input, str | int) else input)]
    expect(shape, str | list | tuple, "shape is that of one picture, such as (28, 28)")
    written = shape if isinstance(shape, str) else "x".join(map(str, shape))
    text, answers = flag(text, "text"), flag(answers, "answers")
    chosen = options_to_settings(
        inputs, str(target), str(sheet), text=text, answers=answers, shape=written
    )
    load_plugins(plugins)
    if isinstance(lesson_or_path, Mapping):
        if chosen:
            raise BadInputError(
                'columns and sheets are chosen only for a data file. A dict has them in its "task".'
            )
        return Experiment(experiment_of(lesson_or_path))
    try:
        source = open_source(
            lesson_or_path if isinstance(lesson_or_path, str) else Path(lesson_or_path), chosen
        )
    except AmbiguousDataError as unclear:
        raise BadInputError(unclear.python_message) from None
    return Experiment(source.experiment, source.histories, source.path.absolute())


def races_named(variant: str | None, races: Sequence[str], spec: private.Experiment) -> list[str]:
    """Of `races`, in which the main one is empty: the one that is named, or else all."""
    expect(variant, str | None, "variant is the name of one race")
    by_name = {each or spec.race_name: each for each in races}
    if variant is None:
        return list(by_name.values())
    if variant not in by_name:
        raise BadInputError(f'there is no race "{variant}". {did_you_mean(variant, by_name)}')
    return [by_name[variant]]


def _locate(spec: private.Experiment, path: str) -> Where:
    """A single word such as "models" means that whole table or list."""
    expect(path, str, 'a path is a string, such as "task.pairs"')
    return edits.locate(spec, path) if "." in path else (canonical_word(path),)
