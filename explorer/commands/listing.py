"""`list`: the lessons, classes, tasks, layers and rewards."""

from collections.abc import Mapping

from explorer.commands.terminal import print_table
from explorer.files.presets import shipped_classes
from explorer.lessons.class_slides import minutes_text
from explorer.lessons.classes import open_class
from explorer.lessons.library import catalogue
from explorer.spec.fields import Frozen, settings_of
from explorer.spec.layers import LAYERS
from explorer.spec.rewards import BUILT_IN, REWARDS
from explorer.spec.task import TASKS


def run() -> int:
    """Print a table each of the lessons, classes, tasks, layers and rewards. Returns 0."""
    lessons = ((e.name, e.experiment.title if e.experiment else e.error) for e in catalogue())
    print_table(("Name", "Question"), lessons, "Lessons")
    classes = ((name, open_class(path)) for name, path in shipped_classes().items())
    rows = ((name, x.title, str(len(x.slides)), minutes_text(x.minutes)) for name, x in classes)
    print_table(("Name", "Title", "Slides", "Teaching"), rows, "Classes")
    _print_kinds(TASKS, "Tasks")
    _print_kinds(LAYERS, "Layers")
    rewards = ((name, BUILT_IN.get(name) or REWARDS[name].__doc__ or "") for name in REWARDS)
    print_table(("Name", "What it gives"), rewards, "Rewards")
    return 0


def _print_kinds(kinds: Mapping[str, type[Frozen]], title: str) -> None:
    rows = (
        (kind, spec.__doc__ or "", ", ".join(s.name for s in settings_of(spec)))
        for kind, spec in kinds.items()
    )
    print_table(("Kind", "What it is", "Settings"), rows, title)
