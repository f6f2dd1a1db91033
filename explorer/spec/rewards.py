"""The built-in rewards. Each takes what a model wrote, without its prompt, and gives a number."""

import unicodedata
from collections.abc import Callable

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
    """1, less a twentieth for each character."""
    return 1 - len(text) / 20


def long(text: str) -> float:
    """A twentieth for each character."""
    return len(text) / 20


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
BUILT_IN = {name: reward.__doc__ or "" for name, reward in OF_TEXT.items()}
BUILT_IN[RIGHT] = RIGHT_EXPLANATION
