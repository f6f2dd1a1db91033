"""Letting a model answer at random, by the very distribution that `log_probabilities` scores."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.curves import Reals
from explorer.analysis.reinforcing import Attempt, group_sizes
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.language import Language, Prompt
from explorer.tasks.task import PAD, UNSCORED, Batch, Ints, Random, Task
from explorer.training.answers import answers_after, log_chances
from explorer.training.generation import Predictor
from explorer.training.loaded_model import LoadedModel
from explorer.training.progress import counted

_TRAINING_STREAM, _MEASURING_STREAM = 102, 103


class Attempts(NamedTuple):
    batch: Batch  # with the model's own answers as its targets
    each: list[Attempt]
    group_size: int  # so many in a row have the same prompt


def training_attempts(loaded: LoadedModel, step: int) -> Attempts:
    """The groups of the update that follows `step`. Where all prompts are alike, there is one."""
    spec, task = loaded.spec, loaded.task
    random = np.random.default_rng([_TRAINING_STREAM, spec.seed, step])
    temperature = spec.setting_at(step + 1, "output_temperature")
    groups, size = group_sizes(spec.training.batch)
    if isinstance(task, Language):
        prompts = task.prompts(random, groups, held_out=False)
        if len(set(prompts)) == 1:
            prompts, size = prompts[:1], spec.training.batch
        repeated = [prompt for prompt in prompts for _ in range(size)]
        return Attempts(*_written(loaded, task, repeated, random, temperature), size)
    asked = training_batch(spec.task, spec.seed, step, groups, spec.model.augmentations)
    return Attempts(
        *_answered(loaded, asked[np.arange(groups).repeat(size)], random, temperature), size
    )


def held_out_attempts(loaded: LoadedModel, count: int) -> Attempts:
    """One for each of so many held-out prompts, with the same random numbers at every step."""
    task, random = loaded.task, np.random.default_rng([_MEASURING_STREAM, loaded.spec.seed])
    if isinstance(task, Language):
        prompts = task.prompts(np.random.default_rng(_MEASURING_STREAM), count, held_out=True)
        return Attempts(*_written(loaded, task, prompts, random, 1), 1)
    every = held_out(loaded.spec.task)
    asked = every[np.arange(count) % len(every)]
    return Attempts(*_answered(loaded, asked, random, 1), 1)


def _drawn(loaded: LoadedModel, logits: Tensor, dice: Reals, temperature: float) -> Ints:
    """A token for each row of logits, by its number between 0 and 1."""
    chances = log_chances(loaded, logits, temperature).exp().nan_to_num(1).cpu().numpy()
    totals = chances.cumsum(axis=-1, dtype=np.float64)
    tokens: Ints = (totals <= dice[..., None] * totals[..., -1:]).sum(axis=-1)
    return tokens


@torch.inference_mode()
def _written(
    loaded: LoadedModel,
    task: Language[TaskSpec],
    prompts: list[Prompt],
    random: Random,
    temperature: float,
) -> tuple[Batch, list[Attempt]]:
    """Each goes on to its end, or until it is as long as the task's longest answer or row."""
    length = task.shape.length
    tokens_of = {prompt: task.prompt_tokens(prompt.text)[-length:] for prompt in set(prompts)}
    given = [tokens_of[prompt] for prompt in prompts]
    rows, dice = [list(tokens) for tokens in given], random.random((len(given), length + 1))
    going, predictor = np.arange(len(rows)), Predictor(loaded)
    for position in counted(range(min(map(len, given)), length + 1), "writing token"):
        logits = predictor.after(np.array([rows[index][:position] for index in going]))
        drawn = _drawn(loaded, logits, dice[going, position], temperature).tolist()
        goes_on = np.ones(len(going), dtype=np.bool_)
        for place, (index, token) in enumerate(zip(going, drawn, strict=True)):
            if len(rows[index]) == position:  # else it is still reading its longer prompt
                rows[index].append(token)
                has_room = len(rows[index]) - len(given[index]) < task.shape.answers
                goes_on[place] = has_room and not task.is_end(token)
        if not goes_on.any():
            break
        if not goes_on.all():
            going = going[goes_on]
            predictor.keep_rows(goes_on)
    pairs = [(tokens, row[len(tokens) :]) for tokens, row in zip(given, rows, strict=True)]
    each = [_as_text(task, prompt, *pair) for prompt, pair in zip(prompts, pairs, strict=True)]
    return answers_after(pairs), each


