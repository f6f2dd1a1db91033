"""Several look-ups at once, which takes several heads."""

import re
from typing import Literal

import numpy as np

from explorer.spec.fields import setting
from explorer.spec.problems import BadInputError
from explorer.spec.task import length_setting
from explorer.tasks.keyed import KeyValueSpec, key_positions, key_problem
from explorer.tasks.task import (
    CUE,
    SOURCE,
    Ints,
    Random,
    Task,
    commonest,
    distinct_numbers,
    letters,
    numerals,
    tokens_with_other_values,
)


class QuestionsSpec(KeyValueSpec):
    """Each token holds a key, a value and several questions. Answer them all at once."""

    title = "Several questions"
    rank = 12
    kind: Literal["questions"] = "questions"
    length: int = length_setting(10)
    questions: int = setting(3, "Look-ups that each token asks for.", 1, 4, slider=(1, 4))
    symbols: int = setting(3, "How many different values there are.", 2, 8, slider=(2, 8))


class Questions(Task[QuestionsSpec]):
    """c=1?a,d,f has the key c and the value 1, and asks for the values of a, d and f."""

    augmentations = ("shift", "mirror", "shuffle")  # each answer goes with its token
    order_matters = False

    def __init__(self, spec: QuestionsSpec) -> None:
        super().__init__(spec)
        keys = letters(spec.key_count)
        self.fields = (keys, numerals(spec.symbols), *[keys] * spec.questions)
        combinations = np.ndindex(*[spec.symbols] * spec.questions)
        self.classes = tuple("".join(map(str, values)) for values in combinations)

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        keys = distinct_numbers(random, rows, size, self.spec.key_count)
        fields = [keys, random.integers(self.spec.symbols, size=(rows, size))]
        for _ in range(self.spec.questions):
            fields.append(np.take_along_axis(keys, random.integers(size, size=keys.shape), axis=1))
        return np.stack(fields, axis=2)

    def solve(self, tokens: Ints) -> Ints:
        answers = np.zeros(tokens.shape[:2], dtype=np.int64)
        for field in range(2, tokens.shape[2]):
            places = key_positions(tokens[:, :, 0], tokens[:, :, field])
            answers = answers * self.spec.symbols + np.take_along_axis(tokens[:, :, 1], places, 1)
        return answers

    def needs(self, tokens: Ints) -> Ints:
        asked = (tokens[:, None, 2:] == tokens[None, :, :1]).any(axis=2)
        return np.where(asked, SOURCE, CUE * np.eye(len(tokens), dtype=int))

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        repeated = sum(self.spec.symbols**power for power in range(self.spec.questions))
        value = commonest(tokens[:, :, 1], self.spec.symbols)
        return {"the input's commonest number": (repeated * value)[:, None]}

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        values = tokens_with_other_values(tokens[position], 1, range(self.spec.symbols))
        return np.vstack([values, tokens_with_other_values(tokens[position], 2, tokens[:, 0])[:2]])

    def names(self, tokens: Ints) -> list[str]:
        keys = self.fields[0]
        return [f"{keys[k]}={v}?{','.join(keys[q] for q in asked)}" for k, v, *asked in tokens]

    def split_typed_text(self, text: str) -> list[str]:
        return text.split()

    def parse_token(self, word: str) -> list[int]:
        parts = re.split(r"[=?,]", word)
        if len(parts) != len(self.fields):
            like = f"c=1?{','.join('adfg'[: self.spec.questions])}"
            raise BadInputError(f'"{word[:30]}" is not a token like {like}.')
        return [self.token_number(part, field) for field, part in enumerate(parts)]

    def input_problem(self, tokens: Ints) -> str:
        return key_problem(tokens[:, 0], tokens[:, 2:], self.fields[0])
