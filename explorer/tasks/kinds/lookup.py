"""Look-up: the answer sits somewhere else in every input, and is found by its key."""

import re
from typing import Literal

import numpy as np

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.problems import BadInputError
from explorer.spec.task import symbols_setting
from explorer.tasks.keyed import KeyValueSpec, key_positions, key_problem, shuffled_rows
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


class LookupSpec(KeyValueSpec):
    """Pairs such as c=4, then questions such as c?. Give each letter's number."""

    title = "Look-up"
    rank = 1
    size_field = "pairs"
    kind: Literal["lookup"] = "lookup"
    pairs: int = setting(6, "Pairs, and so questions.", 1, limits.LENGTH // 2, slider=(1, 16))
    symbols: int = symbols_setting(10, "How many different numbers there are.")


class Lookup(Task[LookupSpec]):
    """A token has two fields: its key, and its value or the question mark."""

    augmentations = ("shuffle",)  # pairs among pairs and questions among questions
    order_matters = False

    def __init__(self, spec: LookupSpec) -> None:
        super().__init__(spec)
        self.classes = numerals(spec.symbols)
        self.fields = (letters(spec.key_count), (*self.classes, "?"))

    def answer_count(self, length: int) -> int:
        return length // 2

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        keys = distinct_numbers(random, rows, size, self.spec.key_count)
        values = random.integers(self.spec.symbols, size=(rows, size))
        asked, marks = shuffled_rows(random, keys), np.full((rows, size), self.spec.symbols)
        return np.stack([np.hstack([keys, asked]), np.hstack([values, marks])], axis=2)

    def solve(self, tokens: Ints) -> Ints:
        keys, asked = np.split(tokens[:, :, 0], 2, axis=1)
        return np.take_along_axis(tokens[:, :, 1], key_positions(keys, asked), axis=1)

    def needs(self, tokens: Ints) -> Ints:
        keys, asked = np.split(tokens[:, 0], 2)
        return np.hstack([SOURCE * (asked[:, None] == keys), CUE * np.eye(len(keys), dtype=int)])

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        values = tokens[:, : tokens.shape[1] // 2, 1]
        return {"the input's commonest number": commonest(values, self.spec.symbols)[:, None]}

    def rearrange(self, how: str, tokens: Ints, random: Random) -> Ints:
        return np.hstack([shuffled_rows(random, half) for half in np.split(tokens, 2, axis=1)])

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        pairs = len(tokens) // 2
        if position < pairs:
            return tokens_with_other_values(tokens[position], 1, range(self.spec.symbols))
        return tokens_with_other_values(tokens[position], 0, tokens[:pairs, 0])

    def names(self, tokens: Ints) -> list[str]:
        keys, values = self.fields
        return [f"{keys[key]}={values[value]}".replace("=?", "?") for key, value in tokens]

    def split_typed_text(self, text: str) -> list[str]:
        words = [word for word in re.split(r"[\s,;]+", re.sub(r" ?= ?", "=", text)) if word]
        pairs = [word for word in words if not word.endswith("?")]
        questions = [word for word in words if word.endswith("?")]
        # Every input has as many questions as pairs, so those not typed are filled in.
        unasked = [f"{pair.partition('=')[0]}?" for pair in pairs]
        unasked = [word for word in unasked if word not in questions]
        return pairs + questions + unasked[: max(0, len(pairs) - len(questions))]

    def parse_token(self, word: str) -> list[int]:
        if not (match := re.fullmatch(r"([^=?]+)(?:=([^=?]+)|=?(\?))", word)):
            raise BadInputError(f'"{word[:30]}" is neither a pair like c=4 nor a question like c?.')
        return [self.token_number(match[1], 0), self.token_number(match[2] or match[3], 1)]

    def input_problem(self, tokens: Ints) -> str:
        asks = tokens[:, 1] == self.spec.symbols
        if 2 * asks.sum() != len(tokens):
            return "There are more questions than pairs. Add a pair, or remove a question."
        return key_problem(tokens[~asks, 0], tokens[asks, 0], self.fields[0])