def _as_text(
    task: Language[TaskSpec], prompt: Prompt, given: list[int], written: list[int]
) -> Attempt:
    text = task.continuation(prompt.text, [*given, *task.without_end(written)], len(given))
    is_cut_off = not task.is_end(written[-1])
    is_right = False
    if prompt.answer is not None and not is_cut_off:  # the answer as the model can spell it
        right = task.without_end(task.answer_tokens(prompt.text, prompt.answer))
        spelt = task.continuation(prompt.text, [*given, *right], len(given))
        is_right = text.strip() == spelt.strip()
    return Attempt(prompt.text, text, prompt.answer, float(is_right), is_cut_off)


@torch.inference_mode()
def _answered(
    loaded: LoadedModel, asked: Batch, random: Random, temperature: float
) -> tuple[Batch, list[Attempt]]:
    """On a task that is no text, the model answers wherever the task has an answer."""
    dice = random.random(asked.targets.shape)
    if loaded.spec.model.decoder:
        batch = _through_decoder(loaded, asked, dice, temperature)
    elif loaded.task.generates:
        batch = _token_by_token(loaded, asked, dice, temperature)
    else:
        drawn = _drawn(loaded, loaded.logits(asked), dice, temperature)
        batch = Batch(asked.tokens, np.where(asked.scored, drawn, UNSCORED), asked.at)
    each = [_as_tokens(loaded.task, asked, row, batch.targets[row]) for row in range(len(asked))]
    return batch, each


def _token_by_token(loaded: LoadedModel, asked: Batch, dice: Reals, temperature: float) -> Batch:
    """Each answer replaces the true next token, so the model reads back its own working."""
    tokens, answers = asked.tokens.copy(), np.full_like(asked.targets, UNSCORED)
    lengths, predictor = (tokens[:, :, 0] != PAD).sum(axis=1), Predictor(loaded)
    for position in counted(np.unique(asked.at[asked.scored]).tolist(), "writing token"):
        logits = predictor.after(tokens[:, : position + 1].clip(min=0))
        rows, columns = np.nonzero(asked.scored & (asked.at == position))
        drawn = _drawn(loaded, logits[loaded.tensor(rows)], dice[rows, columns], temperature)
        answers[rows, columns] = drawn
        if (fed := position + 1 < lengths[rows]).any():
            tokens[rows[fed], position + 1, 0] = drawn[fed]
    return Batch(tokens, answers, asked.at)


def _through_decoder(loaded: LoadedModel, asked: Batch, dice: Reals, temperature: float) -> Batch:
    """A sequence goes on to its own end, which need not be where the right one ends."""
    task, answers = loaded.task, np.full_like(asked.targets, UNSCORED)
    wanted = np.ones_like(asked.scored) if task.sequence else asked.scored
    for index in counted(range(answers.shape[1]), "writing token"):
        if wanted[:, index].any():
            so_far = Batch(asked.tokens, answers[:, : index + 1], asked.at[:, : index + 1])
            drawn = _drawn(loaded, loaded.logits(so_far)[:, -1], dice[:, index], temperature)
            answers[:, index] = np.where(wanted[:, index], drawn, UNSCORED)
            if task.sequence:
                wanted[drawn == len(task.classes) - 1] = False
    return Batch(asked.tokens, answers, asked.at)


def _as_tokens(task: Task[TaskSpec], asked: Batch, row: int, given: Ints) -> Attempt:
    prompt, right = asked.row(row), asked.targets[row]
    scored = right != UNSCORED
    if task.generates:
        prompt = prompt[: asked.at[row, scored.argmax()] + 1]
    matches = (given == right)[scored]
    rightness = matches[-1] if task.last_answer_is_result else matches.mean()
    end = len(task.classes) - 1 if task.sequence else None

    def spelt(answers: Ints) -> str:
        return " ".join(task.classes[each] for each in answers if each not in (UNSCORED, end))

    is_cut_off = task.sequence and end not in given
    return Attempt(task.text(prompt), spelt(given), spelt(right), float(rightness), is_cut_off)
