"""Setting a model to learn from a reward, with settings that work."""

from typing import Any

from explorer.analysis.costs import is_large
from explorer.analysis.objectives import built_in_rewards_for
from explorer.session.writing import has_short_lines
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.memory import USUAL_RANK
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError, Where
from explorer.spec.rewards import BUILT_IN, REWARDS, RIGHT
from explorer.spec.run import entrants, races
from explorer.spec.start import Start
from explorer.spec.task import TaskSpec
from explorer.tasks.language import as_language
from explorer.tasks.registry import task_of

# The gradient of a few samples is noisy, so its steps must be smaller than those on examples.
_TRAINING = {"optimiser": "adamw", "learning_rate": 1e-3, "schedule": "constant", "warmup": 0}
_SMALL, _LARGE = {"steps": 150, "batch": 32}, {"steps": 20, "batch": 8, "seeds": 1}
_RATE_FOR_ADAPTERS = 3e-3
# Drift adds up along a sample and a share of vowels does not, so longer samples need more slack.
_LEASH_FOR_SENTENCES = 0.01


def usual_reward(task: TaskSpec) -> str:
    """The task's own right answer, if it has one.

    A published model's tokens hide their letters, so it is slow to learn which have vowels.
    """
    suited = built_in_rewards_for(task_of(task))
    best_first = [RIGHT, "long", "vowels"] if task.published_model else [RIGHT, "vowels"]
    return next(name for name in best_first if name in suited)


def rewards_for(task: TaskSpec) -> dict[str, str]:
    """The built-in rewards that suit it and those of plug-ins, each with its description."""
    own = {name: REWARDS[name].__doc__ or "" for name in REWARDS if name not in BUILT_IN}
    return {name: BUILT_IN[name] for name in built_in_rewards_for(task_of(task))} | own


def go_on_with_reward(experiment: Experiment, name: str, reward: str = "") -> Experiment:
    """Add a model that starts where the one of this name ends, and learns from a reward."""
    edits.refuse_to_add_to_fixed_lesson(experiment, "training")
    racing = [x for x in entrants(experiment) if x.model.name == name and not x.task.own_model]
    if not racing:
        raise BadInputError("Only a model that races can go on with a reward. Choose one first.")
    entrant = racing[0]
    built = entrant.model
    reward = reward or usual_reward(entrant.task)
    wanted: dict[str, Any] = {"objective": "reward", "reward": reward}
    task = task_of(entrant.task)
    wanted |= _TRAINING | (_LARGE if is_large(built, task.shape) else _SMALL)
    if reward in ("vowels", "no_repeats") and not has_short_lines(as_language(task)):
        wanted["leash"] = _LEASH_FOR_SENTENCES
    if built.lora or built.reads_own_files:
        wanted["learning_rate"] = _RATE_FOR_ADAPTERS
    shared = [race.training for race in races(experiment)]
    model = Model(
        name=f"{name[:50]} rewarded",
        layers=(),
        start=Start(model=name),
        only_in=built.only_in,
        lora=USUAL_RANK if built.reads_own_files and not built.lora else 0,
        training={key: x for key, x in wanted.items() if any(getattr(y, key) != x for y in shared)},
    )
    return edits.add_model(experiment, model)


def with_suited_reward(experiment: Experiment, where: Where) -> Experiment:
    """`where` is a table of training settings. A built-in reward that does not suit is replaced."""
    task, where = experiment.task, (*where, "reward")
    name = edits.value_at(experiment, where)
    if task.problem() or name not in BUILT_IN or name in built_in_rewards_for(task_of(task)):
        return experiment
    return edits.put(experiment, where, usual_reward(task))
