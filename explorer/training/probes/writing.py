"""A model of a text at work: what it expects next, and what it writes when left to itself."""

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.history import Floats
from explorer.analysis.questions import NextToken, Outlook, Sample, Write
from explorer.analysis.sampling import chances, draw
from explorer.tasks.kinds.text import Text, as_text
from explorer.tasks.task import Batch
from explorer.training.generation import Predictor
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.progress import counted

_PARAGRAPH = 240  # characters
_COPIED = 30  # characters of running text that must agree with the training text


def _writable(loaded: LoadedModel, next_logits: Tensor) -> Floats:
    logits = to_numpy(next_logits)
    if not (task := as_text(loaded.task)).trains_on_unknown:  # then it only serves for reading
        logits[:, task.vocabulary.unknown] = -np.inf
    return logits


@torch.inference_mode()
def next_token(loaded: LoadedModel, question: NextToken) -> Outlook:
    seen, tensors = as_text(loaded.task).seen(question.tokens), dict[str, Tensor]()
    at = np.array([[len(seen) - 1]])
    batch = Batch(np.array(seen)[None, :, None], at, at)
    logits = _writable(loaded, loaded.logits(batch, loaded.context(tensors))[:, 0])[0]
    layers = loaded.spec.model.attention_layers
    weights = {name: to_numpy(tensors[f"{name}.weights"][0, :, -1]) for name in layers}
    return Outlook(logits, len(question.tokens) - len(seen), weights)


@torch.inference_mode()
def write(loaded: LoadedModel, question: Write, *, cached: bool = True) -> list[Sample]:
    task = as_text(loaded.task)
    prompt = task.prompt_tokens(question.prompt)
    usual = task.length if task.by_lines else round(_PARAGRAPH / task.characters_per_token)
    rows = [list(prompt) for _ in range(question.samples)]
    randoms = [np.random.default_rng([question.seed, index]) for index in range(len(rows))]
    longest = np.zeros((1, task.shape.length), dtype=np.int64)
    most = loaded.rows_at_once(Batch(longest[:, :, None], longest, longest))
    for start in range(0, len(rows), most):
        going, predictor = np.arange(len(rows))[start:][:most], Predictor(loaded, cached=cached)
        for _ in counted(range(question.tokens or max(1, usual)), "writing token"):
            logits = predictor.after(np.array([task.seen(rows[index]) for index in going]))
            odds = chances(_writable(loaded, logits), question.sampling)
            for index, own in zip(going, odds, strict=True):
                rows[index].append(draw(own, randoms[index]))
            if not (goes_on := np.array([rows[index][-1] != task.end for index in going])).all():
                going = going[goes_on]
                predictor.keep_rows(goes_on)
            if not len(going):
                break
    return [_sample(task, question.prompt, row, len(prompt)) for row in rows]


def _sample(task: Text, prompt: str, tokens: list[int], given: int) -> Sample:
    pieces = task.vocabulary.spelt_out(tokens[: -1 if tokens[-1] == task.end else None])
    written = "".join(pieces[given:])
    if prompt.endswith(" ") and task.vocabulary.kind == "words":
        written = written.removeprefix(" ")
    text = prompt + written
    if task.by_lines:
        line = "".join(pieces).rpartition("\n")[2]
        is_copy = f"\n{line}\n" in task.training_text
        return Sample(prompt, written, ((text.rfind("\n") + 1, len(text)),) * is_copy)
    copied: list[tuple[int, int]] = []
    for end in range(max(_COPIED, len(prompt) + 1), len(text) + 1, 5):
        if text[end - _COPIED : end] in task.training_text:
            joins = copied and copied[-1][1] >= end - _COPIED
            copied.append((copied.pop()[0] if joins else end - _COPIED, end))
    return Sample(prompt, written, tuple(copied))
