"""Which line of a table is its header, and which columns are the input and the target."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from explorer.spec import limits
from explorer.spec.fields import nearest, plain_word
from explorer.spec.problems import BadInputError
from explorer.tasks.notes import left_out, on_lines, quoted
from explorer.tasks.tables.cells import Record

# Usual names of columns, the surest first.
_INPUTS = (
    *("input", "text", "sentence", "review", "comment", "message", "tweet", "question"),
    *("query", "prompt", "command", "sequence", "word", "token", "name", "source", "src", "x"),
)
_TARGETS = (
    *("target", "label", "class", "category", "output", "answer", "sentiment", "intent"),
    *("tag", "rating", "translation", "response", "action", "language", "tgt", "y"),
)
_OTHERS = (
    *("id", "idx", "index", "date", "iso", "singular", "plural", "lemma", "pronunciation"),
    *("english", "french", "german", "spanish", "chinese", "en", "fr", "de", "es", "zh"),
)
_NAMES = {*_INPUTS, *_TARGETS, *_OTHERS} - {"x", "y"}
_HEADER_WITHIN = 10  # rows
ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d+")  # what a spreadsheet makes of a long row of digits


@dataclass(frozen=True)
class Pair:
    line: int
    input: str
    target: str


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...]  # empty for a column that has none
    header: bool
    input: int  # counted from 0
    target: int
    pairs: list[Pair]
    notes: list[str]  # these name no other column, so a recording may keep them

    @property
    def on_the_others(self) -> list[str]:
        """A sentence on the columns that are not used, if there are any."""
        names = [name or str(number) for number, name in enumerate(self.names, 1)]
        unused = [name for i, name in enumerate(names) if i not in (self.input, self.target)]
        if not unused:
            return []
        source, goal = quoted([names[self.input]]), quoted([names[self.target]])
        noun = "column" if len(unused) == 1 else "columns"
        used = f"The input is column {source}, and the target {goal}."
        return [f"{used} Not used: {noun} {quoted(unused, 6)}."]

    def key(self, column: int) -> str:
        """How a setting names a column: by its name if that is unmistakable, or by its number."""
        name = self.names[column]
        unique = [plain_word(each) for each in self.names].count(plain_word(name)) == 1
        return name if 0 < len(name) <= 60 and unique and not name.isdecimal() else str(column + 1)


def are_labels(cells: Sequence[str]) -> bool:
    """Whether they recur so much that each can be a class."""
    distinct = len(set(cells))
    phrases = sum(" " in cell for cell in cells) > len(cells) / 2
    most = max(len(cells) / 4, 2) if phrases else max(len(cells) / 2, 3)
    return distinct <= min(most, limits.VOCABULARY)


def find_columns(
    rows: Sequence[Record], separator: str, header: bool | None, given: str, target: str
) -> Columns:
    """`header`, `given` and `target` are the settings. Those that are absent are guessed."""
    full = [index for index, row in enumerate(rows) if row.is_full]
    if not full:
        shown = "a tab" if separator == "\t" else f'"{separator}"'
        raise BadInputError(
            f"no line has two cells with {shown} between them. "
            "Choose another separator, or read the file as a text."
        )
    wanted = {plain_word(name) for name in (given, target) if name and not name.isdecimal()}
    named = [i for i in full[:_HEADER_WITHIN] if _has_names(rows[i], wanted)]
    first = named[0] if named and header is not False else full[0]
    if header is None:
        header = bool(named) or _stands_out(rows[first], rows[first + 1 :])
    body = rows[first + header :]
    width = _width(rows[first], body)
    names = tuple(rows[first].cell(column) * header for column in range(width))
    columns = _chosen(names, body[:2000], given, target)
    notes = []
    if above := [row.line for row in rows[:first] if not row.cells[0].startswith("sep=")]:
        notes.append(f"Skipped what stands above the table ({on_lines(above)}).")
    if header and body and _is_second_header(body, columns[1]):
        cells = quoted(map(body[0].cell, columns))
        notes.append(f"Skipped line {body[0].line} ({cells}), which looks like a header too.")
        body = body[1:]
    body = [row for row in body if not header or _lowered(row) != _lowered(rows[first])]
    pairs, faults = _pairs(body, columns, width, separator)
    return Columns(names, header, *columns, pairs, notes + faults)


def _lowered(row: Record) -> list[str]:
    return [cell.lower() for cell in row.cells]


def _stem(name: str) -> str:
    """ "Labels" and "label_text" are both "label"."""
    first = plain_word(name).partition("_")[0] if " " not in name else plain_word(name)
    return first if first == "class" else first.rstrip("0123456789").removesuffix("s") or first


def _has_names(row: Record, wanted: set[str]) -> bool:
    if wanted:
        return wanted <= set(map(plain_word, row.cells))
    known = {_stem(cell) for cell in row.cells if {_stem(cell), cell.lower()} & _NAMES}
    return len(known) > 1 or _lowered(row) == ["x", "y"]


def _stands_out(first: Record, rest: Sequence[Record]) -> bool:
    """Whether some cell of a first row is unlike all that stand under it."""
    if any(len(cell) > 40 or not any(map(str.isalpha, cell)) for cell in filter(None, first.cells)):
        return False
    capitals = all(cell[:1].isupper() for cell in filter(None, first.cells))
    if capitals and len(rest) >= 8 and not any(x[:1].isupper() for r in rest for x in r.cells):
        return True
    for column, cell in enumerate(first.cells):
        below = [found for row in rest if (found := row.cell(column))]
        if not cell or len(below) < 4:
            continue
        if _is_only_one_of_its_label(cell, below):
            return True
        # With so few rows, the first could lack a digit or a foreign letter by chance.
        marks = (r"\d", r"[^\0-\x7f]") if len(below) >= 8 else ()
        if any(not re.search(m, cell) and all(re.search(m, x) for x in below) for m in marks):
            return True
    return False


def _is_only_one_of_its_label(cell: str, below: Sequence[str]) -> bool:
    counts = Counter(each.casefold() for each in below)
    return cell.casefold() not in counts and min(counts.values(), default=0) > 1


def _is_second_header(body: Sequence[Record], target: int) -> bool:
    below = [row.cell(target) for row in body[1:]]
    return _has_names(body[0], set()) and body[0].cell(target) not in below


def _width(first: Record, body: Sequence[Record]) -> int:
    """The header's, unless nearly every row has more cells."""
    widths = Counter(len(row.cells) for row in body if row.is_full)
    usual, count = next(iter(widths.most_common(1)), (0, 0))
    return max(len(first.cells), usual if count >= 0.9 * widths.total() else 0)


