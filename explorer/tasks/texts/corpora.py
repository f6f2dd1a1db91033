"""The texts that come with the app. Recorded weights depend on them, so they may never change."""

from functools import cache
from pathlib import Path
from random import Random

NAMES_FILE = Path(__file__).with_name("names.txt")  # written by scripts/names.py
_STORIES = 6000
_QUESTIONS = 1200

_CHILDREN = {
    "she": ("Mia", "Ada", "Lena", "Rosa", "Nora", "Iris"),
    "he": ("Tom", "Ben", "Omar", "Leo", "Sam", "Hugo"),
}
_COLOURS = ("red", "blue", "green", "yellow", "black", "white")
_THINGS = ("key", "ball", "hat", "book", "coin", "kite", "shell", "drum")
_PLACES = ("garden", "forest", "kitchen", "market", "library", "attic")
_ANIMALS = ("dog", "cat", "fox", "crow", "goat", "frog")
_MEANWHILE = (
    "It was raining.",
    "The sun was warm.",
    "A {animal} was watching.",
    "A {animal} ran past.",
    "Nobody was there.",
    "It was getting dark.",
)
_ENDINGS = (
    "Then {they} took the {thing} home.",
    "Then {they} gave the {thing} to a {animal}.",
    "So {child} kept the {colour} {thing}.",
    "At last {child} hid the {thing}.",
)


@cache
def corpus(name: str) -> str:
    if name == "names":
        return NAMES_FILE.read_text(encoding="utf-8")
    if name == "story_questions":
        return _story_questions()
    random = Random(0)
    return "".join(f"{_story(random)}\n" for _ in range(_STORIES))


def _story_questions() -> str:
    """A table that asks who found what, after the first two sentences of a story."""
    random, rows = Random(1), dict[str, str]()
    while len(rows) < _QUESTIONS:
        first, second, *_ = _story(random).split(". ")
        words = first.split()
        question, answer = ("Who?", words[0]) if len(rows) % 2 else ("What?", words[4])
        rows[f"{first}. {second}. {question}"] = answer
    return "prompt,answer\n" + "".join(f"{prompt},{answer}\n" for prompt, answer in rows.items())


def _story(random: Random) -> str:
    """Its last sentence comes back to the child and the thing of its first."""

    def pick(options: tuple[str, ...]) -> str:
        return options[int(random.random() * len(options))]  # the one draw that Python keeps fixed

    they = pick(tuple(_CHILDREN))
    fixed = {"they": they, "child": pick(_CHILDREN[they])}
    fixed |= {"colour": pick(_COLOURS), "thing": pick(_THINGS), "place": pick(_PLACES)}
    first = pick(_MEANWHILE)
    second = pick(("", *(other for other in _MEANWHILE if other != first)))
    sentences = ("{child} found a {colour} {thing} in the {place}.", first, second, pick(_ENDINGS))
    return " ".join(each.format(animal=pick(_ANIMALS), **fixed) for each in sentences if each)
