"""Rewards. Each takes what a model wrote, without its prompt, and gives a number."""

import unicodedata
from collections.abc import Callable
from functools import cached_property

from explorer.spec.kinds import Kinds, KindSpec

RIGHT = "right"  # the task's own right answer, which only the task can judge
RIGHT_EXPLANATION = (
    "The task's own right answer. Of a task with working, only the final answer counts."
)


def _letters(text: str) -> list[str]:
    """In lower case, and without their accents."""
    return [each for each in unicodedata.normalize("NFD", text.lower()) if each.isalpha()]


def vowels(text: str) -> float:
    """The share of its letters that are a, e, i, o or u."""
    letters = _letters(text)
    return sum(letter in "aeiou" for letter in letters) / max(1, len(letters))


def short(text: str) -> float:
    """1, less a tenth for each character."""
    return 1 - len(text) / 10


def long(text: str) -> float:
    """A tenth for each character."""
    return len(text) / 10


def no_repeats(text: str) -> float:
    """The share of its letters that it has not used before."""
    letters = _letters(text)
    return len(set(letters)) / max(1, len(letters))


def palindrome(text: str) -> float:
    """1 if its letters read the same backwards, and else 0. A rare reward is slow to learn from."""
    letters = _letters(text)
    return float(bool(letters) and letters == letters[::-1])


OF_TEXT: dict[str, Callable[[str], float]] = {
    reward.__name__: reward for reward in (vowels, short, long, no_repeats, palindrome)
}
OF_LENGTH = ("short", "long")
BUILT_IN = {name: reward.__doc__ or "" for name, reward in OF_TEXT.items()}
BUILT_IN[RIGHT] = RIGHT_EXPLANATION
_REWARDED_FOR = {
    "vowels": "vowels",
    "short": "short samples",
    "long": "long samples",
    "no_repeats": "not repeating letters",
    "palindrome": "palindromes",
    RIGHT: "right answers",
}


def rewarded_for(name: str) -> str:
    """The words that follow "Rewarded for"."""
    return _REWARDED_FOR.get(name, f"“{name}”")


class RewardSpec(KindSpec):
    """A plug-in's reward, as one version of its code defines it."""

    def examine(self) -> None:
        """Have its code tried out, which may take seconds."""


class _Rewards(Kinds[RewardSpec]):
    @cached_property
    def built_in(self) -> dict[str, type[RewardSpec]]:
        """These are plain functions with no settings, so only their names count."""
        return dict.fromkeys(BUILT_IN, RewardSpec)

    def own_named(self, name: str) -> RewardSpec | None:
        """The plug-in's reward of this name, as it is now; None if there is none."""
        if name in self.built_in or name not in self:
            return None
        return self[name].model_validate({})


REWARDS = _Rewards(RewardSpec, __name__)
