"""Models and variants that set a swept setting themselves, and so lack their cell's value."""

from collections.abc import Mapping

from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.run import Entrant, RunSpec
from explorer.sweeps.axis import Value, value_text


def own_values(
    cell: Experiment, settings: Mapping[str, Value], entrant: Entrant
) -> tuple[dict[str, Value], dict[str, Value]]:
    """The entrant's values that differ from the cell's, by path, in two groups.

    The cell's value has no effect on the first. For the second, the entrant's start has it.
    A task that has no such setting has the value None.
    """
    unaffected: dict[str, Value] = {}
    through_start: dict[str, Value] = {}
    run = entrant.runs[0]
    for path in settings:
        where = edits.locate(cell, path)
        is_its_variant = where[0] == "variants" and (
            cell.variants[int(where[1])].name == entrant.variant
        )
        if not (len(where) == 2 or is_its_variant) or where[-2] not in ("task", "training"):
            continue
        table, name, swept = str(where[-2]), str(where[-1]), edits.value_at(cell, where)
        if (own := _value_in(run, table, name)) != swept:
            has_it = any(_value_in(start, table, name) == swept for start, _ in run.ancestors)
            (through_start if has_it else unaffected)[path] = own
    return unaffected, through_start


def _value_in(run: RunSpec, table: str, name: str) -> Value:
    if (table, name) == ("task", "tokens") and isinstance(run.model, PretrainedModel):
        return "published"
    value: Value = getattr(run.task if table == "task" else run.training, name, None)
    return value


def in_words(values: Mapping[str, Value]) -> str:
    return " and ".join(
        f"no {path}" if value is None else f"its own {path}, {value_text(value)}"
        for path, value in values.items()
    )
