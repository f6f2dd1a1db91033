"""Which plug-ins there are: those named with --plugin, those in the app's folder, and Python's.

No other file is ever read as one. Reading runs nothing.
"""

import inspect
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

from explorer.files.disk import decode, read_bytes
from explorer.home import home
from explorer.layers.own.spec import OwnLayerSpec
from explorer.plugins import marks
from explorer.plugins.definition import Definition, Family, version_of
from explorer.plugins.dependencies import is_library
from explorer.plugins.own_reward import OwnRewardSpec
from explorer.plugins.own_spec import OwnSpec, spec_class
from explorer.plugins.reading import definition_of, definitions_in, syntax_error_message
from explorer.plugins.running import PICKLED_OBJECTS
from explorer.spec import limits
from explorer.spec.kinds import Kinds
from explorer.spec.layers import LAYERS
from explorer.spec.problems import BadInputError
from explorer.spec.rewards import REWARDS
from explorer.spec.task import TASKS
from explorer.tasks.kinds.own import OwnTaskSpec

KINDS: dict[Family, Kinds[Any]] = {"layer": LAYERS, "task": TASKS, "reward": REWARDS}
_PARENTS: dict[Family, type[OwnSpec]] = {
    "layer": OwnLayerSpec,
    "task": OwnTaskSpec,
    "reward": OwnRewardSpec,
}
_REVISIONS = count(1)
_MAX_WATCHED_FILES = 200  # a system lets a program watch only so many files
KindName = tuple[Family, str]


def plugin_folder() -> Path:
    """The folder whose Python files are all loaded as plug-ins."""
    return home().absolute() / "plugins"


def refuse_plugin_as_data(name: str, source: str) -> None:
    """Raise if a file that is being opened as data is a plug-in. Other code may be read as text."""
    is_python = name.lower().endswith(".py") and len(source) <= limits.EXPERIMENT_BYTES
    if is_python and definitions_in(source, name):
        raise BadInputError(
            "this is a plug-in, and opening a file never runs code. To use it, name it with "
            f"--plugin, or put it in {plugin_folder()}."
        )


def class_of(definition: Definition) -> type[OwnSpec]:
    """The spec class of a plug-in's layer or task."""
    return spec_class(_PARENTS[definition.family], definition)


def known_definition(name: KindName) -> Definition | None:
    """The definition of a plug-in's layer or task with this name; None if there is none."""
    found: type[OwnSpec] | None = KINDS[name[0]].own.get(name[1])
    return found.definition if found else None


