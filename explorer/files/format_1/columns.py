"""How format 1 guessed a table's header and columns, and what kind its targets are."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from explorer.spec.fields import canonical_word
from explorer.spec.problems import BadInputError
from explorer.tasks.cutting import cut_cell
from explorer.tasks.kinds.table import TableSpec
from explorer.tasks.notes import line_numbers_text, quoted_list
from explorer.tasks.tables.cells import Record, Rows, are_labels
from explorer.tasks.tables.choosing import ColumnRoles
from explorer.tasks.tables.columns import Columns, TextPair, column_named
from explorer.tasks.tables.guesses import Cuts, aligned_cuts, cuts_for, have_spaces, sample_of
from explorer.tasks.tables.header import lowercase_cells, table_width
from explorer.tasks.tables.readers.separated import best_common_separator, split_records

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


def old_cuts(pairs: Sequence[TextPair], given: Cuts) -> Cuts:
    """Replace each "auto" in the settings by the guess that format 1 made."""
    sample = sample_of(pairs)
    targets, recurring = [x.target for x in sample], are_labels([x.target for x in pairs])
    by_chance = recurring and not have_spaces(targets) and len({len(x.input) for x in sample}) == 1
    single = all(len(cut_cell(target, "characters")) == 1 for target in targets)
    kind = "per_row" if recurring or single else "sequence"
    if aligned_cuts(sample, given) and not by_chance and not single:
        kind = "per_position"
    return cuts_for(kind if given.targets == "auto" else given.targets, sample, given)


def old_columns(spec: TableSpec) -> Columns:
    """The table's rows and columns, as format 1 found them."""
    separator = spec.separator or best_common_separator(spec.contents)[0]
    rows = split_records(spec.contents, separator)
    header, given, target = spec.header, "".join(spec.inputs), spec.target
    full = [index for index, row in enumerate(rows) if row.has_several_cells]
    if not full:
        raise BadInputError("no line of its table has two cells.")
    wanted = {canonical_word(name) for name in (given, target) if name and not name.isdecimal()}
    named = [i for i in full[:_HEADER_WITHIN] if _has_names(rows[i], wanted)]
    first = named[0] if named and header is not False else full[0]
    if header is None:
        header = bool(named) or _differs_from_rows_below(rows[first], rows[first + 1 :])
    body = rows[first + 1 :] if header else rows[first:]
    width = table_width(rows[first], body)
    names = tuple(rows[first].cell(column) if header else "" for column in range(width))
    columns = _choose_columns(names, body[:2000], given, target)
    notes = []
    if above := [row.line for row in rows[:first] if not row.cells[0].startswith("sep=")]:
        notes.append(f"Skipped what stands above the table ({line_numbers_text(above)}).")
    if header and body and _is_second_header(body, columns[1]):
        cells = quoted_list(map(body[0].cell, columns))
        notes.append(f"Skipped line {body[0].line} ({cells}), which looks like a header too.")
        body = body[1:]
    body = [
        row for row in body if not header or lowercase_cells(row) != lowercase_cells(rows[first])
    ]
    roles = ColumnRoles(columns[:1], columns[1])
    return Columns(Rows(body, names, None, separator, notes, header), roles)


def _stem(name: str) -> str:
    """A column's name without its endings: "Labels" and "label_text" both give "label"."""
    first = canonical_word(name).partition("_")[0] if " " not in name else canonical_word(name)
    return first if first == "class" else first.rstrip("0123456789").removesuffix("s") or first


def _has_names(row: Record, wanted: set[str]) -> bool:
    if wanted:
        return wanted <= set(map(canonical_word, row.cells))
    known = {_stem(cell) for cell in row.cells if {_stem(cell), cell.lower()} & _NAMES}
    return len(known) > 1 or lowercase_cells(row) == ["x", "y"]


def _differs_from_rows_below(first: Record, rest: Sequence[Record]) -> bool:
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


def _choose_columns(
    names: Sequence[str], body: Sequence[Record], given: str, target: str
) -> tuple[int, int]:
    """The indices of the input's column and of the target's."""
    cells = [[row.cell(column) for row in body] or [""] for column in range(len(names))]
    source = column_named(names, given, "input") if given else None
    goal = column_named(names, target, "target") if target else None
    if source is not None and source == goal:
        raise BadInputError("the input and the target are the same column. Choose two.")
    stems = [_stem(name) for name in names]
    if goal is None:
        goal = _column_by_usual_name(stems, _TARGETS, source)
    if source is None:
        source = _column_by_usual_name(stems, _INPUTS, goal)
    free = [column for column in range(len(names)) if column not in (source, goal)]
    useful = [column for column in free if not _is_uninformative(stems[column], cells[column])]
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


def _column_by_usual_name(
    stems: Sequence[str], usual: Sequence[str], taken: int | None
) -> int | None:
    found = (i for name in usual for i, stem in enumerate(stems) if stem == name and i != taken)
    return next(found, None)


def _is_uninformative(name: str, cells: Sequence[str]) -> bool:
    """Whether a column is a running number, or the same in every row."""
    numbered = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    return name in ("id", "idx", "index") or numbered or len(set(cells)) == 1
