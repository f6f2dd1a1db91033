"""The settings of each kind of task. `explorer.tasks` turns them into examples."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from explorer.spec import limits
from explorer.spec.fields import Frozen, kinds_of, plain_kind, setting
from explorer.spec.problems import Problem


def _length(default: int, least: int = 2, most: int = limits.LENGTH) -> Any:
    return setting(default, "Tokens in each sequence.", least, most, slider=(least, 64))


def _symbols(default: int, explanation: str = "How many different tokens there are.") -> Any:
    return setting(default, explanation, 2, 256, slider=(2, 40))


def _keys() -> Any:
    explanation = "How many different keys there are. Automatic is 16, or as many as are needed."
    return setting(0, explanation, 0, limits.LENGTH, slider=(0, 52), off="auto", advanced=True)


class TaskSpec(Frozen):
    """What every task has: where its training examples come from."""

    title: ClassVar[str]
    size_field: ClassVar[str] = ""  # the setting that makes inputs longer, if there is one
    kind: str
    examples: int = setting(
        0,
        "Train on this many examples over and over, instead of fresh ones.",
        0,
        limits.EXAMPLES,
        slider=(8, 4096),
        log=True,
        off="endless",
        advanced=True,
    )
    label_noise: float = setting(
        0.0,
        "The share of training answers that are replaced by wrong ones.",
        0,
        1,
        slider=(0, 0.5),
        off="off",
        advanced=True,
    )

    def problem(self) -> Problem | None:
        return None


class Sized(TaskSpec):
    """A task whose inputs can be made longer or shorter."""

    size_field = "length"
    min_length: int = setting(
        0,
        "Train on every size from this one up (counted in pairs or digits where the task does).",
        0,
        limits.LENGTH,
        label="Shortest",
        slider=(0, 64),
        off="off",
        advanced=True,
    )

    @property
    def size(self) -> int:
        return int(getattr(self, self.size_field))

    @property
    def least_size(self) -> int:
        limits_ = type(self).model_fields[self.size_field].metadata
        return next(int(limit.ge) for limit in limits_ if hasattr(limit, "ge"))

    def problem(self) -> Problem | None:
        if not self.min_length or self.least_size <= self.min_length <= self.size:
            return None
        message = f"min_length must lie between {self.least_size} and {self.size}, or be 0 (off)."
        return Problem(("min_length",), message)


class Keyed(Sized):
    """A task about keys and their values."""

    keys: int = _keys()

    @property
    def key_count(self) -> int:
        return self.keys or max(16, self.size)

    def problem(self) -> Problem | None:
        if self.key_count >= self.size:
            return super().problem()
        message = f"{self.keys} keys are too few. Use {self.size} or more, or 0 (automatic)."
        return Problem(("keys",), message)


class Lookup(Keyed):
    """Pairs such as c=4, then questions such as c?. Answer each with its key's value."""

    title = "Look-up"
    size_field = "pairs"
    kind: Literal["lookup"] = "lookup"
    pairs: int = setting(6, "Pairs, and so questions.", 1, limits.LENGTH // 2, slider=(1, 16))
    symbols: int = _symbols(10, "How many different values there are.")


class Recall(Keyed):
    """Keys and values as separate tokens, then keys. Answer with what followed each key."""

    title = "Recall"
    size_field = "pairs"
    kind: Literal["recall"] = "recall"
    pairs: int = setting(4, "Pairs, and so questions.", 1, limits.LENGTH // 3, slider=(1, 16))
    symbols: int = _symbols(10, "How many different values there are.")


class Questions(Keyed):
    """Each token holds a key, a value and several questions. Answer them all at once."""

    title = "Several questions"
    kind: Literal["questions"] = "questions"
    length: int = _length(10)
    questions: int = setting(3, "Look-ups that each token asks for.", 1, 4, slider=(1, 4))
    symbols: int = setting(3, "How many different values there are.", 2, 8, slider=(2, 8))


class Reverse(Sized):
    """Write the sequence backwards."""

    title = "Reverse"
    kind: Literal["reverse"] = "reverse"
    length: int = _length(16)
    symbols: int = _symbols(10)


class Sort(Sized):
    """Write the tokens in rising order."""

    title = "Sort"
    kind: Literal["sort"] = "sort"
    length: int = _length(12)
    symbols: int = _symbols(10)


class Shift(Sized):
    """At each position, name the token that stands a fixed distance earlier."""

    title = "Shift"
    kind: Literal["shift"] = "shift"
    length: int = _length(16)
    distance: int = setting(2, "How far back the answer lies.", 0, limits.LENGTH, slider=(0, 32))
    symbols: int = _symbols(10)

    @property
    def least_size(self) -> int:
        return max(2, self.distance + 1)

    def problem(self) -> Problem | None:
        if self.distance < self.length:
            return super().problem()
        return Problem(
            ("distance",),
            f"nothing lies {self.distance} back in {self.length} tokens. "
            f"Use a distance up to {self.length - 1}, or length {self.distance + 1} or more.",
        )


class First(Sized):
    """At the end of the sequence, name its first token."""

    title = "First token"
    kind: Literal["first"] = "first"
    length: int = _length(16)
    symbols: int = _symbols(10)


class Parity(Sized):
    """At each position, say whether the number of ones so far is odd (1) or even (0)."""

    title = "Parity"
    kind: Literal["parity"] = "parity"
    length: int = _length(16)


class Majority(Sized):
    """Name the commonest token."""

    title = "Majority"
    kind: Literal["majority"] = "majority"
    length: int = _length(15, least=3)
    symbols: int = _symbols(3)


class Motif(Sized):
    """Three letters are hidden among digits, in one of four orders. Name the order."""

    title = "Motif"
    kind: Literal["motif"] = "motif"
    length: int = _length(24, least=6)
    symbols: int = _symbols(7, "How many different tokens the noise has.")
    region: Literal["anywhere", "left", "right"] = setting(
        "anywhere", "The half of the sequence in which the motif is planted."
    )


class Induction(Sized):
    """A block of tokens repeats with a random period. Predict the next token."""

    title = "Induction"
    kind: Literal["induction"] = "induction"
    length: int = _length(20, least=4)
    symbols: int = _symbols(32)


class Copy(Sized):
    """A sequence, a bar, and the sequence again. From the bar on, predict the next token."""

    title = "Copy"
    kind: Literal["copy"] = "copy"
    length: int = _length(8, most=limits.LENGTH // 2)
    symbols: int = _symbols(10)


class Add(Sized):
    """Add two numbers, with carries, and write the sum's digits in the blanks."""

    title = "Add"
    size_field = "digits"
    kind: Literal["add"] = "add"
    digits: int = setting(3, "Digits in each number.", 1, 300, slider=(1, 10))


class Sentence(TaskSpec):
    """Read a short sentence and answer one question: who did it, to whom, where or when."""

    title = "Sentence"
    kind: Literal["sentence"] = "sentence"
    ask: Literal["any", "who", "whom", "where", "when"] = setting("any", "The question to ask.")


class Rule(Sized):
    """The answer at each position i is a formula of the sequence x and its length n."""

    title = "Your own rule"
    kind: Literal["rule"] = "rule"
    rule: str = setting(
        "(x[i-1] + x[i+1]) % 10",
        "A formula of x, i and n, such as x[n-1-i], x[x[i]] or max(x[:i+1]).",
        longest=limits.RULE_CHARACTERS,
    )
    length: int = _length(12, most=256)
    symbols: int = _symbols(10)


class Table(TaskSpec):
    """Your own examples, from a CSV or TSV file with the columns input and target."""

    title = "Your own table"
    kind: Literal["table"] = "table"
    file: str = setting("", "The CSV or TSV file, relative to the experiment's.", file=True)
    tokens: Literal["auto", "spaces", "characters"] = setting(
        "auto", "How an input is cut into tokens. Automatic: at spaces if there are any."
    )
    targets: Literal["auto", "per_position", "per_row"] = setting(
        "auto", "Whether a target has a token for each position, or is one answer."
    )
    # The file's text. It travels with the spec, so a run's key and a recording include it.
    contents: str = Field("", max_length=limits.TABLE_BYTES, repr=False)


AnyTask = Annotated[
    Lookup
    | Reverse
    | Sort
    | Shift
    | First
    | Parity
    | Majority
    | Motif
    | Induction
    | Copy
    | Recall
    | Questions
    | Add
    | Sentence
    | Rule
    | Table,
    Field(discriminator="kind"),
    BeforeValidator(plain_kind),
]
TASKS: dict[str, type[TaskSpec]] = kinds_of(AnyTask)
