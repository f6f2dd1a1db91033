"""When two texts are so alike that a model which has learned one by heart knows the other."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from explorer.tasks.cutting import SPACE

Ignoring = Literal["punctuation", "capitals", "nothing"]  # each ignores all that the next does
_NOT_LETTERS = re.compile(r"[\W_]+")
_SAMPLE_TEXTS = 5000  # texts


@dataclass(frozen=True)
class Likeness:
    """A rule for which texts count as the same. Such texts stay on one side of a split."""

    ignoring: Ignoring = "punctuation"
    reach: int | None = None  # how much of a key counts, where a model sees only a text's beginning

    def key(self, text: str) -> str:
        """The text without whatever is ignored. Texts with the same key are alike."""
        if self.ignoring != "nothing":
            text = unicodedata.normalize("NFKC", text).casefold()
            letters = _NOT_LETTERS.sub("", text) if self.ignoring == "punctuation" else ""
            text = letters or "".join(text.replace(SPACE, " ").split())
        return text[: self.reach]


def likeness_for(texts: Sequence[str], beginnings: Sequence[str]) -> Likeness:
    """The widest likeness under which no more than half of the texts are alike.

    `beginnings` is what a model sees of each text that is cut. Punctuation or capitals count where
    they are all that tells the texts apart, as in strings of brackets or in genotypes.
    """
    sample = set(texts[:: 1 + len(texts) // _SAMPLE_TEXTS])
    wider: tuple[Ignoring, ...] = ("punctuation", "capitals")
    for ignoring in wider:
        likeness = Likeness(ignoring, _compared_length(Likeness(ignoring), beginnings))
        largest = max(Counter(map(likeness.key, sample)).values(), default=0)
        if 2 * largest <= len(sample):
            return likeness
    exact = Likeness("nothing", _compared_length(Likeness("nothing"), beginnings))
    return exact if len(set(map(exact.key, sample))) > 1 else Likeness("nothing")


def _compared_length(likeness: Likeness, beginnings: Sequence[str]) -> int | None:
    """How many characters of a key to compare: as many as nearly all the cut texts still have."""
    sample = beginnings[:: 1 + len(beginnings) // _SAMPLE_TEXTS]
    lengths = sorted(len(likeness.key(beginning)) for beginning in sample)
    return lengths[len(lengths) // 20] if lengths else None
