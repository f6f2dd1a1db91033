"""A table with a picture and its label in each row. What it leaves in doubt becomes a question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.files.picture_sets.collecting import (
    as_settings,
    check_class_count,
    even_sample,
    sample_notes,
)
from explorer.files.picture_sets.pixel_columns import (
    LEAST_NUMBERS,
    NumberTable,
    Roles,
    number_table,
)
from explorer.files.picture_sets.pixel_shapes import (
    Numbers,
    PixelShape,
    looks_like_pictures,
    roughness,
    shapes_for,
)
from explorer.files.questions import MAX_ANSWERS, Answer, Question, whole_text_answer
from explorer.files.suffixes import suffix_of
from explorer.spec.patches import BRIGHTEST, Pixels
from explorer.spec.problems import BadInputError
from explorer.tasks.notes import counted, left_out_notes, quoted_list
from explorer.tasks.pictures.scaling import fit_picture
from explorer.tasks.pictures.stored import most_pictures, size_for
from explorer.tasks.tables.columns import column_key, column_named, column_title

_LEAST_UNASKED = 25  # numbers in a row, below which a table is not taken for pictures by itself
_LEAST_FOR_ANY_SQUARE = 49  # from which a square number of columns is worth a question
_LONG_LIST = 256  # a shorter one, within one cell, may well be a sequence
_SMOOTHER = 0.9  # a shape with this share of a square's roughness is its rival
_LEAST_COLOUR_SIDE = 8  # from which colour is likelier than a grey oblong of as many numbers
_SHOWN_PICTURES = 6


class _Way(NamedTuple):
    """One way to read the table as pictures."""

    roles: Roles
    shape: PixelShape
    lines_up: bool
    roughness: float


@dataclass
class PixelReading:
    """With a question, the settings have no pictures yet."""

    settings: dict[str, Any] = field(default_factory=dict)
    question: Question | None = None
    # What the settings `target` and `shape` could be, each with its words.
    targets: dict[str, str] = field(default_factory=dict)
    shapes: dict[str, str] = field(default_factory=dict)


def read_pixel_table(text: str, chosen: Mapping[str, Any]) -> PixelReading | None:
    """None if the table does not seem to hold pictures, and nobody has said that it does."""
    is_meant = chosen.get("kind") == "pictures"
    if not (table := number_table(text)):
        if is_meant:
            raise BadInputError(
                f"its rows are no pictures, which have a label and at least {LEAST_NUMBERS} "
                "numbers."
            )
        return None
    target, shape = (str(chosen.get(name) or "") for name in ("target", "shape"))
    if target:
        possible = [table.roles_with(column_named(table.names, target, "label"))]
    else:
        possible = table.possible_roles()
    given = PixelShape.parse(shape) if shape else None
    ways = [way for roles in possible for way in _ways(table, roles, given)]
    likely = _likely_ways(table, ways, is_meant=is_meant)
    if not target and _lacks_labels(table, likely, given, is_meant=is_meant):
        if not is_meant and suffix_of(str(chosen.get("file"))) == ".txt":
            return None  # a text whose lines repeat themselves lines up as well as pictures do
        raise BadInputError(
            f"its rows are pictures of {table.count_in(table.numeric):,} numbers, but no column "
            "holds two or more classes that recur. Add one, as the first or the last."
        )
    if not likely:
        if is_meant:
            raise BadInputError(_why_no_pictures(table, possible, given))
        return None
    best, count = likely[0], table.count_in(likely[0].roles.pixels)
    outer = sorted({*range(len(table.names))} - {*table.numeric[1:-1], *table.lists})
    reading = PixelReading(
        targets={column_key(table.names, x): column_title(table.names, x) for x in outer},
        shapes={each.text: each.in_words for each in (*shapes_for(count), best.shape)},
    )
    reading.question = _question(text, table, likely, is_meant=is_meant, has_shape=bool(given))
    if not reading.question:
        reading.settings = _settings(table, best) | _pictures(table, best)
    return reading


def check_label_column(text: str, target: str) -> None:
    """Raise `BadInputError` if another file's column of labels does not seem to be this one's."""
    if not (table := number_table(text)):
        return
    own = [roles.label for roles in table.possible_roles()]
    if own and (given := column_named(table.names, target, "label")) not in own:
        raise BadInputError(
            f"its label seems to be {column_title(table.names, own[0])}, and the task's is "
            f"{column_title(table.names, given)}. Give it a target of its own, such as "
            f'target = "{column_key(table.names, own[0])}".'
        )


def _sample(table: NumberTable, roles: Roles) -> tuple[Numbers, list[str]]:
    """Some rows' numbers, and their labels."""
    rows = [
        (table.numbers(row, roles.pixels), table.label(row, roles.label)) for row in table.sample
    ]
    sound = [(numbers, label) for numbers, label in rows if numbers is not None and label]
    numbers = np.array([numbers for numbers, _ in sound])
    kept: list[int] = np.flatnonzero(~_are_wild(numbers)).tolist() if sound else []
    return numbers[kept], [sound[row][1] for row in kept]


