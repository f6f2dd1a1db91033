"""Finding the teacher's own challenge that some hand-ins answer, where nobody has named it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from explorer.files.disk import same_file
from explorer.lessons.grading import Original, refuse_unless_checkable
from explorer.lessons.library import LibraryEntry
from explorer.spec.problems import BadInputError


@dataclass(frozen=True)
class OriginalSearch:
    """What could be the original of one challenge. Only a single candidate is used unasked."""

    candidates: tuple[Original, ...] = ()
    faults: tuple[str, ...] = ()  # of files that have the challenge's name, but cannot judge it


def teachers_challenges(
    opened: Sequence[Original], library: Iterable[LibraryEntry], homework: Path
) -> list[Original]:
    """Those of the `opened` experiments and of the teacher's lessons that no student has had.

    A file among the `homework` never counts, since a student may have written it.
    """
    own = [
        Original(x.experiment, x.path.as_posix(), x.path) for x in library if x.own and x.experiment
    ]
    found: list[Original] = []
    for each in [*opened, *own]:
        lesson = each.experiment.lesson
        if not lesson or not lesson.challenge or lesson.is_students:
            continue
        if each.path and _lies_within(each.path, homework):
            continue
        if not any(_same_challenge(each, other) for other in found):
            found.append(each)
    return found


def search_for_original(challenge: str, among: Iterable[Original]) -> OriginalSearch:
    candidates, faults = [], []
    for each in among:
        if each.challenge != challenge:
            continue
        try:
            refuse_unless_checkable(each.experiment)
            candidates.append(each)
        except BadInputError as error:
            faults.append(f"{each.origin}: {str(error).splitlines()[0]}")
    return OriginalSearch(tuple(candidates), tuple(faults))


def _lies_within(path: Path, folder: Path) -> bool:
    places = (path, *path.absolute().parents, *path.resolve().parents)
    return any(same_file(place, folder) for place in places)


def _same_challenge(one: Original, other: Original) -> bool:
    return one.experiment.but(study=None) == other.experiment.but(study=None)