class Plugins:
    """Finds the user's plug-ins, and keeps their kinds in `KINDS` up to date."""

    def __init__(self) -> None:
        self.named: list[Path] = []  # the files that were named with --plugin
        self.complaints: list[str] = []  # why a file's layers or tasks cannot be used
        self.renamed: dict[KindName, str] = {}  # the new name of each kind that was renamed
        self._revisions: dict[Definition, str] = {}
        self._handed: list[Definition] = []  # by the Python process that opened this window

    @property
    def files(self) -> list[Path]:
        """All plug-in files. Where two define the same kind, the earlier one counts."""
        folder: list[Path] = []
        with suppress(OSError):
            folder = [x for x in sorted(plugin_folder().iterdir()) if x.suffix.lower() == ".py"]
        return list(dict.fromkeys([*self.named, *(x for x in folder if x.name[0] != ".")]))

    @property
    def dependencies(self) -> list[Path]:
        """The data files and modules that plug-ins have read, for a window to watch."""
        specs = (spec for kinds in KINDS.values() for spec in kinds.own.values() if spec.is_offered)
        paths = {path for spec in specs for found in spec.all_findings() for path in found.reads}
        return [Path(path) for path in sorted(paths)[:_MAX_WATCHED_FILES]]

    def begin(self, named: Iterable[Path] = (), *, forgiving: bool = False) -> None:
        """Forget all plug-ins, and load the `named` files and those in the plug-in folder.

        A named file that cannot be used is refused. With `forgiving`, a syntax error in it is not.
        """
        self.named, self.renamed = [Path(path).expanduser().absolute() for path in named], {}
        for kinds in KINDS.values():
            kinds.own = {}
        for path in self.named:
            source = _read(path)
            if not forgiving and (error := syntax_error_message(source, str(path))):
                raise BadInputError(error)
            _definitions(path, source)
        self.reload()

    def take_over(self, definitions: Iterable[Definition]) -> None:
        """Keep those of another process that no file here defines. Of two, the first counts."""
        self._handed = [x for x in definitions if isinstance(x.code, bytes) or x.absence]
        self._revisions |= {each: each.revision for each in self._handed}

    def reload(self) -> bool:
        """Read all plug-ins again, and return whether any kind has changed.

        A kind that has gone stays known, and says what is missing.
        """
        found, self.complaints = dict[KindName, Definition](), []
        pickled = [each for each in self._handed if not each.absence]
        for definition in [
            *_definitions_in_this_process(),
            *{(each.family, each.kind): each for each in reversed(pickled)}.values(),
            *self._definitions_in_files(),
        ]:
            name = definition.family, definition.kind
            first = found.setdefault(name, self._with_current_revision(definition))
            # One that is named may stand in for the folder's on purpose.
            if (
                first.file != definition.file
                and Path(first.file).parent == Path(definition.file).parent
            ):
                said = f'{first.label} defines "{first.kind}" too, and comes first. Rename one.'
                self.complaints.append(f"{definition.file}: {said}")
        before = {(f, k): x.definition for f, kinds in KINDS.items() for k, x in kinds.own.items()}
        before = {(x.family, x.kind): x for x in self._handed if x.absence} | before
        fresh = [x for name, x in found.items() if name not in before or before[name].absence]
        for name, old in before.items():
            if name not in found:
                self._note_renaming(old, fresh)
                found[name] = old if old.absence else self._placeholder_for_lost(old)
        for family, kinds in KINDS.items():
            kinds.own = {kind: class_of(x) for (of, kind), x in found.items() if of == family}
        return found != before

    def _with_current_revision(self, definition: Definition) -> Definition:
        """The definition, with a new revision if a file that its code reads has changed."""
        revised = replace(definition, revision=self._revisions.get(definition, ""))
        if class_of(revised).is_outdated():
            revised = replace(definition, revision=f" revision {next(_REVISIONS)}")
        # The plug-in that an open recording lacked takes over its runs, if its data is the same.
        before = KINDS[definition.family].own.get(definition.kind)
        if before and before.definition.recorded:
            is_same_code = before.definition.version == definition.version
            if is_same_code and class_of(revised).agrees_with(before):
                revised = replace(definition, revision=before.definition.revision)
        self._revisions[definition] = revised.revision
        return revised

    def _definitions_in_files(self) -> Iterator[Definition]:
        for path in self.files:
            try:
                source = _read(path)
                yield from _kept_through_syntax_error(path, source) or _definitions(path, source)
            except BadInputError as error:
                self.complaints.append(str(error))

    def _placeholder_for_lost(self, old: Definition) -> Definition:
        """A definition without code, which explains why the kind's plug-in is missing."""
        about = (each for each in self.complaints if each.startswith(old.file))
        why = next(about, f"{old.label} has gone, or no longer defines it.").replace(
            old.file, old.label
        )
        absence = f'The {old.family} "{old.kind}" needs its plug-in. {why}'
        return replace(old, code="", version=f"without {old.version}", absence=absence)

    def _note_renaming(self, old: Definition, new: list[Definition]) -> None:
        """Record a renaming if exactly one new kind has replaced the old one in its file."""
        heirs = [x for x in new if (x.file, x.family) == (old.file, old.family)]
        if len(heirs) == 1 and not old.recorded:
            self.renamed[old.family, old.kind] = heirs[0].kind  # and so is every earlier name


