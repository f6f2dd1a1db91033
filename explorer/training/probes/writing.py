"""A model of a text at work: what it expects next, and what it writes when left to itself."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.costs import is_large
from explorer.analysis.history import Floats
from explorer.analysis.questions import NextToken, NextTokenResult, Sample, Write
from explorer.analysis.sampling import chances, draw
from explorer.layers.context import Context
from explorer.spec import fit, size
from explorer.spec.task import TaskSpec
from explorer.tasks.language import Language, as_language
from explorer.tasks.task import Batch, Ints
from explorer.training.generation import PIECE, Predictor, read_into_cache
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.progress import InParts, counted, finished

_FEW_ROWS = 4  # so many are written side by side, and shown as they grow, whatever the model


def _writable(loaded: LoadedModel, next_logits: Tensor) -> Floats:
    logits = to_numpy(next_logits)
    logits[:, as_language(loaded.task).input_only_tokens] = -np.inf
    return logits


@torch.inference_mode()
def next_token(loaded: LoadedModel, question: NextToken) -> NextTokenResult:
    seen, tensors = tuple(as_language(loaded.task).seen(question.tokens)), dict[str, Tensor]()
    context = loaded.context(tensors, ".weights")
    if _reuses_last_text(loaded):
        context = _after_all_but_last(loaded, seen, context)
    new = loaded.tensor(np.array([seen[context.offset :]]))
    logits = loaded.network(new, new.new_full((1, 1), new.shape[1] - 1), None, context)
    if context.cache:
        loaded.read_last[loaded.intervention] = seen, context.cache
    layers = loaded.spec.model.attention_layers
    weights = {name: to_numpy(tensors[f"{name}.weights"][0, :, -1]) for name in layers}
    return NextTokenResult(
        _writable(loaded, logits[:, 0])[0], len(question.tokens) - len(seen), weights
    )


def _reuses_last_text(loaded: LoadedModel) -> bool:
    """Whether reading it again would be slow, and its cache can be cut back to any token."""
    model, shape = loaded.spec.model, loaded.task.shape
    if model.decoder or not (is_large(model, shape) and fit.can_cache(model, shape)):
        return False
    once, twice = (
        size.total(model, size.shape_at_length(shape, n * shape.length)).kept for n in (1, 2)
    )
    return twice == 2 * once


def _after_all_but_last(loaded: LoadedModel, tokens: tuple[int, ...], context: Context) -> Context:
    """With the keys and values of the last question's text, as far as this one agrees with it."""
    earlier, kept = loaded.read_last.get(loaded.intervention, ((), {}))
    loaded.read_last.clear()
    same = (one == other for one, other in zip(earlier, tokens[:-1], strict=False))
    known = [*same, False].index(False)
    context.cache = {name: kept.pop(name)[..., :known, :] for name in list(kept)}
    last_piece = max(known, len(tokens) - PIECE)
    read_into_cache(loaded, tokens[:last_piece], context, known)
    return replace(context, offset=last_piece)


@torch.inference_mode()
def likeliest_answer(loaded: LoadedModel, prompt: list[int]) -> Ints:
    """The tokens that a model writes by always taking the likeliest, without the end."""
    task, tokens, predictor = as_language(loaded.task), list(prompt), Predictor(loaded)
    for _ in range(task.most_written):
        token = int(_writable(loaded, predictor.after(np.array([task.seen(tokens)]))).argmax())
        if task.is_end(token):
            break
        tokens.append(token)
    return np.array(tokens[len(prompt) :], dtype=np.int64)


def write(loaded: LoadedModel, question: Write, *, cached: bool = True) -> list[Sample]:
    return finished(writing(loaded, question, cached=cached))


@torch.inference_mode()
def writing(loaded: LoadedModel, question: Write, *, cached: bool = True) -> InParts[list[Sample]]:
    task = as_language(loaded.task)
    prompts = [question.prompt] * question.samples
    if not question.prompt:  # a task that has prompts of its own gives each sample another
        drawn = task.prompts(np.random.default_rng(question.seed), question.samples, held_out=True)
        prompts = [prompt.text for prompt in drawn]
    given = {prompt: task.prompt_tokens(prompt) for prompt in dict.fromkeys(prompts)}
    rows = [list(given[prompt]) for prompt in prompts]
    lengths = np.array([len(row) for row in rows])
    randoms = [np.random.default_rng([question.seed, index]) for index in range(len(rows))]
    longest = np.zeros((1, task.shape.length), dtype=np.int64)
    cached_length = max(task.shape.length, int(lengths.max()))  # each row has a cache
    few = _FEW_ROWS * task.shape.length // cached_length
    most = max(few, loaded.rows_at_once(Batch(longest[:, :, None], longest, longest)))

    def samples() -> list[Sample]:
        written = zip(prompts, rows, strict=True)
        return [_sample(task, prompt, row, len(given[prompt])) for prompt, row in written]

    for together in _side_by_side(lengths, most):
        going, predictor = together, Predictor(loaded, cached=cached)
        for _ in counted(range(question.tokens or task.most_written), "writing token"):
            logits = predictor.after(np.array([task.seen(rows[index]) for index in going]))
            odds = chances(_writable(loaded, logits), question.sampling)
            for index, own in zip(going, odds, strict=True):
                rows[index].append(draw(own, randoms[index]))
            goes_on = np.array([not task.is_end(rows[index][-1]) for index in going])
            if not goes_on.all():
                going = going[goes_on]
                predictor.keep_rows(goes_on)
            if not len(going):
                break
            yield samples if len(rows) <= _FEW_ROWS else None
    return samples()


def _side_by_side(lengths: Ints, most: int) -> Iterator[Ints]:
    """The rows that can be written together, since their prompts have as many tokens."""
    for length in dict.fromkeys(lengths.tolist()):
        rows = np.flatnonzero(lengths == length)
        for start in range(0, len(rows), most):
            yield rows[start : start + most]


def _sample(task: Language[TaskSpec], prompt: str, tokens: list[int], given: int) -> Sample:
    tokens = [*tokens[:given], *task.without_end(tokens[given:])]
    written = task.continuation(prompt, tokens, given)
    shown = prompt + task.answer_separator if prompt else ""
    return Sample(shown, written, task.copied(prompt, written, tokens))
