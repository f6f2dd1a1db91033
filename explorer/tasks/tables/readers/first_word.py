"""Lines whose first word is one cell, and whose rest is the other, with only spaces between.

A pronouncing dictionary has `CAT  K AE1 T`, and labelled texts have `__label__good a fine day`.
"""

import re
from statistics import StatisticsError, correlation

from explorer.tasks.tables.cells import Rows, records_of

_COMMENT = re.compile(r"^;;;.*| # .*")
_VARIANT_NUMBER = re.compile(r"(?<=\w)\(\d\)$")  # READ(2) is a second pronunciation
_LABEL = re.compile(r"__label__\S+|[+-]?\d\d?|\w+[:_]\w+")
_MOST_LABELS, _MOST_SOUNDS = 200, 500


def has_first_word_layout(text: str) -> bool:
    """Whether each line begins with a label, or is an entry of a pronouncing dictionary."""
    lines = [line for line in text.split("\n") if line.strip()]
    cells = [
        line[:500].split()
        for line in lines[:: 1 + len(lines) // 2000]
        if not line.startswith(";;;")
    ]
    firsts, rests = [own[0] for own in cells if own[1:]], [own[1:] for own in cells if own[1:]]
    if len(firsts) < max(10, 0.95 * len(cells)):
        return False
    if _are_labels(firsts):
        return sum(any(map(str.isalpha, rest)) for rest in rests) > 0.9 * len(rests)
    sounds = {sound for rest in rests for sound in rest}
    is_list_of_words = len(set(firsts)) > 0.8 * len(firsts)
    if not is_list_of_words or len(sounds) > min(_MOST_SOUNDS, sum(map(len, rests)) / 2):
        return False
    if max(map(len, sounds)) <= 3 and sum(map(len, rests)) > 2.5 * len(rests):
        return any(map(str.isalpha, firsts))
    try:  # a longer word has more sounds
        return correlation([*map(len, firsts)], [*map(len, rests)]) > 0.5
    except StatisticsError:
        return False


def read_first_word(text: str) -> Rows:
    """Read each line as two cells: its first word, and the rest."""
    lines = [(n, line.split(maxsplit=1)) for n, line in enumerate(text.split("\n"), 1)]
    lines = [(n, cells) for n, cells in lines if cells and not cells[0].startswith(";;;")]
    if _are_labels([cells[0] for _, cells in lines]):
        rows = ((n, [cells[0].removeprefix("__label__"), *cells[1:]]) for n, cells in lines)
        return Rows(records_of(rows), ("", ""), (1, 0))
    rows = (
        (n, [_VARIANT_NUMBER.sub("", word), *(_COMMENT.sub("", x) for x in rest)])
        for n, (word, *rest) in lines
    )
    return Rows(records_of(rows), ("", ""), (0, 1))


def _are_labels(words: list[str]) -> bool:
    """Whether the words are labels. Ordinary words are not, since prose repeats them too."""
    recur = len(set(words)) <= min(_MOST_LABELS, len(words) / 5)
    return recur and sum(bool(_LABEL.fullmatch(word)) for word in words) > 0.95 * len(words)
