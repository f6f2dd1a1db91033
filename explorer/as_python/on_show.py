"""What a view has been set to, beyond what its frame says."""

from collections.abc import Sequence
from dataclasses import dataclass

from explorer.sweeps.sweep import Sweep


@dataclass(frozen=True)
class OnShow:
    view: str
    page: str = ""
    part: str = ""  # the one picture that is wanted, of a page that has several
    model: str = ""  # the one that is wanted, if not the selected one
    stage: str = ""
    tensor: str = ""  # of the parameters
    weight: tuple[int, int] | None = None  # its row and column in that
    measures: Sequence[str] = ()
    x_axis: str = "step"
    length: int = 0  # that costs are worked out for, if not the task's
    width: int = 0
    sweep: Sweep | None = None
