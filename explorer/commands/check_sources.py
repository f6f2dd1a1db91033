"""Telling apart what `check` is given: lessons, classes, hand-ins, and original challenges."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from explorer.analysis.plan import with_models_at_hand
from explorer.commands.check_class import CheckedClass
from explorer.commands.destination import has_contents
from explorer.files.classes import is_class
from explorer.files.disk import same_file
from explorer.files.experiments import errors_prefixed_with
from explorer.files.presets import lesson_or_file_path, names_a_file, presets, shipped_classes
from explorer.files.sources import Source
from explorer.lessons.grading import Original, open_lesson
from explorer.lessons.hand_ins import HandIn, find_hand_ins, is_folder_or_zip, is_system_file
from explorer.lessons.library import catalogue
from explorer.lessons.marks_sheet import is_marks_sheet
from explorer.spec.problems import BadInputError


@dataclass
class CheckInputs:
    """What `check` was given, sorted into lessons, classes, hand-ins and original challenges."""

    lessons: dict[str, Source] = field(default_factory=dict)  # by the name that was typed
    classes: list[CheckedClass] = field(default_factory=list)
    hand_ins: list[HandIn] = field(default_factory=list)
    originals: dict[str, Source] = field(default_factory=dict)  # the teacher's own, by challenge
    skipped: dict[str, str] = field(default_factory=dict)  # lessons and classes, and why

    @property
    def files(self) -> list[Path]:
        """Every file that was read or handed in. The marks may not be written over any of them."""
        sources = [*self.lessons.values(), *self.originals.values()]
        handed_in = [name for each in self.hand_ins for name in (each.name, *each.attachments)]
        return [*(file for source in sources for file in source.files), *map(Path, handed_in)]

    def add_original(self, source: Source) -> None:
        """Add a teacher's challenge. Raises `BadInputError` if another file has the same one."""
        challenge = Original.of(source).challenge
        other = self.originals.setdefault(challenge, source)
        if not same_file(other.path, source.path):
            raise BadInputError(
                f'{other.path} and {source.path} both could be the original of "{challenge[:60]}". '
                "Name yours, and no other, with --original."
            )


def classify_inputs(
    names: Sequence[str], originals: Sequence[Path], marks: Path | None
) -> CheckInputs:
    """Read all that `check` is given and sort it, so that bad input is refused before training.

    Beside homework, a file that cannot be used is a student's, and must not refuse the class.
    """
    found, is_marking = CheckInputs(), bool(originals or marks)
    names = _with_wildcards_expanded(names)
    for original in map(Path, _with_wildcards_expanded(map(str, originals))):
        found.add_original(open_lesson(original))
    paths: dict[str, Path] = {}
    classes: dict[str, Path] = {}
    for name in names or [entry.name for entry in catalogue() if not entry.lesson.challenge]:
        path = _path(name)
        if names[1:] and path and is_system_file(path.name):
            continue
        if is_class(named := path or lesson_or_file_path(name)):
            classes[name] = named
        elif path is None:
            found.lessons[name] = open_lesson(name)
        else:
            paths[name] = path
    ignored = [source.path for source in found.originals.values()]
    if marks and (is_marks_sheet(marks) or not has_contents(marks)):
        ignored.append(marks)
    singles = [path for path in paths.values() if not is_folder_or_zip(path)]
    doubtful: dict[str, HandIn] = {}
    for name, path in paths.items():
        if is_folder_or_zip(path):
            inside = _hand_ins_within(path, ignored + singles)
            if len(inside) == 1 and inside[0].name == path.as_posix() and inside[0].error:
                doubtful[name] = inside[0]
            else:
                found.hand_ins += inside
        elif not any(same_file(path, other) for other in ignored):
            single = replace(find_hand_ins(path)[0], name=name)
            if _is_homework(single, found, is_marking=is_marking):
                found.hand_ins.append(single)
            else:
                doubtful[name] = single
    _classify_doubtful_files(
        found, {paths[name]: each for name, each in doubtful.items()}, is_marking=is_marking
    )
    for name, source in list(found.lessons.items()):
        try:
            with_models_at_hand(source.experiment)
        except BadInputError as error:
            if names:
                raise BadInputError(f"{name}: {error}") from None
            found.skipped[name] = str(error)
            del found.lessons[name]
    if is_marking and not found.hand_ins:
        raise BadInputError("there is no homework to mark. Name its folder, or its zip file.")
    if found.hand_ins:  # then a challenge is what they are judged against
        found.lessons = {name: x for name, x in found.lessons.items() if not _challenge_name(x)}
        # It may be a student's, and its lessons would train without a time limit.
        found.skipped |= dict.fromkeys(classes, "it is a class, and not a hand-in. Check it alone.")
    else:
        found.classes = [CheckedClass.of(name, path) for name, path in classes.items()]
    return found


def _with_wildcards_expanded(names: Iterable[str]) -> list[str]:
    """The names with * and ? expanded, which Windows' shells leave to the program."""
    found = []
    for name in names:
        if os.path.lexists(name) or not {"*", "?"} & set(name):
            found.append(name)
        elif matches := glob.glob(os.path.expanduser(name).replace("[", "[[]")):
            found += sorted(matches)
        else:
            raise BadInputError(f"{name}: no file has such a name.")
    return found


def _classify_doubtful_files(
    found: CheckInputs, doubtful: dict[Path, HandIn], *, is_marking: bool
) -> None:
    """Add each file as a lesson or an original if it is sound, and else as a faulty hand-in."""
    beside_homework, candidates = bool(found.hand_ins) or is_marking, CheckInputs()
    for path, each in doubtful.items():
        try:
            with errors_prefixed_with(path):
                if each.error:
                    raise BadInputError(each.error)
            source = open_lesson(path)
        except BadInputError as error:
            if not beside_homework:
                raise
            found.hand_ins.append(replace(each, error=error.reason))
        else:
            found.lessons[each.name] = source
            if _challenge_name(source):
                candidates.add_original(source)
    found.originals |= candidates.originals


def _path(name: str) -> Path | None:
    """The path that an argument names; None if it names a shipped lesson or class.

    Such a name wins over a file's, unless that has a suffix or a separator.
    """
    is_known = name in presets() or name in shipped_classes()
    if not names_a_file(name) and (is_known or not os.path.lexists(name)):
        return None
    path = lesson_or_file_path(Path(name))
    if not os.path.lexists(path):
        raise BadInputError(f"{path}: there is no such file.")
    return path


def _hand_ins_within(path: Path, ignored: Sequence[Path]) -> list[HandIn]:
    """The hand-ins in a folder or a zip, or else one entry that says why there are none."""
    try:
        if found := find_hand_ins(path, ignored):
            return found
        fault = "there is no homework in it."
    except BadInputError as error:
        fault = str(error)
    return [HandIn(path.as_posix(), error=fault)]


def _is_homework(single: HandIn, found: CheckInputs, *, is_marking: bool) -> bool:
    """Whether a single file is a student's.

    A shipped challenge's file is, unless it was named with --original.
    """
    challenge = single.lesson.challenge
    if not challenge:
        return is_marking or single.lesson.is_students
    return single.lesson.is_students or challenge in presets() or challenge in found.originals


def _challenge_name(source: Source) -> str:
    return source.experiment.lesson.challenge if source.experiment.lesson else ""
