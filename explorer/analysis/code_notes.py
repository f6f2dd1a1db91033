"""What is amiss in the code of users' own layers, for those who see no card."""

from explorer.layers.own.spec import own_cautions, own_layers
from explorer.spec.experiment import Experiment
from explorer.spec.run import entrants
from explorer.tasks.registry import task_of


def code_notes(*experiments: Experiment, with_faults: bool = False) -> list[str]:
    """Each note once, after the names of the models that it is about, in any race.

    The experiments must have been checked. A fault also ends its runs, which then give it as
    their reason, so it is left out unless it is asked for.
    """
    models: dict[str, list[str]] = {}
    for entrant in (each for experiment in experiments for each in entrants(experiment)):
        if not entrant.model.plugin_versions:
            continue
        model, shape = entrant.model, task_of(entrant.task).shape
        findings = [found for _, found in own_layers(model, shape)]
        faults = [found.fault for found in findings if found.fault and with_faults]
        verdicts = [found.comparison.verdict for found in findings if found.comparison]
        for note in (*faults, *verdicts, *own_cautions(model, shape)):
            models.setdefault(note, []).append(model.name)
    return [f"{', '.join(dict.fromkeys(names))}: {note}" for note, names in models.items()]
