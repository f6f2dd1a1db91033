"""Cutting text into tokens, and putting it together again."""

import re
from collections.abc import Container, Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

SPACE, NEWLINE, UNKNOWN, START, END = "␣", "↵", "<?>", "<start>", "<end>"  # the names of tokens
LEFT_TO_RIGHT = "\u200e"  # an invisible mark, which keeps tokens in their order on a line
_SPACES_TO_SIGNS = str.maketrans({" ": SPACE, "\n": NEWLINE, "\t": "⇥"})
_SIGNS_TO_SPACES = {ord(shown): chr(code) for code, shown in _SPACES_TO_SIGNS.items()}
# For a typed ' and ": as in English, as in German, and as in French.
_TO_OPENING_QUOTES = [str.maketrans("'\"", marks) for marks in ("‘“", "‚„", "’«")]
_TO_CLOSING_QUOTES = [str.maketrans("'\"", marks) for marks in ("’”", "‘“", "ʼ»")]
_TO_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")  # a Mac makes them curly as one types
_WORD = r"\w+(?:['’.,:;!?]\w+)*"  # "don't" and "3.14" are whole
_BEFORE_SPACE = r"[\w.,:;!?]"  # a word after one of these has a space before it
_PLAIN_WORDS = re.compile(rf"{_WORD}|\S")
_PLAIN_RUNNING_WORDS = re.compile(rf"(?:(?<={_BEFORE_SPACE}) (?=\w))?({_WORD}|[\s\S])")


@cache
def unicode_regex(source: str) -> "regex.Pattern[str]":
    """Compile a pattern with the `regex` package.

    Unlike `re`, it knows characters as people see them, and takes vowel signs for letters.
    """
    import regex  # slow to load, and plain English does not need it

    return regex.compile(source)


def characters(text: str) -> list[str]:
    """Cut text into characters. An emoji, a flag or a letter with its accents is one character."""
    return list(text) if text.isascii() else unicode_regex(r"\X").findall(text)


def words(text: str) -> list[str]:
    """Cut text into words and punctuation marks, and drop the spaces."""
    found = _PLAIN_WORDS if text.isascii() else unicode_regex(rf"{_WORD}|(?=\S)\X")
    return found.findall(text)


def running_words(text: str) -> list[str]:
    """Cut text into words and marks, and keep each space that `spaced_words` would not put back."""
    if text.isascii():
        return _PLAIN_RUNNING_WORDS.findall(text)
    return unicode_regex(rf"(?:(?<={_BEFORE_SPACE}) (?=\w))?({_WORD}|\X)").findall(text)


def spaced_words(pieces: Iterable[str]) -> list[str]:
    """Put the spaces back before the words that `running_words` has cut."""
    spaced, open_ = [], False
    for piece in pieces:
        is_word = piece == UNKNOWN or unicode_regex(r"\w").match(piece)
        spaced.append(" " + piece if open_ and is_word else piece)
        open_ = piece == UNKNOWN or bool(unicode_regex(_BEFORE_SPACE).match(piece[-1]))
    return spaced


def cut_cell(cell: str, how: str) -> tuple[str, ...]:
    """Cut a table's cell into tokens. `how` is "spaces", "words" or "characters"."""
    if how == "characters":
        return tuple(characters(cell.replace(" ", SPACE)))
    return tuple(words(cell) if how == "words" else cell.split())


def respell_to_known(text: str, known: Container[str], *, by_words: bool) -> str:
    """Change the capitals and quotation marks of typed text wherever that gives a known token."""

    def respelt(match: "regex.Match[str]") -> str:
        piece, before = match[0], text[max(0, match.start() - 1) : match.start()]
        opens = not piece[0].isalnum() and (not before.strip() or before in '([—“‘"')
        curly = [
            piece.translate(marks)
            for marks in (_TO_OPENING_QUOTES if opens else _TO_CLOSING_QUOTES)
        ]
        quoted = (piece, *curly, piece.translate(_TO_STRAIGHT_QUOTES))
        spellings = (each for own in quoted for each in (own, own.lower(), own.capitalize()))
        return next((each for each in spellings if each in known), piece)

    return unicode_regex(rf"{_WORD}|\X" if by_words else r"\X").sub(respelt, text)


def with_visible_spaces(text: str) -> str:
    """The text with a sign in place of each space, newline, tab or unprintable character."""
    text = text.translate(_SPACES_TO_SIGNS)
    return text if any(map(str.isprintable, text)) or not text else f"U+{ord(text[0]):04X}"


def as_typed(text: str) -> str:
    """The inverse of `with_visible_spaces`, so that an example can be typed as it is shown."""
    return text.replace(LEFT_TO_RIGHT, "").translate(_SIGNS_TO_SPACES)
