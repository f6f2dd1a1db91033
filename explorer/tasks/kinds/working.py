"""Parity as a question with one final answer, with or without room for the working."""

from typing import Literal

import numpy as np

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.task import Sized
from explorer.tasks.task import CUE, SOURCE, Ints, Random, Task, numerals, tokens_with_other_values

_EQUALS, _BLANK = 2, 3


class WorkingSpec(Sized):
    """Bits, then =. Is the number of ones odd (1) or even (0)? The last answer says."""

    title = "Step by step"
    rank = 19
    size_field = "bits"
    kind: Literal["working"] = "working"
    bits: int = setting(12, "Bits in each question.", 2, limits.LENGTH // 2, slider=(2, 32))
    working: Literal["written", "unwritten", "none"] = setting(
        "written",
        "The running parity comes first and can be read back; is only asked for; or is left out.",
    )


class Working(Task[WorkingSpec]):
    """Written, 1 0 1 = 1 1 has the answers 1 1 0, and so has 1 0 1 = _ _. Else, 1 0 1 = has 0."""

    last_answer_is_result = True
    classes = numerals(2)
    fields = ((*classes, "=", "_"),)

    def __init__(self, spec: WorkingSpec) -> None:
        super().__init__(spec)
        self.next_token = spec.working != "unwritten"

    def _bit_count(self, length: int) -> int:
        return length - 1 if self.spec.working == "none" else length // 2

    def answer_count(self, length: int) -> int:
        return length - self._bit_count(length)

    def _inputs_for_bits(self, bits: Ints) -> Ints:
        """Whole inputs from rows of bits: each is followed by = and the room for its working."""
        steps = np.cumsum(bits[:, :-1], axis=1) % 2
        after = {"written": steps, "unwritten": np.full_like(steps, _BLANK), "none": steps[:, :0]}
        return np.hstack([bits, np.full((len(bits), 1), _EQUALS), after[self.spec.working]])

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return self._inputs_for_bits(random.integers(2, size=(rows, size)))[:, :, None]

    def solve(self, tokens: Ints) -> Ints:
        """A written step goes on from the one before it, so a changed input has answers too."""
        count = self._bit_count(tokens.shape[1])
        bits, after = tokens[:, :count, 0], tokens[:, count:, 0]
        if self.spec.working == "written":
            return (bits + after) % 2  # the sign counts as 0
        return np.cumsum(bits, axis=1)[:, -after.shape[1] :] % 2

    def needs(self, tokens: Ints) -> Ints:
        count, answers = self._bit_count(len(tokens)), self.answer_count(len(tokens))
        if self.spec.working == "written":
            own = np.eye(count, dtype=np.int64)
            return np.hstack([SOURCE * own, CUE * own])
        return SOURCE * np.tri(answers, len(tokens), count - answers, dtype=np.int64)

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        return tokens_with_other_values(
            tokens[position], 0, range(2 if tokens[position, 0] < _EQUALS else 0)
        )

    def split_typed_text(self, text: str) -> list[str]:
        typed = super().split_typed_text(text.partition("=")[0])
        if not typed or not set(typed) <= set(self.classes):
            return typed
        return [
            self.fields[0][x] for x in self._inputs_for_bits(np.array([typed], dtype=np.int64))[0]
        ]

    def input_problem(self, tokens: Ints) -> str:
        return "" if _EQUALS in tokens else "Type only zeros and ones, such as 1 0 1 1."
