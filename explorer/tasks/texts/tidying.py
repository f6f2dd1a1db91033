"""A text without what depends on how it was saved, or on who published it."""

import re
import unicodedata

from explorer.tasks.texts.vocabulary import chunks

# A long title makes a marker run over several lines.
_MARKER = r"\*\*\* ?{} OF (?:THE |THIS )?(?:COPYRIGHTED )?PROJECT GUTENBERG(?:[^*]{{0,400}}\*+)?.*"
_START = re.compile(_MARKER.format("START"), re.IGNORECASE)
_END = re.compile(_MARKER.format("END"), re.IGNORECASE)
_CLOSING_LINE = re.compile(
    r"\nEnd of (?:the |this )?Project Gutenberg[\s\S]{0,300}\Z", re.IGNORECASE
)


def without_gutenberg_licence(text: str) -> str:
    """Of Project Gutenberg's books, what stands between the marker lines. Else the text itself."""
    after_starts = _START.split(text)
    if len(after_starts) == 1 and not _END.search(text):
        return text
    books = (_END.split(part, maxsplit=1)[0].rstrip() for part in after_starts[1:] or after_starts)
    return "\n\n".join(_CLOSING_LINE.sub("", book).strip() for book in books).strip() or text


def tidied(text: str, by: str) -> str:
    """Without blank items, or spaces at the ends of lines. Items stand between newlines."""
    text = unicodedata.normalize("NFC", text.replace("\0", "").replace("\u00a0", " "))
    if by == "lines":
        parts = ("\n".join(lines_of(chunk)) for chunk in whole_lines(text))
        return "".join(f"\n{part}" for part in parts if part) + "\n"
    return "".join("\n".join(map(str.rstrip, x.split("\n"))) for x in whole_lines(text)).strip()


def whole_lines(text: str) -> list[str]:
    """In chunks that each end with a line."""
    found = [""]
    for chunk in chunks(text):
        found[-1] += chunk
        if chunk.endswith("\n"):
            found.append("")
    return found


def lines_of(text: str) -> list[str]:
    return [line for line in map(str.strip, text.split("\n")) if line]
