"""The pairs of answers that a run learns its preferences from, and what may be wrong with them."""

from collections.abc import Iterator

from explorer.spec import limits
from explorer.spec.problems import BadInputError, Problem
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.tasks.language import Comparison, Language, as_language
from explorer.tasks.registry import task_of


def comparisons_of(spec: RunSpec, *, held_out: bool) -> list[Comparison]:
    """A model's votes, of which none is held out; or else one side of its table."""
    if spec.model.votes is None:
        return as_language(task_of(spec.task)).comparisons(held_out)
    return [Comparison(vote.prompt, vote.chosen, vote.rejected) for vote in spec.model.votes]


def pairs_in_a_step(batch: int) -> int:
    """A batch counts answers, as its memory does, and a pair has two."""
    return max(1, batch // 2)


def longest_input(task: Language[TaskSpec]) -> int:
    """In tokens, of a prompt with its answer. A published model reads more than the task's rows."""
    if task.spec.published_model:
        return max(task.shape.length, min(task.length, limits.PRETRAINED_EXAMPLE))
    return task.shape.length


def why_unreadable(task: Language[TaskSpec], pair: Comparison) -> str:
    """Why a model could not learn from this pair as it is written; empty if it can."""
    for text in pair:
        if unknown := task.unknown_in(text):
            return f"{unknown} Change the vote, or remove it."
    try:
        given = len(task.prompt_tokens(pair.prompt))
        chosen, rejected = (task.answer_tokens(pair.prompt, answer) for answer in pair[1:])
    except BadInputError as error:
        return str(error)
    if chosen == rejected:
        return "The model reads both answers as the same tokens. Change one of them."
    for side, answer in (("chosen", chosen), ("rejected", rejected)):
        if not answer:
            return f"The {side} answer is empty, so there is nothing to score. Write one."
        if (length := given + len(answer) - 1) > longest_input(task):
            return (
                f"The prompt and the {side} answer have {length:,} tokens, and the most is "
                f"{longest_input(task):,}. Shorten them."
            )
    return ""


def preference_problems(spec: RunSpec) -> Iterator[Problem]:
    """Each is placed within the run's model."""
    votes, task = spec.model.votes, task_of(spec.task)
    if spec.training.objective != "preferences":
        if votes:
            message = 'it has votes, but does not learn from them. Set objective = "preferences".'
            yield Problem(("votes",), message)
        return
    if not isinstance(task, Language):
        message = (
            f'preferences are about what a model writes, and the task is "{spec.task.kind}". Use a '
            'text, or a table with targets = "answer".'
        )
        yield Problem(("training", "objective"), message)
        return
    if not spec.training.leash:
        message = "with a leash of 0, preferences give no gradient: it is DPO's β. Try 0.1."
        yield Problem(("training", "leash"), message)
    if votes is None and spec.training.steps and not task.comparisons(held_out=False):
        message = (
            "it learns from preferences, but has no votes, and the task has no rejected answers. "
            'Use "Go on with votes" in the Training menu, or a table with a column `rejected`.'
        )
        yield Problem(("training", "objective"), message)
    for number, vote in enumerate(votes or ()):
        if reason := why_unreadable(task, Comparison(vote.prompt, vote.chosen, vote.rejected)):
            yield Problem(("votes", number), f"vote {number + 1} cannot be used. {reason}")
            return
