"""Tasks whose answers sit somewhere else in every input, and must be found by their key."""

import re

import numpy as np

from explorer.spec import task as specs
from explorer.spec.problems import BadInputError
from explorer.tasks.task import (
    CUE,
    SOURCE,
    Ints,
    Random,
    Task,
    commonest,
    distinct,
    letters,
    numerals,
    others,
)


def find(keys: Ints, asked: Ints) -> Ints:
    """For each row, the place of each asked key among the keys."""
    places = np.zeros((len(keys), max(keys.max(), asked.max()) + 1), dtype=np.int64)
    np.put_along_axis(places, keys, np.arange(keys.shape[1]), axis=1)
    return np.take_along_axis(places, asked, axis=1)


def reordered(random: Random, rows: Ints) -> Ints:
    count, length = rows.shape[:2]
    return rows[np.arange(count)[:, None], distinct(random, count, length, length)]


def key_fault(keys: Ints, asked: Ints, names: tuple[str, ...]) -> str:
    values, counts = np.unique(keys, return_counts=True)
    if counts.max() > 1:
        return f'The key "{names[values[counts.argmax()]]}" has two values. Give each key once.'
    if len(missing := np.setdiff1d(asked, keys)):
        return f'"{names[missing[0]]}" is asked for but never given. Ask for a key that is there.'
    return ""