def _read(path: Path) -> str:
    try:
        return decode(read_bytes(path, limits.EXPERIMENT_BYTES))
    except BadInputError as error:
        raise BadInputError(f"{path}: {error}") from None


def _definitions(path: Path, source: str) -> list[Definition]:
    """The layers and tasks in a file. Raises if there are none, or if a name is taken."""
    try:
        found = definitions_in(source, str(path))
    except BadInputError as error:
        raise BadInputError(f"{path}, {error}") from None
    if not found:
        advice = (
            'mark a class with @explorer.layer("name"), or a function with @explorer.task("name") '
            'or @explorer.reward("name")'
        )
        raise BadInputError(
            syntax_error_message(source, str(path)) or f"{path}: nothing is defined: {advice}."
        )
    names = [(each.family, each.kind) for each in found]
    for each in found:
        if each.kind in KINDS[each.family].built_in:
            raise BadInputError(f"{path}: {_built_in_name_message(each.family, each.kind)}")
        if names.count((each.family, each.kind)) > 1:
            raise BadInputError(f'{path}: "{each.kind}" is defined twice. Rename one.')
    return found


def _built_in_name_message(family: Family, kind: str) -> str:
    return f'"{kind}" is a built-in {family}. Use another name, such as "my_{kind}".'


def _kept_through_syntax_error(path: Path, source: str) -> list[Definition]:
    """A file's earlier definitions, if it now has a syntax error; else none.

    So a typing slip takes no kind or setting away. Each keeps its place, and shows the error.
    """
    if not syntax_error_message(source, ""):
        return []
    before = (spec.definition for kinds in KINDS.values() for spec in kinds.own.values())
    own = (each for each in before if each.file == str(path) and not each.absence)
    return [replace(each, code=source, version=version_of(source)) for each in own]


def _definitions_in_this_process() -> Iterator[Definition]:
    """The layers and tasks that this Python process has defined, such as a notebook's.

    Each is pickled as it is now, with whatever of the user's own it refers to.
    """
    PICKLED_OBJECTS.clear()
    for (family, kind), (made, exercise) in list(marks.PROCESS_MARKS.items()):
        import cloudpickle

        from explorer.plugins.pickling import pickled

        if kind in KINDS[family].built_in:
            del marks.PROCESS_MARKS[family, kind]
            raise BadInputError(_built_in_name_message(family, kind))
        module = sys.modules.get(made.__module__)
        own = _with_neighbours(module) if module else set()
        for each in own:  # a worker may be unable to import them
            cloudpickle.register_pickle_by_value(each)
        try:
            lasting = definition_of(family, kind, made, pickled(made, with_files=False), exercise)
            definition = replace(lasting, code=pickled(made, with_files=True))
            PICKLED_OBJECTS[definition.version] = made
            if module and module.__name__ != "__main__" and hasattr(module, made.__name__):
                with suppress(OSError, TypeError):
                    definition = replace(definition, text=inspect.getsource(module))
        except Exception as error:
            absence = f"{made.__name__} cannot be sent to the workers: {error}."
            definition = replace(definition_of(family, kind, made, b"", exercise), absence=absence)
        finally:
            for each in own:
                cloudpickle.unregister_pickle_by_value(each)
        yield definition


def _with_neighbours(module: ModuleType) -> set[ModuleType]:
    """The module, and those imported from its folder. A notebook's is the working folder."""
    folder, found = os.path.dirname(os.path.abspath(getattr(module, "__file__", "cell"))), {module}
    for name, other in list(sys.modules.items()):
        file = str(getattr(other, "__dict__", {}).get("__file__"))
        beside = os.path.join(folder, name.partition(".")[0])
        is_own = file.startswith(beside) and file.endswith(".py") and not is_library(file)
        if is_own and other.__name__ == name:
            found.add(other)
    return found


PLUGINS = Plugins()
