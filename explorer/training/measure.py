"""The held-out measures that are taken at each stop."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.history import Measurement
from explorer.analysis.measures import TEST, TEST_NEW
from explorer.analysis.old_task import old_task
from explorer.analysis.plan import cannot_test
from explorer.spec import fit
from explorer.tasks.data import held_out
from explorer.tasks.language import Corpus
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.scoring import TEST_ROWS
from explorer.tasks.task import PAD, Batch
from explorer.training.generation import continuation
from explorer.training.loaded_model import BatchResult, LoadedModel, to_numpy
from explorer.training.progress import counted

_GENERATED_ROWS = 32
_ATTENTION_ROWS = 8
_GROUPS = 4


def measure_held_out(loaded: LoadedModel) -> Measurement:
    spec, task = loaded.spec, loaded.task
    batch = held_out(spec.task)
    if not batch.scored.any():  # a published model's pictures have no right answers
        return {}
    tensors: dict[str, Tensor] = {}
    evaluate = partial(_evaluate_by_length, loaded) if task.writes else loaded.evaluate
    evaluated = evaluate(batch, tensors if spec.model.attention_layers else None)
    measures = {
        "loss": evaluated.share(evaluated.losses),
        "accuracy": evaluated.accuracy,
        "whole": evaluated.whole,
    }
    if spec.model.decoder:
        measures["forced"] = evaluated.share(evaluated.forced)
    if isinstance(task, Corpus | Pairs):
        measures["character_loss"] = task.per_character(measures["loss"])
    if task.generates:
        few = batch[:_GENERATED_ROWS]
        measures["generated"] = float((continuation(loaded, few) == few.targets)[few.scored].mean())
    if task.last_answer_is_result:
        measures["final"] = _final(loaded, evaluated)
    if tensors:
        measures |= _attention([tensors[f"{name}.logits"] for name in spec.model.attention_layers])
    for name, tested in spec.tests:
        if not cannot_test(spec.model, spec.task, tested):
            evaluated = evaluate(held_out(spec.task, tested, TEST_ROWS), None)
            # Scored as the card scores the task's own answers, or a test set would seem easier.
            is_pairs = isinstance(task, Pairs)
            measures[TEST + name] = evaluated.whole if is_pairs else evaluated.accuracy
            new = evaluated.batch.scored & (evaluated.batch.at >= task.shape.length)
            if new.any() and not (task.pooled or task.sequence):
                measures[TEST_NEW + name] = float(evaluated.right[new].mean())
    return measures | _on_old_task(loaded, measures)


def _on_old_task(loaded: LoadedModel, own: Measurement) -> Measurement:
    old = old_task(loaded.spec)
    if not old or old.batch is None:
        return {}
    if old.is_own:
        return {"old_loss": own["loss"], "old_accuracy": own["accuracy"]}
    evaluate = partial(_evaluate_by_length, loaded) if old.is_text else loaded.evaluate
    evaluated = evaluate(old.batch, None)
    return {"old_loss": evaluated.share(evaluated.losses), "old_accuracy": evaluated.accuracy}


def _final(loaded: LoadedModel, evaluated: BatchResult) -> float:
    """The share of the examples whose last answer is right, with no true working to read."""
    batch, right = evaluated.batch, evaluated.right.copy()
    if loaded.task.generates:
        # A model that cannot peek, and is right at every step, would write that very working.
        unsure = (right != batch.scored).any(axis=1) | fit.sees_next_token(
            loaded.spec.model, loaded.task.shape
        )
        if unsure.any():
            right[unsure] = continuation(loaded, batch[unsure]) == batch.targets[unsure]
    return float(right[np.arange(len(batch)), batch.scored.sum(axis=1) - 1].mean())


def _evaluate_by_length(
    loaded: LoadedModel, batch: Batch, tensors: dict[str, Tensor] | None
) -> BatchResult:
    """A text's lines in groups of like length, since most of the whole batch is padding."""
    lengths = (batch.tokens[:, :, 0] != PAD).sum(axis=1)
    losses, right = np.zeros(batch.at.shape, np.float32), np.zeros(batch.at.shape, np.bool_)
    longest_first = np.argsort(-lengths, kind="stable")
    groups = np.array_split(longest_first, min(_GROUPS, len(set(lengths.tolist()))))
    for rows in counted(groups, "part"):
        result = loaded.evaluate(batch[rows].trimmed(), tensors)
        cut = rows, slice(result.losses.shape[1])
        losses[cut], right[cut] = result.losses, result.right
    return BatchResult(batch, losses, right, right)


def relative_entropy(logits: Tensor) -> Tensor:
    """Each query's entropy as a share of the most possible; NaN where it sees only one key."""
    keys = (logits > -torch.inf).sum(dim=-1)
    entropy: Tensor = torch.special.entr(logits.softmax(dim=-1)).sum(dim=-1)
    return entropy / keys.log()


def _attention(layers: list[Tensor]) -> Measurement:
    entropies, spreads = [], []
    for all_rows in layers:
        # (keys, queries of all heads and rows): reductions along short rows are slow.
        logits = np.ascontiguousarray(to_numpy(all_rows[:_ATTENTION_ROWS].flatten(0, 2)).T)
        seen = logits > -np.inf
        keys = seen.sum(axis=0)
        with np.errstate(all="ignore"):
            scores = np.where(seen, logits - logits.max(axis=0), 0)
            powers = np.exp(scores) * seen
            total = powers.sum(axis=0)
            entropy = (np.log(total) - (powers * scores).sum(axis=0) / total) / np.log(keys)
            deviations = (scores - scores.sum(axis=0) / keys) * seen
            spreads.append(np.sqrt(np.square(deviations).sum() / keys.sum()))
        if (keys > 1).any():  # a query that sees one key has no choice
            entropies.append(entropy[keys > 1].mean())
    by_layer = {"entropy": entropies, "spread": spreads}
    means = {name: float(sum(values) / len(values)) for name, values in by_layer.items() if values}
    return {name: value for name, value in means.items() if np.isfinite(value)}