class Lookup(Task[specs.Lookup]):
    """A token has two fields: its key, and its value or the question mark."""

    augmentations = ("shuffle",)  # pairs among pairs and questions among questions
    order_matters = False

    def __init__(self, spec: specs.Lookup) -> None:
        super().__init__(spec)
        self.classes = numerals(spec.symbols)
        self.fields = (letters(spec.key_count), (*self.classes, "?"))

    def answer_count(self, length: int) -> int:
        return length // 2

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        keys = distinct(random, rows, size, self.spec.key_count)
        values = random.integers(self.spec.symbols, size=(rows, size))
        marks = np.full((rows, size), self.spec.symbols)
        return np.stack([np.hstack([keys, reordered(random, keys)]), np.hstack([values, marks])], 2)

    def solve(self, tokens: Ints) -> Ints:
        pairs, questions = np.split(tokens, 2, axis=1)
        return np.take_along_axis(pairs[:, :, 1], find(pairs[:, :, 0], questions[:, :, 0]), axis=1)

    def needs(self, tokens: Ints) -> Ints:
        keys, asked = np.split(tokens[:, 0], 2)
        return np.hstack([SOURCE * (asked[:, None] == keys), CUE * np.eye(len(keys), dtype=int)])

    def guesses(self, tokens: Ints) -> dict[str, Ints]:
        values = tokens[:, : tokens.shape[1] // 2, 1]
        return {"the commonest value": commonest(values, self.spec.symbols)[:, None]}

    def rearrange(self, how: str, tokens: Ints, random: Random) -> Ints:
        return np.hstack([reordered(random, half) for half in np.split(tokens, 2, axis=1)])

    def alternatives(self, tokens: Ints, position: int) -> Ints:
        pairs = len(tokens) // 2
        if position < pairs:
            return others(tokens[position], 1, range(self.spec.symbols))
        return others(tokens[position], 0, tokens[:pairs, 0])

    def names(self, tokens: Ints) -> list[str]:
        keys, values = self.fields
        return [f"{keys[key]}={values[value]}".replace("=?", "?") for key, value in tokens]

    def words(self, text: str) -> list[str]:
        words = [word for word in re.split(r"[\s,;]+", re.sub(r" ?= ?", "=", text)) if word]
        pairs = [word for word in words if not word.endswith("?")]
        questions = [word for word in words if word.endswith("?")]
        # Every input has as many questions as pairs, so those not typed are filled in.
        unasked = [f"{pair.partition('=')[0]}?" for pair in pairs]
        unasked = [word for word in unasked if word not in questions]
        return pairs + questions + unasked[: max(0, len(pairs) - len(questions))]

    def token(self, word: str) -> list[int]:
        if not (match := re.fullmatch(r"([^=?]+)(?:=([^=?]+)|=?(\?))", word)):
            raise BadInputError(f'"{word[:30]}" is neither a pair like c=4 nor a question like c?.')
        return [self.number(match[1], 0), self.number(match[2] or match[3], 1)]

    def fault(self, tokens: Ints) -> str:
        asks = tokens[:, 1] == self.spec.symbols
        if 2 * asks.sum() != len(tokens):
            return "There are more questions than pairs. Add a pair, or remove a question."
        return key_fault(tokens[~asks, 0], tokens[asks, 0], self.fields[0])


class Recall(Task[specs.Recall]):
    """c 4 h 9 h c has the answers 9 4. Values come first in the vocabulary, then keys."""

    def __init__(self, spec: specs.Recall) -> None:
        super().__init__(spec)
        self.classes = numerals(spec.symbols)
        self.fields = ((*self.classes, *letters(spec.key_count)),)

    def answer_count(self, length: int) -> int:
        return length // 3

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        keys = self.spec.symbols + distinct(random, rows, size, self.spec.key_count)
        values = random.integers(self.spec.symbols, size=(rows, size))
        pairs = np.stack([keys, values], axis=2).reshape(rows, 2 * size)
        return np.hstack([pairs, reordered(random, keys)])[:, :, None]

    def _split(self, tokens: Ints) -> tuple[Ints, Ints, Ints]:
        x, end = tokens[..., 0], 2 * (tokens.shape[-2] // 3)
        return x[..., 0:end:2], x[..., 1:end:2], x[..., end:]

    def solve(self, tokens: Ints) -> Ints:
        keys, values, asked = self._split(tokens)
        return np.take_along_axis(values, find(keys, asked), axis=1)

    def needs(self, tokens: Ints) -> Ints:
        keys, _, asked = self._split(tokens)
        pairs = np.kron(asked[:, None] == keys, [CUE, SOURCE])
        return np.hstack([pairs, CUE * np.eye(len(keys), dtype=int)])

    def guesses(self, tokens: Ints) -> dict[str, Ints]:
        return {
            "the commonest value": commonest(self._split(tokens)[1], self.spec.symbols)[:, None]
        }

    def alternatives(self, tokens: Ints, position: int) -> Ints:
        keys, symbols = self._split(tokens)[0], self.spec.symbols
        if position >= 2 * len(keys):
            return others(tokens[position], 0, keys)
        unused = np.setdiff1d(np.arange(symbols, len(self.fields[0])), keys)
        return others(tokens[position], 0, range(symbols) if position % 2 else unused)

    def fault(self, tokens: Ints) -> str:
        pairs = len(tokens) // 3
        if (tokens[:, 0] >= self.spec.symbols).tolist() != [True, False] * pairs + [True] * pairs:
            return "Type keys with their values, then as many keys to ask for: c 4 h 9 h c."
        keys, _, asked = self._split(tokens)
        return key_fault(keys, asked, self.fields[0])


class Questions(Task[specs.Questions]):
    """c=1?a,d,f has the key c and the value 1, and asks for the values of a, d and f."""

    augmentations = ("shift", "mirror", "shuffle")  # each answer goes with its token
    order_matters = False

    def __init__(self, spec: specs.Questions) -> None:
        super().__init__(spec)
        keys = letters(spec.key_count)
        self.fields = (keys, numerals(spec.symbols), *[keys] * spec.questions)
        combinations = np.ndindex(*[spec.symbols] * spec.questions)
        self.classes = tuple("".join(map(str, values)) for values in combinations)

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        keys = distinct(random, rows, size, self.spec.key_count)
        fields = [keys, random.integers(self.spec.symbols, size=(rows, size))]
        for _ in range(self.spec.questions):
            fields.append(np.take_along_axis(keys, random.integers(size, size=keys.shape), axis=1))
        return np.stack(fields, axis=2)

    def solve(self, tokens: Ints) -> Ints:
        answers = np.zeros(tokens.shape[:2], dtype=np.int64)
        for field in range(2, tokens.shape[2]):
            places = find(tokens[:, :, 0], tokens[:, :, field])
            answers = answers * self.spec.symbols + np.take_along_axis(tokens[:, :, 1], places, 1)
        return answers

    def needs(self, tokens: Ints) -> Ints:
        asked = (tokens[:, None, 2:] == tokens[None, :, :1]).any(axis=2)
        return np.where(asked, SOURCE, CUE * np.eye(len(tokens), dtype=int))

    def guesses(self, tokens: Ints) -> dict[str, Ints]:
        repeated = sum(self.spec.symbols**power for power in range(self.spec.questions))
        value = commonest(tokens[:, :, 1], self.spec.symbols)
        return {"the commonest value": (repeated * value)[:, None]}

    def alternatives(self, tokens: Ints, position: int) -> Ints:
        values = others(tokens[position], 1, range(self.spec.symbols))
        return np.vstack([values, others(tokens[position], 2, tokens[:, 0])[:2]])

    def names(self, tokens: Ints) -> list[str]:
        keys = self.fields[0]
        return [f"{keys[k]}={v}?{','.join(keys[q] for q in asked)}" for k, v, *asked in tokens]

    def words(self, text: str) -> list[str]:
        return text.split()

    def token(self, word: str) -> list[int]:
        parts = re.split(r"[=?,]", word)
        if len(parts) != len(self.fields):
            like = f"c=1?{','.join('adfg'[: self.spec.questions])}"
            raise BadInputError(f'"{word[:30]}" is not a token like {like}.')
        return [self.number(part, field) for field, part in enumerate(parts)]

    def fault(self, tokens: Ints) -> str:
        return key_fault(tokens[:, 0], tokens[:, 2:], self.fields[0])
