"""The scores that a model must beat before it has learned anything."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.registry import task_of
from explorer.tasks.task import Batch, Ints, commonest, rows_by_length
from explorer.tasks.text import Text
from explorer.tasks.texts.counting import counted_losses


@dataclass(frozen=True)
class Baselines:
    """The accuracies that need no learning: that of chance, and that of the best trivial rule."""

    chance: float
    best_guess: float  # the best trivial strategy's accuracy on the held-out examples
    strategy: str


@lru_cache(maxsize=64)
def baselines(spec: TaskSpec) -> Baselines:
    """Measure chance and the best trivial strategy on a task's held-out examples."""
    task, batch = task_of(spec), held_out(spec)
    classes = len(task.classes)
    if spec.own_model:  # it is measured on random tokens
        return Baselines(1 / classes, 1 / classes, "a random answer")
    seen = training_batch(spec.but(examples=0, label_noise=0.0), 0, 0, 2 * len(batch) + 64)
    guesses = {
        "the commonest answer": commonest(seen.targets[seen.scored][None], classes),
        "each position's commonest answer": _commonest_answer_by_position(
            seen, classes, batch.targets.shape[1]
        ),
    }
    if not task.shape.grid:
        by_name = {name: number for number, name in enumerate(task.classes)}
        as_answer = np.array([by_name.get(name, -2) for name in task.fields[0]])
        own_token = np.take_along_axis(
            batch.tokens[:, :, 0], _answer_input_positions(batch, task.sequence), axis=1
        )
        guesses["the token at the answer's own position"] = as_answer[own_token]

    right: defaultdict[str, int] = defaultdict(int)
    for name, guess in guesses.items():
        right[name] = int(((guess == batch.targets) & batch.scored).sum())
    for rows, length in rows_by_length(batch.tokens):
        targets = batch.targets[rows, : task.answer_count(length)]
        for name, guess in task.trivial_guesses(batch.tokens[rows, :length]).items():
            right[name] += int((guess == targets).sum())

    strategy = max(right, key=right.__getitem__)
    best = right[strategy] / int(batch.scored.sum())
    if best <= 1 / classes:
        return Baselines(1 / classes, 1 / classes, "a random answer")
    return Baselines(1 / classes, best, strategy)


@lru_cache(maxsize=64)
def counting_baselines(spec: TaskSpec) -> dict[str, float]:
    """The held-out losses of counting single tokens, pairs and triples. Only a text has them."""
    if not isinstance(task := task_of(spec), Text):
        return {}
    return counted_losses(task.training, len(task.classes), held_out(spec))


def _answer_input_positions(batch: Batch, sequence: bool) -> Ints:
    """The input position of each answer. For a sequence, that is copying the input."""
    return (
        np.minimum(batch.at - batch.at[:, :1], batch.tokens.shape[1] - 1) if sequence else batch.at
    )


def _commonest_answer_by_position(seen: Batch, classes: int, answers: int) -> Ints:
    """For each answer position, the answer that is commonest there in the training examples."""
    usual = np.zeros(answers, dtype=np.int64)  # the examples may all be shorter
    for position, column in enumerate(seen.targets.T[:answers]):
        usual[position] = np.bincount(column[column >= 0], minlength=classes).argmax()
    return usual
