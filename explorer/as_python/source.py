"""Python source, laid out as a person would write it. A text only ever becomes a literal."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

WIDTH = 100
_INDENT = "    "
_MOST_PIECES = 24  # of one string. A photo stays on one line, or it would bury the code.


@dataclass(frozen=True)
class Name:
    """A variable. Like the function of a `Call`, it is never a user's text."""

    name: str


class Call:
    def __init__(self, function: str, /, *arguments: Any, **keywords: Any) -> None:
        """A keyword whose value is None is left out."""
        self.function = function
        self.items = [("", each) for each in arguments]
        self.items += [(f"{name}=", x) for name, x in keywords.items() if x is not None]


def statement(value: Any, variable: str = "") -> str:
    """An assignment; without a `variable`, an expression."""
    return "\n".join(_lines(value, f"{variable} = " if variable else "", "", ""))


def on_one_line(value: Any) -> str:
    if parts := _parts(value):
        opening, items, closing = parts
        return opening + ", ".join(key + on_one_line(x) for key, x in items) + closing
    if isinstance(value, Name):
        return value.name
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    assert value is None or isinstance(value, str | int | float)
    return repr(value)


def _parts(value: Any) -> tuple[str, list[tuple[str, Any]], str] | None:
    """Its brackets, and between them each item with what stands before that."""
    if isinstance(value, Call):
        return f"{value.function}(", value.items, ")"
    if isinstance(value, Mapping):
        return "{", [(f"{on_one_line(key)}: ", x) for key, x in value.items()], "}"
    if isinstance(value, list | tuple):
        return "[", [("", each) for each in value], "]"
    return None


def _lines(value: Any, before: str, after: str, indent: str) -> list[str]:
    whole, inner = indent + before + on_one_line(value) + after, indent + _INDENT
    if len(whole) <= WIDTH:
        return [whole]
    if isinstance(value, str):
        pieces = _pieces(value, WIDTH - len(inner))
        if len(pieces) > _MOST_PIECES:
            return [whole]
        return [f"{indent}{before}(", *(inner + x for x in pieces), f"{indent}){after}"]
    if not (parts := _parts(value)):
        return [whole]
    opening, items, closing = parts
    if isinstance(value, Call) and len(items) == 1 and _parts(items[0][1]):
        return _lines(items[0][1], before + opening + items[0][0], closing + after, indent)
    if all(not key and isinstance(x, int | float) for key, x in items):
        body = _filled((f"{x!r}," for _, x in items), inner)
    else:
        body = [line for key, x in items for line in _lines(x, key, ",", inner)]
    return [indent + before + opening, *body, indent + closing + after]


def _filled(words: Iterable[str], indent: str) -> list[str]:
    lines: list[str] = []
    for word in words:
        if lines and len(lines[-1]) + 1 + len(word) <= WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(indent + word)
    return lines


def _pieces(text: str, width: int) -> list[str]:
    """Literals that join up to the text, broken after spaces. It stops once they are too many."""
    pieces: list[str] = []
    while text and len(pieces) <= _MOST_PIECES:
        count = width - 2
        while len(on_one_line(text[:count])) > width:
            count -= 1
        if count < len(text):
            count = text.rfind(" ", count // 2, count) + 1 or count
        pieces.append(on_one_line(text[:count]))
        text = text[count:]
    return pieces
