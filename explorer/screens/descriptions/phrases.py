"""The parts of speech that all descriptions share."""

from collections.abc import Iterable, Sequence

from explorer.drawing.picture import Chip

MOST_LISTED = 24  # tokens; nobody listens to more


def listing(items: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = list(items) or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last


def sentences(*parts: str) -> str:
    """The parts that are not empty, each with one stop at its end."""
    said = (part.strip() for part in parts if part.strip())
    return " ".join(part if part.endswith((".", "?", "!", ":")) else f"{part}." for part in said)


def in_a_row(tokens: Sequence[str], between: str = " ") -> str:
    more = len(tokens) - MOST_LISTED
    return f"“{between.join(tokens[:MOST_LISTED])}”" + (f" and {more:,} more" if more > 0 else "")


def token_name(names: Sequence[str], index: int) -> str:
    """With its position, if another token has the same name."""
    if index >= len(names):
        return f"position {index}"
    is_repeated = list(names).count(names[index]) > 1
    return f"“{names[index]}”" + (f" at position {index}" if is_repeated else "")


def answer(chip: Chip | None) -> str:
    if chip is None or chip.right is None:
        return ""
    return f"It answers {chip.text}, {'rightly' if chip.right else 'wrongly'}"
