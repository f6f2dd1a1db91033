"""A text's training part and its held-out part: by line or by position, and never by window."""

import unicodedata
import zlib
from dataclasses import dataclass

from explorer.spec.problems import BadInputError
from explorer.tasks.texts.vocabulary import chunks

HELD_OUT_SHARE = 0.1
_MANY_LINES = 1000
_LEAST = 100  # characters of running text


@dataclass(frozen=True)
class Parts:
    """Where the items are lines, each has a newline before it and after it."""

    training: str
    held_out: str


def split(text: str, by: str) -> Parts:
    """It does not depend on the tokens, so that all kinds are measured on the same text."""
    text = tidied(text, by)
    if by == "stream":
        if len(text) < _LEAST:
            raise BadInputError(f"running text needs at least {_LEAST} characters.")
        end = len(text) - round(HELD_OUT_SHARE * len(text))
        return Parts(text[:end], text[end:])
    last = _bound(text)
    training, held_out = ["\n"], ["\n"]
    for chunk in _whole_lines(text):
        lines = _lines(chunk)
        training.append("".join([f"{line}\n" for line in lines if _hash(line) >= last]))
        held_out.append("".join([f"{line}\n" for line in lines if _hash(line) < last]))
    return Parts("".join(training), "".join(held_out))


def _bound(text: str) -> float:
    """Lines with a smaller hash are held out. A few could all fall on one side of a fixed one."""
    hashes: set[int] = set()
    for chunk in _whole_lines(text):
        hashes.update(map(_hash, _lines(chunk)))
        if len(hashes) >= _MANY_LINES:
            return HELD_OUT_SHARE * 2**32
    if len(hashes) < 2:
        raise BadInputError(
            "the text needs at least two different lines: one is held out. "
            'For running text, use by = "stream".'
        )
    return sorted(hashes)[max(1, round(HELD_OUT_SHARE * len(hashes)))]


def tidied(text: str, by: str) -> str:
    """The same however it was saved: without blank items, or spaces at the ends of lines."""
    text = unicodedata.normalize("NFC", text.replace("\0", "").replace("\u00a0", " "))
    if by == "lines":
        return (
            "".join(
                f"\n{part}" for chunk in _whole_lines(text) if (part := "\n".join(_lines(chunk)))
            )
            + "\n"
        )
    return "".join("\n".join(map(str.rstrip, x.split("\n"))) for x in _whole_lines(text)).strip()


def _whole_lines(text: str) -> list[str]:
    found = [""]
    for chunk in chunks(text):
        found[-1] += chunk
        if chunk.endswith("\n"):
            found.append("")
    return found


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.split("\n")) if line]


def _hash(line: str) -> int:
    """Equal lines fall on the same side. The product spreads the checksums of similar ones."""
    return zlib.crc32(line.encode(errors="replace")) * 0x9E3779B1 % 2**32
