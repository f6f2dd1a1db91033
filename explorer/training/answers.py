"""How likely a model is to give whole answers, by the distribution that it also writes from."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from explorer.layers.context import Context
from explorer.tasks.language import Language
from explorer.tasks.task import UNSCORED, Batch, padded_rows
from explorer.training.loaded_model import LoadedModel

_NEVER = -1e4  # a logit whose probability is exactly 0. An infinite one would make 0 × ∞ of a KL.


def answers_after(rows: Sequence[tuple[Sequence[int], Sequence[int]]]) -> Batch:
    """From the tokens of each prompt and of its answer, a batch that scores only the answers."""
    inputs = [[*prompt, *answer[:-1]] for prompt, answer in rows]
    length, width = max(map(len, inputs)), max(len(answer) for _, answer in rows)
    targets = np.full((len(rows), width), UNSCORED, dtype=np.int64)
    at = np.zeros_like(targets)
    for index, (prompt, answer) in enumerate(rows):
        first = min(len(prompt) - 1, length - width)  # only so many positions are read out
        at[index] = first + np.arange(width)
        targets[index, len(prompt) - 1 - first :][: len(answer)] = answer
    return Batch(padded_rows(inputs, length), targets, at)


def log_chances(loaded: LoadedModel, logits: Tensor, temperature: float = 1) -> Tensor:
    """Of each token along the last axis. Those that only serve for reading are never written."""
    if temperature != 1:
        logits = logits / temperature
    if isinstance(loaded.task, Language) and (banned := loaded.task.input_only_tokens):
        logits = logits.index_fill(-1, torch.tensor(banned, device=logits.device), _NEVER)
    return logits.log_softmax(dim=-1)


def log_probabilities(
    loaded: LoadedModel, answers: Batch, temperature: float = 1, context: Context | None = None
) -> Tensor:
    """(rows,): log π(answer | prompt), the sum over a row's scored tokens."""
    every = log_chances(loaded, loaded.logits(answers, context), temperature)
    own = every.gather(2, loaded.tensor(answers.targets.clip(min=0))[:, :, None])[:, :, 0]
    return own.where(loaded.tensor(answers.scored), 0).sum(dim=1)
