"""Whether a run can learn from its objective, decided before anything is trained."""

from collections.abc import Iterator

import numpy as np

from explorer.analysis.preferences import preference_problems
from explorer.spec import fit
from explorer.spec.fields import did_you_mean
from explorer.spec.problems import Problem
from explorer.spec.rewards import BUILT_IN, OF_LENGTH, OF_TEXT, REWARDS, RIGHT
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.tasks.language import Corpus, Language
from explorer.tasks.registry import task_of
from explorer.tasks.task import Task


def objective_problems(spec: RunSpec) -> Iterator[Problem]:
    """Each lies under the run's model."""
    objective = spec.training.objective
    if objective != "examples" and fit.sees_next_token(spec.model, task_of(spec.task).shape):
        message = (
            "it can see the token that it should predict, so it would be scored on other odds than "
            'it writes by. Make every layer causal, or use objective = "examples".'
        )
        yield Problem(("training", "objective"), message)
    if objective == "reward":
        yield from _reward_problems(spec)
    yield from preference_problems(spec)


def built_in_rewards_for(task: Task[TaskSpec]) -> list[str]:
    """Those that can tell one of this task's samples from another."""
    return [name for name in BUILT_IN if not _why_unsuited(name, task)]


def _reward_problems(spec: RunSpec) -> Iterator[Problem]:
    task, name = task_of(spec.task), spec.training.reward
    if spec.training.batch < 2:
        message = "a reward compares the samples of a group. Use a batch of 2 or more."
        yield Problem(("training", "batch"), message)
    if spec.own_reward:
        spec.own_reward.examine()
    elif name not in BUILT_IN:
        message = (
            f'unknown reward "{name}". {did_you_mean(name, REWARDS)} For a plug-in\'s reward, use '
            "--plugin FILE.py or the plug-in folder."
        )
        yield Problem(("training", "reward"), message)
    elif reason := _why_unsuited(name, task):
        others = ", ".join(f'"{each}"' for each in built_in_rewards_for(task))
        message = f'the reward "{name}" {reason}. Use {others}, or a plug-in\'s reward.'
        yield Problem(("training", "reward"), message)


def _why_unsuited(name: str, task: Task[TaskSpec]) -> str:
    if not isinstance(task, Language):
        return f'scores a text, and the task is "{task.spec.kind}"' if name in OF_TEXT else ""
    if name == RIGHT and task.prompts(np.random.default_rng(0), 1, False)[0].answer is None:
        return "needs right answers, and a plain text has none"
    if name in OF_LENGTH and isinstance(task, Corpus) and not task.by_lines:
        return "needs samples that end, and running text has no end"
    return ""
