"""What folders and tables have in common, once their pictures have labels."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from explorer.spec import limits
from explorer.spec.patches import Pixels
from explorer.spec.problems import BadInputError
from explorer.tasks.notes import counted, quoted_list
from explorer.tasks.pictures.copies import groups_of_copies
from explorer.tasks.pictures.stored import StoredPictures

_LONGEST_NAME = 100


def even_sample(kinds: Sequence[Hashable], most: int) -> list[int]:
    """The numbers of at most so many things. Each kind keeps its share, and at least a few."""
    if len(kinds) <= most:
        return list(range(len(kinds)))
    members: dict[Hashable, list[int]] = {}
    for number, kind in enumerate(kinds):
        members.setdefault(kind, []).append(number)
    least = min(20, most // (2 * len(members)))
    share = (most - least * len(members)) / len(kinds)
    chosen = []
    for own in members.values():
        count = min(len(own), least + int(share * len(own)))
        chosen += [own[index * len(own) // count] for index in range(count)]
    return sorted(chosen)


def sample_notes(kept: int, given: int) -> list[str]:
    if kept == given:
        return []
    return [f"Took an even sample of {kept:,} of the {given:,} pictures (the limit at their size)."]


def check_class_count(count: int) -> None:
    if count > limits.OWN_PICTURE_CLASSES:
        raise BadInputError(
            f"it has {count:,} classes, and the limit is {limits.OWN_PICTURE_CLASSES:,}."
        )


def as_settings(
    pixels: Pixels,
    labels: Sequence[str],
    places: Sequence[str],
    notes: Sequence[str],
    *,
    for_testing: Sequence[bool] = (),
    uncropped: Pixels | None = None,
    shades: tuple[float, float] | None = None,
) -> dict[str, Any]:
    """The task's `contents` and `reading_notes`. `places` say where each picture came from.

    The `uncropped` pictures show a copy that was stretched to another shape.
    """
    names = _class_names(labels)
    classes = sorted(set(names.values()), key=_natural_order)
    numbers = {name: number for number, name in enumerate(classes)}
    numbered = np.array([numbers[names[label]] for label in labels])
    if pixels.shape[3] == 3 and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., :1]
    views = [pixels] if uncropped is None else [pixels, uncropped]
    groups = groups_of_copies(views, numbered, are_photos=shades is None)
    stored = StoredPictures(
        classes=tuple(classes),
        pixels=pixels,
        labels=numbered.astype(np.int32),
        groups=groups,
        for_testing=np.array(for_testing or [False] * len(pixels)),
        shades=shades,
    )
    if len(clashes := np.flatnonzero(numbered != numbered[groups])):
        pair = quoted_list(places[number] for number in (groups[clashes[0]], clashes[0]))
        clash = f"Found {counted(len(clashes), 'picture')} with a copy in another class ({pair})."
        notes = [*notes, clash]
    return {"contents": stored.as_text(), "reading_notes": tuple(notes)}


def plain_label(label: str) -> str:
    """Equal for the spellings of one class, such as "Cat" and "cat"."""
    return label.casefold() if len(label) > 1 else label  # "A" and "a" are different letters


def _class_names(labels: Sequence[str]) -> dict[str, str]:
    """For each label, the commonest of its spellings."""
    usual: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        usual.setdefault(plain_label(label), label.encode(errors="replace").decode())
    return {label: usual[plain_label(label)][:_LONGEST_NAME] for label in set(labels)}


def _natural_order(name: str) -> tuple[list[str], str]:
    """So that 2 comes before 10."""
    return [
        part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())
    ], name