def _are_wild(rows: Numbers) -> NDArray[np.bool_]:
    """Which have a number far beyond the others, which would darken all pictures."""
    extremes = abs(rows).max(axis=1)
    return np.asarray(extremes > 3 * (np.quantile(extremes, 0.98, method="lower") or np.inf))


def _ways(table: NumberTable, roles: Roles, given: PixelShape | None) -> list[_Way]:
    count = table.count_in(roles.pixels)
    shapes = shapes_for(count) if not given else [given] if given.numbers == count else []
    if not shapes or not len(rows := _sample(table, roles)[0]):
        return []
    if given:
        return [_Way(roles, given, lines_up=True, roughness=0)]
    return [_Way(roles, x, looks_like_pictures(x, rows), roughness(x, rows)) for x in shapes]


def _likely_ways(table: NumberTable, ways: Sequence[_Way], *, is_meant: bool) -> list[_Way]:
    """The likeliest first. A grey square needs only not to be clearly worse than another shape."""
    is_meant = is_meant or table.is_said_to_be_pixels
    least = _LONG_LIST if table.lists else _LEAST_FOR_ANY_SQUARE
    of_shape = {way.shape: way.roughness for way in ways}  # so that labels keep their order
    ways = sorted(ways, key=lambda way: (not way.lines_up, of_shape[way.shape]))
    lined_up = [x for x in ways if x.lines_up and (is_meant or x.shape.numbers >= _LEAST_UNASKED)]
    squares = [
        way
        for way in ways
        if way.shape.is_square and (is_meant or way in lined_up or way.shape.numbers >= least)
    ]
    if squares and squares[0].shape.channels == 1:
        rivals = [way for way in lined_up if way.roughness < _SMOOTHER * squares[0].roughness]
        return list(dict.fromkeys([*rivals, *squares]))
    in_colour = [way for way in squares if way.lines_up and way.shape.height >= _LEAST_COLOUR_SIDE]
    return list(dict.fromkeys([*in_colour, *lined_up, *squares])) or (
        list(ways) if is_meant else []
    )


def _lacks_labels(
    table: NumberTable, likely: Sequence[_Way], given: PixelShape | None, *, is_meant: bool
) -> bool:
    """Whether all of a row's numbers make a better picture than any that leaves a label."""
    if any(way.roles.label not in table.numeric for way in likely):
        return False
    is_said = is_meant or table.is_said_to_be_pixels
    may_be_sequences = bool(table.lists) or len(table.numeric) < _LEAST_FOR_ANY_SQUARE
    for way in _ways(table, Roles(table.numeric[0], table.numeric), given):
        is_sure = way.lines_up and (is_said or not may_be_sequences)
        if (way.shape.is_square or given) and (is_sure or (is_said and not likely)):
            return all(way.roughness < other.roughness for other in likely)
    return False


def _why_no_pictures(
    table: NumberTable, possible: Sequence[Roles], given: PixelShape | None
) -> str:
    if not possible:
        return "no column holds two or more classes that recur. Add one, or name it."
    count = table.count_in(possible[0].pixels)
    if given and given.numbers != count:
        return (
            f"a picture of {given.text} has {given.numbers:,} numbers, but a row has {count:,} "
            "beside its label."
        )
    return f"a row has {count:,} numbers beside its label, which fill no picture."


