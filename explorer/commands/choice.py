"""The model, seed and step that an export is of."""

from dataclasses import dataclass
from pathlib import Path

from explorer.analysis.plan import checked
from explorer.files.experiments import errors_prefixed_with
from explorer.files.sources import Source, open_source
from explorer.spec.edits import with_training
from explorer.spec.experiment import Experiment
from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, RunSpec, entrants


@dataclass(frozen=True)
class ChosenRun:
    """The run and the step that `--model`, `--seed` and `--step` select in the main race."""

    source: Source
    experiment: Experiment  # the source's, unless the seed is not one of its own
    entrant: Entrant
    spec: RunSpec
    step: int  # of that model, which may end before the others


def choose_run(
    argument: str | Path,
    *,
    model: str | None,
    seed: int | None,
    step: int | None,
    prefers_tuned: bool = False,
) -> ChosenRun:
    """Open a lesson or a file, and select one of its runs.

    The defaults are the first model with attention, the first seed and the last step.
    With `prefers_tuned`, the first published model that trains comes before all others.
    """
    source = open_source(argument)
    with errors_prefixed_with(argument):
        experiment = source.experiment
        index = model_index(experiment, model)
        if prefers_tuned and model is None:
            every = enumerate(entrants(experiment))
            index = next((i for i, x in every if x.model.reads_own_files and x.steps), index)
        entrant = entrants(experiment)[index]
        seeds = [spec.seed for spec in entrant.runs]
        if seed is not None and seed not in seeds:
            if source.histories:
                known = ", ".join(map(str, seeds))
                raise BadInputError(f"seed {seed} was not recorded. Use one of: {known}.")
            experiment = checked(with_training(experiment, seed=seed))
            entrant = entrants(experiment)[index]
        racing = entrants(experiment) if model is None else [entrant]
        last = max(each.steps for each in racing)
        if step is not None and not 0 <= step <= last:
            raise BadInputError(f"there is no step {step:,}. Use one from 0 to {last:,}.")
    spec = next(spec for spec in entrant.runs if seed in (None, spec.seed))
    return ChosenRun(source, experiment, entrant, spec, entrant.step_when_race_is_at(step))


def model_index(experiment: Experiment, name: str | None) -> int:
    """The index of the model's first entrant. Without a name, the first model with attention."""
    every = entrants(experiment)
    if name is None:
        models = [entrant.model for entrant in every if not entrant.variant]
        return models.index(max(models, key=lambda m: (m.visible, bool(m.attention_layers))))
    names = [entrant.model.name for entrant in every]
    if name in names:
        return names.index(name)
    alike = {each for each in names if each.casefold() == name.strip().casefold()}
    if len(alike) != 1:
        hint = did_you_mean(name, dict.fromkeys(names))
        raise BadInputError(f'there is no model "{name}". {hint}')
    return names.index(alike.pop())
