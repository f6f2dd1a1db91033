"""TOML text cut into headings, settings and array items, each with the comments that are about it.

A comment is about the piece that it stands beside or directly above, or else directly below. One
with a blank line on both sides is *detached*. Joining the pieces gives the same text again.
All functions but `all_comments` expect valid TOML with plain newlines.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

Address = tuple[str | int, ...]  # the keys and list indices that lead to a value

_LINE_STRING = r'"(?:\\.|[^"\\\n])*"' + r"|'[^'\n]*'"
_STRING = r'"""(?:\\[\s\S]|[^\\])*?"{3,5}' + r"|'''[\s\S]*?'{3,5}|" + _LINE_STRING
_TOKEN = re.compile(rf"{_STRING}|#.*|[^\s\"'#,\[\]{{}}]+|[^ \t]")
KEY_PART = re.compile(rf"{_LINE_STRING}|[A-Za-z0-9_-]+")
_KEY = rf"(?:[ \t.]*+(?>{KEY_PART.pattern}))+[ \t]*"
_HEADING = re.compile(rf"[ \t]*\[\[?{_KEY}\]\]?")
_KEY_AND_EQUALS = re.compile(rf"{_KEY}=[ \t]*")
_LINES_WITHOUT_CODE = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")
_SPACE_AND_COMMENTS = re.compile(r"(?:[ \t\n]+|#.*)*")


@dataclass(eq=False)
class Piece:
    """A heading, a key with its value, or an array's item. The fields are in the text's order."""

    gap: str = ""  # blank lines and detached comments
    above: str = ""
    before_value: str = ""  # the indent, and then the whole heading, or the key and "="
    value: str = ""
    beside: str = "\n"  # the rest of the line
    below: str = ""
    address: Address = ()
    is_removed: bool = False

    @property
    def indent(self) -> str:
        return self.before_value.removesuffix(self.before_value.lstrip())


@dataclass(eq=False)
class Section:
    """A heading with the settings under it. The first section of a file has an empty heading."""

    heading: Piece
    settings: list[Piece] = field(default_factory=list)

    @property
    def pieces(self) -> list[Piece]:
        return [self.heading, *self.settings]


def split_file(text: str) -> tuple[list[Section], str]:
    """The sections of a file that ends in a newline, and the detached comments at its end."""
    sections = [Section(Piece(beside=""))]
    list_lengths: Counter[Address] = Counter()
    position = 0
    while True:
        end = _end_of(_LINES_WITHOUT_CODE, text, position)
        lines, position = _lines(text[position:end]), end
        piece = Piece()
        if position < len(text):
            piece.above = _take_comments_above(lines)
        previous = sections[-1].pieces[-1]
        if previous.before_value:
            previous.below = _take_comments_below(lines)
        piece.gap = "".join(lines)
        if position == len(text):
            return sections, piece.gap
        if heading := _HEADING.match(text, position):
            piece.before_value, end = heading[0], heading.end()
            piece.address = _address_of_heading(heading[0], list_lengths)
            sections.append(Section(piece))
        else:
            end = _read_setting(text, position, piece)
            piece.address = sections[-1].heading.address + piece.address
            sections[-1].settings.append(piece)
        piece.beside = _rest_of_line(text, end)
        position = end + len(piece.beside)


def split_inline_table(text: str) -> list[Piece]:
    """The settings between the braces. Their addresses start at the table."""
    pieces = []
    for start, end in spans_of_items(text):
        pieces.append(piece := Piece())
        _read_setting(text[start:end], 0, piece)
    return pieces


def split_array(text: str) -> tuple[str, list[Piece], str]:
    """An array as if it had an item on each line: its opening line, its items, and its ending.

    The items have no commas. A comment beside several items is about the last of them.
    """
    opening, closing = Piece(value="["), Piece(value="]")
    spans = list(spans_of_items(text))
    items = [Piece(value=text[start:end]) for start, end in spans]
    ends = [1, *(end for _, end in spans)]
    starts = [*(start for start, _ in spans), len(text) - 1]
    indent = "  "
    neighbours = pairwise([opening, *items, closing])
    for (previous, piece), end, start in zip(neighbours, ends, starts, strict=True):
        between = re.sub(r"(#.*)|,", r"\1", text[end:start])
        if "\n" in between:
            lines, indent = _lines(between), between.rpartition("\n")[2]
            own_lines = _rest_of_line(text, end).count("\n")
            previous.beside, lines = "".join(lines[:own_lines]), lines[own_lines:]
            if piece is not closing:
                piece.above = _take_comments_above(lines)
            if previous is not opening:
                previous.below = _take_comments_below(lines)
            piece.gap = "".join(lines)
        elif piece is closing:
            indent = ""
        piece.before_value = indent
    return "[" + opening.beside, items, closing.gap + closing.before_value + "]"


def spans_of_items(text: str) -> Iterator[tuple[int, int]]:
    """Where each item of an array, or each setting of an inline table, starts and ends."""
    position = _end_of(_SPACE_AND_COMMENTS, text, 1)
    while position < len(text) - 1:
        end = _end_of_value(text, position)
        yield position, end
        position = _end_of(_SPACE_AND_COMMENTS, text, end)
        if text[position] == ",":
            position = _end_of(_SPACE_AND_COMMENTS, text, position + 1)


def join_pieces(pieces: Iterable[Piece], ending: str) -> str:
    """The text of the pieces. A removed one leaves the comments that need not be about it."""
    texts = []
    needs_blank_line = False  # or the last comment would seem to be about the next piece
    for piece in pieces:
        if piece.is_removed:
            left = (piece.gap + piece.below).strip("\n")
            if "#" in left:
                texts.append(f"\n{left}\n")
                needs_blank_line = True
            continue
        if needs_blank_line and not piece.gap:
            texts.append("\n")
        texts += [piece.gap, piece.above, piece.before_value, piece.value, piece.beside]
        texts.append(piece.below)
        needs_blank_line = bool(piece.below)
    return "".join(texts) + ending


def keep_comment_over_list(old_order: list[Piece], new_order: list[Piece]) -> None:
    """If only a list's first item has a detached comment, it is about the list, and stays first."""
    shown = [piece for piece in new_order if not piece.is_removed]
    if old_order and shown and not any("#" in piece.gap for piece in old_order[1:]):
        old_order[0].gap, shown[0].gap = shown[0].gap, old_order[0].gap


def all_comments(text: str) -> list[str]:
    """Every comment of a text, even if that is not valid TOML."""
    return [token for token in _TOKEN.findall(text) if token.startswith("#")]


def _read_setting(text: str, start: int, piece: Piece) -> int:
    """Give the piece the key and value that begin at `start`, and return where they end."""
    value_start = _end_of(_KEY_AND_EQUALS, text, start)
    end = _end_of_value(text, value_start)
    piece.before_value, piece.value = text[start:value_start], text[value_start:end]
    piece.address = _keys_in(piece.before_value)
    return end


def _keys_in(text: str) -> tuple[str, ...]:
    """The parts of a dotted key, without their quotes and escapes."""
    parts = KEY_PART.findall(text)
    return tuple(tomllib.loads(f"key = {x}")["key"] if x[0] in "\"'" else x for x in parts)


def _address_of_heading(heading: str, list_lengths: Counter[Address]) -> Address:
    """`[[models]]` counts a new model, and `[models.training]` means the latest one's table."""
    keys = _keys_in(heading)
    address: Address = ()
    for depth, key in enumerate(keys, 1):
        address += (key,)
        if depth == len(keys) and heading.endswith("]]"):
            list_lengths[address] += 1
        if list_lengths[address]:
            address += (list_lengths[address] - 1,)
    return address


def _end_of_value(text: str, start: int) -> int:
    depth, end = 0, start
    for token in _TOKEN.finditer(text, start):
        if depth == 0 and token[0][0] in ",]}#\n":
            break
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        end = token.end()
    return end


def _rest_of_line(text: str, start: int) -> str:
    """With the lines in which a comment beside the code goes on, aligned with its "#"."""
    end = text.index("\n", start) + 1
    if "#" in text[start:end]:
        column = text.index("#", start) - text.rfind("\n", 0, start) - 1
        while text.startswith(" " * column + "#", end):
            end = text.index("\n", end) + 1
    return text[start:end]


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _lines(text: str) -> list[str]:
    """The whole lines, each with its newline. `splitlines` would also cut within a comment."""
    return [f"{line}\n" for line in text.split("\n")[:-1]]


def _take_comments_above(lines: list[str]) -> str:
    """Remove the comments that end the lines, and return them."""
    start = len(lines) - len(list(takewhile(str.strip, reversed(lines))))
    comments, lines[start:] = "".join(lines[start:]), []
    return comments


def _take_comments_below(lines: list[str]) -> str:
    """Remove the comments that begin the lines, and return them."""
    end = len(list(takewhile(str.strip, lines)))
    comments, lines[:end] = "".join(lines[:end]), []
    return comments
