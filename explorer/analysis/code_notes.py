"""What is amiss in the code of users' own layers, for those who see no card."""

from collections.abc import Iterable

from explorer.layers.own.spec import own_cautions, own_layers
from explorer.spec.experiment import Experiment
from explorer.spec.run import Entrant, entrants
from explorer.tasks.registry import task_of


def code_notes(experiment: Experiment) -> list[str]:
    """For the models of a checked experiment, in any race."""
    return code_notes_on(entrants(experiment))


def code_notes_on(checked: Iterable[Entrant]) -> list[str]:
    """Each note once, after the names of the models that it is about.

    A fault is left out, since its runs give it as the reason why they failed.
    """
    models: dict[str, list[str]] = {}
    for entrant in checked:
        if not entrant.model.plugin_versions:
            continue
        model, shape = entrant.model, task_of(entrant.task).shape
        verdicts = [x.comparison.verdict for _, x in own_layers(model, shape) if x.comparison]
        for note in (*verdicts, *own_cautions(model, shape)):
            models.setdefault(note, []).append(model.name)
    return [f"{', '.join(dict.fromkeys(names))}: {note}" for note, names in models.items()]
