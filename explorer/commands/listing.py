"""`list`: the lessons, tasks and layers."""

from collections.abc import Mapping

from explorer.commands.terminal import print_table
from explorer.lessons.library import catalogue
from explorer.spec.fields import Frozen, settings_of
from explorer.spec.layers import LAYERS
from explorer.spec.task import TASKS


def run() -> int:
    """Print a table each of the lessons, the tasks and the layers. Returns the exit status."""
    lessons = ((e.name, e.experiment.title if e.experiment else e.error) for e in catalogue())
    print_table(("Name", "Question"), lessons, "Lessons")
    _print_kinds(TASKS, "Tasks")
    _print_kinds(LAYERS, "Layers")
    return 0


def _print_kinds(kinds: Mapping[str, type[Frozen]], title: str) -> None:
    rows = (
        (kind, spec.__doc__ or "", ", ".join(s.name for s in settings_of(spec)))
        for kind, spec in kinds.items()
    )
    print_table(("Kind", "What it is", "Settings"), rows, title)
