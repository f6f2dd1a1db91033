"""What a column's name says about it."""

import re
from collections.abc import Sequence
from statistics import fmean

SURE_POINTS, LIKELY_POINTS = (
    12,
    3,
)  # points, which `evidence.py` adds to those for the column's contents
_INPUT_NAME_POINTS = dict.fromkeys(("name", "title"), LIKELY_POINTS) | dict.fromkeys(
    (
        *("input", "text", "sentence", "review", "comment", "message", "tweet", "question"),
        *("query", "prompt", "instruction", "command", "utterance", "sequence", "seq", "smile"),
        *("word", "token", "source", "src", "x", "body", "content", "context", "passage"),
        *("premise", "hypothesis", "stem", "choice", "option", "pattern"),
    ),
    SURE_POINTS,
)
_TARGET_NAME_POINTS = dict.fromkeys(
    ("category", "rating", "score", "star", "summary"), LIKELY_POINTS
)
_TARGET_NAME_POINTS |= dict.fromkeys(
    (
        *("target", "label", "class", "output", "answer", "sentiment", "emotion", "intent", "tag"),
        *("translation", "response", "completion", "assistant", "action", "gold", "tgt", "y"),
        *("chosen", "preferred"),
    ),
    SURE_POINTS,
)
_IDENTIFIER_WORDS = (
    *("id", "idx", "index", "uid", "uuid", "guid", "key", "no", "nr", "username", "timestamp"),
    *("split", "fold", "start", "offset"),
)
_OTHER_HEADER_WORDS = (
    *("id", "idx", "index", "date", "iso", "singular", "plural", "lemma", "pronunciation", "pos"),
    *("language", "english", "french", "german", "spanish", "chinese"),
    "rejected",
    *("en", "fr", "de", "es", "zh"),
)
_HEADER_WORDS = {*_INPUT_NAME_POINTS, *_TARGET_NAME_POINTS, *_OTHER_HEADER_WORDS} - {"x", "y"}
_REJECTED_WORDS = {"rejected", "dispreferred"}
_ANSWER_WORDS = {
    *("chosen", "preferred", "answer", "response", "completion", "output", "assistant", "reply"),
    *("text", "message", "summary", "translation"),
}
# A second column that is part of the first one's input.
JOINED_COLUMN_NAMES = (("instruction", "input"), ("instruction", "context"))


def name_words(name: str) -> list[str]:
    """`reviewTexts`, `review_text2` and `Review text` all give "review" and "text"."""
    words = map(str.lower, re.findall(r"[A-Z]{2,}s?(?![a-z])|[^\W\d_][^\W\d_A-Z]*", name))
    return [word if word in _HEADER_WORDS else word.removesuffix("s") for word in words]


def name_points(name: str) -> tuple[float, float]:
    """The points that a column's name earns it as the input and as the target.

    A usual word counts less in a longer name.
    """
    words = name_words(name) or [""]
    if names_rejected_answers(name):
        return -SURE_POINTS, -LIKELY_POINTS
    if words[1:] and words[-1] == "text" and words[-2] in _TARGET_NAME_POINTS:
        return -LIKELY_POINTS, _TARGET_NAME_POINTS[
            words[-2]
        ] - 1  # "answer_text" is an answer, if there is no other
    as_input, as_target = (
        fmean(x.get(word, 0) for word in words) for x in (_INPUT_NAME_POINTS, _TARGET_NAME_POINTS)
    )
    return as_input - min(as_target, LIKELY_POINTS), as_target - min(as_input, LIKELY_POINTS)


def names_an_identifier(name: str, *, recurs: bool) -> bool:
    """Whether the name is that of bookkeeping, such as "id".

    A `label_id` whose values recur is not, since it numbers classes.
    """
    words = name_words(name)
    if recurs and {"label", "class", "category", "intent", "target", "answer"} & set(words):
        return False
    return bool(words) and (words[0] == "id" or words[-1] in _IDENTIFIER_WORDS)


def names_rejected_answers(name: str) -> bool:
    """Whether the name is that of the worse of two answers, such as "rejected_response".

    "score_rejected" and "rejected_by" only say something about one.
    """
    words = set(name_words(name))
    return bool(words & _REJECTED_WORDS) and words <= _REJECTED_WORDS | _ANSWER_WORDS


def names_answers(name: str) -> bool:
    """Whether the name is that of what a model should write, such as "chosen", and not a label."""
    return not _ANSWER_WORDS.isdisjoint(name_words(name))


def header_words_in(cell: str) -> set[str]:
    """The words in a cell that are usual in column names."""
    return set(name_words(cell)) & _HEADER_WORDS


def look_like_column_names(cells: Sequence[str]) -> bool:
    """Whether a row is a header by its words alone. A sentence that has such words is no name."""
    names = [name_words(cell) for cell in cells if " " not in cell and len(cell) < 40]
    known = {tuple(words) for words in names if words and {words[0], words[-1]} & _HEADER_WORDS}
    return len(known) > 1 or [cell.lower() for cell in cells] == ["x", "y"]
