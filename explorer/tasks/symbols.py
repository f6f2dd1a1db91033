"""What the tasks on plain sequences of symbols share."""

from typing import TypeVar

from explorer.spec.task import TaskSpec
from explorer.tasks.task import Ints, Random, Task, commonest, letters, numerals

Spec = TypeVar("Spec", bound=TaskSpec, covariant=True)


class SymbolTask(Task[Spec]):
    """A task whose inputs are uniformly random symbols, and whose answers are symbols too."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.symbols: int = getattr(spec, "symbols", 2)
        names = letters if getattr(spec, "letters", False) else numerals
        self.classes = names(self.symbols)
        self.fields = (self.classes,)

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return random.integers(self.symbols, size=(rows, size, 1))

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        return {"the input's commonest token": commonest(tokens[:, :, 0], self.symbols)[:, None]}
