"""A task made up on the spot: the answer at each position is a typed formula."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.task import Sized, length_setting, symbols_setting
from explorer.tasks.kinds.rule_syntax import LARGEST_NUMBER, RuleError, parse_rule
from explorer.tasks.kinds.rule_values import Evaluation
from explorer.tasks.symbols import SymbolTask
from explorer.tasks.task import SOURCE, UNSCORED, Ints


class RuleSpec(Sized):
    """The answer at each position i is a formula of the sequence x and its length n."""

    title = "Your own rule"
    rank = 17
    kind: Literal["rule"] = "rule"
    rule: str = setting(
        "(x[i-1] + x[i+1]) % 10",
        "A formula of x, i and n, such as x[n-1-i], x[x[i]] or max(x[:i+1]).",
        longest=limits.RULE_CHARACTERS,
    )
    length: int = length_setting(12, most=256)
    symbols: int = symbols_setting(10)


class Rule(SymbolTask[RuleSpec]):
    """With the rule x[n-1-i], 4 9 1 has the answers 1 9 4."""

    def __init__(self, spec: RuleSpec) -> None:
        super().__init__(spec)
        self.tree = parse_rule(spec.rule)
        self.answers = self._possible_answers()
        self.classes = tuple(map(str, self.answers))

    @property
    def explanation(self) -> str:
        return f"The answer at position i is {self.spec.rule.strip()}."

    def _evaluations(self, x: Ints) -> Iterator[Evaluation]:
        """Evaluate the rule on the inputs, a few rows at a time to bound the memory."""
        rows = max(1, 500_000 // x.shape[1] ** 2)  # slices take length² numbers for each row
        for start in range(0, len(x), rows):
            yield Evaluation(self.tree, x[start : start + rows])

    def _possible_answers(self) -> Ints:
        """The values that the rule gives on random inputs, some of which are mostly one symbol."""
        random = np.random.default_rng(0)
        found = np.empty(0, dtype=np.int64)
        rows = max(8, min(4096, 1_500_000 // self.sizes[-1] ** 2) // len(self.sizes))
        for size in self.sizes:
            even = random.integers(self.symbols, size=(rows, size))
            favourite = random.integers(self.symbols, size=(rows, 1))
            share = 1.2 * random.random((rows, 1))
            lopsided = np.where(random.random(even.shape) < share, favourite, even)
            for evaluation in self._evaluations(np.vstack([even, lopsided])):
                if evaluation.overflow_column:
                    message = (
                        f"this grows past {LARGEST_NUMBER:,}. Take a remainder earlier, with %."
                    )
                    raise RuleError(evaluation.overflow_column, message)
                found = np.union1d(found, evaluation.values[~evaluation.failed])
                if len(found) > limits.RULE_ANSWERS:
                    message = f"the rule has more than {limits.RULE_ANSWERS} different answers."
                    raise RuleError(1, f"{message} Take a remainder: (…) % 10.")
        if not len(found):
            message = "no position has an answer. Nothing wraps round: the last token is x[n-1]."
            raise RuleError(1, message)
        return found

    def solve(self, tokens: Ints) -> Ints:
        targets = []
        for evaluation in self._evaluations(tokens[:, :, 0]):
            places = np.searchsorted(self.answers, evaluation.values) % len(self.answers)
            known = (self.answers[places] == evaluation.values) & ~evaluation.failed
            targets.append(np.where(known, places, UNSCORED))
        return np.vstack(targets)

    def needs(self, tokens: Ints) -> Ints:
        evaluation = Evaluation(self.tree, tokens[None, :, 0], trace=True)
        assert evaluation.read is not None
        needs: Ints = SOURCE * (evaluation.read[0] & ~evaluation.failed[0, :, None])
        return needs

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        return {}