def _question(
    text: str, table: NumberTable, ways: Sequence[_Way], *, is_meant: bool, has_shape: bool
) -> Question | None:
    best, asked = ways[0], []
    # A sequence that repeats itself lines up as well as a picture's rows do.
    may_be_sequence = len(table.lists) == 1 or (table.lists and best.shape.numbers < _LONG_LIST)
    is_doubtful = not (is_meant or table.is_said_to_be_pixels) and (
        may_be_sequence or not best.lines_up
    )
    if is_doubtful:
        asked.append("Is each row a picture, or a sequence?")
    if len({way.roles.label for way in ways}) > 1:
        asked.append("Which column is the label?")
    is_grey_square = best.shape.is_square and best.shape.channels == 1
    if len({way.shape for way in ways}) > 1 or not (is_grey_square or has_shape):
        asked.append("Which shape do the pictures have?")
    if not asked:
        return None
    answers = [_answer(table, way) for way in ways[:MAX_ANSWERS]]
    if is_doubtful and len(table.lists) == 1:
        answers[MAX_ANSWERS - 1 :] = [_sequence_answer(table, best.roles)]
    elif is_doubtful:
        answers[MAX_ANSWERS - 1 :] = [whole_text_answer(text)]
    return Question(" ".join(asked), answers)


def _settings(table: NumberTable, way: _Way) -> dict[str, Any]:
    target = column_key(table.names, way.roles.label)
    return {"kind": "pictures", "target": target, "shape": way.shape.text}


def _answer(table: NumberTable, way: _Way) -> Answer:
    rows, labels = _sample(table, way.roles)
    shown = slice(None, None, -(-len(rows) // _SHOWN_PICTURES))
    pixels = as_pixels(way.shape.pictures(rows[shown]), _shades(rows))
    title = f"{way.shape.in_words} → {column_title(table.names, way.roles.label)}"
    return Answer(title, _settings(table, way), [], list(zip(pixels, labels[shown], strict=True)))


def _sequence_answer(table: NumberTable, roles: Roles) -> Answer:
    given, target = roles.pixels[0], roles.label
    settings = {"input": column_key(table.names, given), "target": column_key(table.names, target)}
    samples = [(row.cell(given)[:200], row.cell(target)[:200]) for row in table.records[:3]]
    title = f"Sequences → {column_title(table.names, target)}"
    return Answer(title, {"kind": "table", **settings}, samples)


def _shades(rows: Numbers) -> tuple[float, float]:
    """The numbers that stand for black and for white."""
    darkest, brightest = min(0.0, float(rows.min())), float(rows.max())
    for white in (1, BRIGHTEST):
        if darkest == 0 and white / 2 < brightest <= white:
            return 0, white
    return darkest, brightest if brightest > darkest else darkest + 1


def as_pixels(numbers: Numbers, shades: tuple[float, float]) -> Pixels:
    """From a table's numbers, with those that stand for black and for white."""
    black, white = shades
    return np.rint((numbers - black) * (BRIGHTEST / (white - black))).astype(np.uint8)


def _pictures(table: NumberTable, way: _Way) -> dict[str, Any]:
    """Read every row, or a sample of very many."""
    (label, columns), shape = way.roles, way.shape
    size = *size_for(shape.height, shape.width), shape.channels
    labelled = [row for row in table.records if table.label(row, label)]
    labels = [table.label(row, label) for row in labelled]
    check_class_count(len(set(labels)))
    chosen = [labelled[number] for number in even_sample(labels, most_pictures(size))]
    found = [(row, table.numbers(row, columns)) for row in chosen]
    rows = [row for row, numbers in found if numbers is not None]
    numbers = np.array([numbers for _, numbers in found if numbers is not None])
    is_wild = _are_wild(numbers)
    kept = [row for row, wild in zip(rows, is_wild, strict=True) if not wild]
    shades = _shades(numbers := numbers[~is_wild])
    pixels = as_pixels(shape.pictures(numbers), shades)
    notes = [
        *table.notes,
        *left_out_notes(
            [x.line for x in table.records if not table.label(x, label)], "without a label"
        ),
        *left_out_notes(
            [row.line for row, own in found if own is None],
            f"without exactly {shape.numbers:,} numbers",
        ),
        *left_out_notes(
            [rows[x].line for x in np.flatnonzero(is_wild)], "with a number far beyond the others"
        ),
        *sample_notes(len(chosen), len(labelled)),
    ]
    if unused := sorted({*range(len(table.names))} - {label, *columns}):
        titles = quoted_list(column_title(table.names, column) for column in unused)
        notes.append(f"Left out {counted(len(unused), 'column')} ({titles}).")
    return as_settings(
        np.stack([fit_picture(picture, *size) for picture in pixels]),
        [table.label(row, label) for row in kept],
        [f"line {row.line}" for row in kept],
        notes,
        shades=shades,
    )