def _chosen(
    names: Sequence[str], body: Sequence[Record], given: str, target: str
) -> tuple[int, int]:
    """The input's column and the target's."""
    cells = [[row.cell(column) for row in body] or [""] for column in range(len(names))]
    source, goal = _column(names, given, "input"), _column(names, target, "target")
    if source is not None and source == goal:
        raise BadInputError("the input and the target are the same column. Choose two.")
    stems = [_stem(name) for name in names]
    if goal is None:
        goal = _by_name(stems, _TARGETS, source)
    if source is None:
        source = _by_name(stems, _INPUTS, goal)
    free = [column for column in range(len(names)) if column not in (source, goal)]
    useful = [column for column in free if not _says_nothing(stems[column], cells[column])]
    free = useful if len(useful) >= (source, goal).count(None) else free
    labels = [column for column in free if are_labels(cells[column])]
    if goal is None:  # a label may stand anywhere; any other target follows its input
        one_to_spare = labels and (source is not None or len(labels) < len(free))
        goal = labels[0] if one_to_spare else labels[-1] if labels else free[source is None]
    if source is None:
        free = [column for column in free if column != goal]
        longest = max(free, key=lambda column: fmean(map(len, cells[column])))
        source = longest if are_labels(cells[goal]) and longest not in labels else free[0]
    return source, goal


def _by_name(stems: Sequence[str], usual: Sequence[str], taken: int | None) -> int | None:
    found = (i for name in usual for i, stem in enumerate(stems) if stem == name and i != taken)
    return next(found, None)


def _says_nothing(name: str, cells: Sequence[str]) -> bool:
    """A running number, or the same in every row."""
    numbered = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    return name in ("id", "idx", "index") or numbered or len(set(cells)) == 1


def _column(names: Sequence[str], key: str, role: str) -> int | None:
    if not key:
        return None
    if key.isdecimal() and 1 <= int(key) <= len(names):
        return int(key) - 1
    if plain_word(key) in (known := list(map(plain_word, names))):
        return known.index(plain_word(key))
    options = [*filter(None, names), *(str(number + 1) for number in range(len(names)))]
    raise BadInputError(f'there is no column "{key}" for the {role}. {nearest(key, options)}')


def _pairs(
    body: Sequence[Record], columns: tuple[int, int], width: int, separator: str
) -> tuple[list[Pair], list[str]]:
    pairs, empty, wide, rounded = [], [], [], []
    for row in body:
        pair = Pair(row.line, row.cell(columns[0]), row.cell(columns[1]))
        if len(row.cells) > width and separator != "\t":
            wide.append(row.line)
        elif not (pair.input and pair.target):
            empty.append(row.line)
        elif ROUNDED.fullmatch(pair.input) or ROUNDED.fullmatch(pair.target):
            rounded.append(row.line)
        else:
            pairs.append(pair)
    return pairs, [
        *left_out(empty, "without an input or a target"),
        *left_out(wide, f'with more cells than columns, as an unquoted "{separator}" gives'),
        *left_out(rounded, "that a spreadsheet has rounded to a form like 1.2E+11"),
    ]
