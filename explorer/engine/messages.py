"""What the engine and its workers say to each other."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from explorer.analysis.history import Checkpoint, Ending, Floats, Measurement
from explorer.analysis.questions import Question
from explorer.spec.run import RunSpec

HELD_RUNS = 16
Doing = Literal["training", "measuring", "answering"]


class Link(Protocol):
    """A worker's end of its connection."""

    def receive(self, *, wait: bool) -> Any: ...
    def send(self, message: object, *, wait: bool = False) -> None: ...


@dataclass(frozen=True)
class Goal:
    """A step to train to and measure at. `last` asks for a checkpoint there too."""

    step: int
    last: bool = False


@dataclass(frozen=True)
class Probe:
    """A question about one run at one step."""

    key: str
    step: int
    question: Question[Any]


def key_of(work: str | Probe) -> str:
    """The key of the run that a piece of work is about."""
    return work.key if isinstance(work, Probe) else work


@dataclass(frozen=True)
class Assign:
    """Take over a run. A new `ticket` marks each hand-over, so late reports can be told apart."""

    ticket: int
    spec: RunSpec
    checkpoint: Checkpoint | None
    snapshots: bool
    inherited: Floats | None = None  # the snapshot of the run's parent, which it starts from


@dataclass(frozen=True)
class Goals:
    """All the runs that the worker holds, by ticket. It forgets the others."""

    goals: dict[int, Goal | None]


@dataclass(frozen=True)
class Weights:
    """A snapshot to answer probes from. A worker holds one for each of `HELD_RUNS` runs."""

    spec: RunSpec
    values: Floats
    threads: int  # to answer them with


@dataclass(frozen=True)
class Probes:
    """All that the worker should answer, the most urgent first. It drops the others."""

    order: list[Probe]
    new: dict[Probe, Weights | None]  # None if the worker holds the weights of the probe's step


@dataclass(frozen=True)
class PartialAnswer:
    """A part of the answer to a long probe."""

    probe: Probe
    answer: Any


@dataclass(frozen=True)
class Ready:
    """Torch has loaded, or could not for the reason given."""

    error: str = ""


@dataclass(frozen=True)
class Acknowledged:
    """Confirms one `Goals` or `Probes`."""


@dataclass(frozen=True)
class Starting:
    """Sent by a worker that replaces a dead one, so that a second death can be blamed."""

    work: str | Probe  # a run's key, or a probe


@dataclass(frozen=True)
class StillWorking:
    """Sent again and again while one piece of work takes long."""

    work: str | Probe
    doing: Doing
    step: int
    seconds: float = 0.0
    count: tuple[str, int, int] | None = None  # what it counts, how many are done, of how many
    rounds: int = 0  # of all its loops. While this grows, the work is not stuck.
    turn_seconds: float = 0.0  # since the worker last read its messages


@dataclass(frozen=True)
class Remark:
    """Something that the user should be told once."""

    text: str


@dataclass(frozen=True)
class Report:
    ticket: int
    key: str
    step: int
    measurement: Measurement | None = None
    weights: Floats | None = None
    checkpoint: Checkpoint | None = None
    ending: Ending | None = None


@dataclass(frozen=True)
class Unanswered:
    """Stands in for the answer to a probe that failed."""

    reason: str


@dataclass(frozen=True)
class Answered:
    probe: Probe
    answer: Any
