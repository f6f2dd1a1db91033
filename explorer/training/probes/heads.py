"""What each head does, measured over held-out examples."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.history import Floats
from explorer.analysis.questions import Head, HeadMeasures, MeasureHeads
from explorer.spec.patches import PatchGrid
from explorer.spec.scene import FINDS_THE_ANSWER, FIRST_TOKEN
from explorer.tasks.data import held_out
from explorer.tasks.task import Batch, Ints
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.measure import relative_entropy
from explorer.training.probes.picture_heads import Cells, mean_reach, patterns_on_picture
from explorer.training.progress import InParts

_ROWS = 16  # that heads are described on,
_MOST_WEIGHTS = 12 * 10**6  # unless those have more attention weights than this
_ROLE_WEIGHT = 0.3  # a description fits from this much weight on,
_ROLE_LIFT = 2.0  # if that is also this many times what an even head would put there
_UNIFORM_ENTROPY = 0.95


@torch.inference_mode()
def score(loaded: LoadedModel, question: MeasureHeads) -> InParts[HeadMeasures]:
    model, task = loaded.spec.model, loaded.task
    batch = task.one(np.array(question.example)) if question.example else held_out(loaded.spec.task)
    weights_per_row = len(model.heads) * max(batch.tokens.shape[1], batch.at.shape[1]) ** 2
    rows_left = max(1, min(_ROWS, _MOST_WEIGHTS // max(1, weights_per_row)))
    right, passes = 0, []
    for chunk in loaded.chunks(batch):
        tensors: dict[str, Tensor] = {}
        right += int(loaded.evaluate(chunk, tensors if rows_left else None, ".logits").right.sum())
        if rows_left:
            passes.append({x: tensors[f"{x}.logits"][:rows_left] for x in model.attention_layers})
            rows_left = max(0, rows_left - len(chunk))
        yield None
    heads: dict[tuple[str, int], Head] = {}
    for name, layer in model.attention_layers.items():
        logits = torch.cat([each.pop(name) for each in passes])
        stack = "cross" if layer.reads_encoder else name.partition(".")[0]
        described = _describe(loaded, batch, logits, stack, model.grid_before(name, task.shape))
        heads |= {(name, index): head for index, head in enumerate(described)}
        yield None
    return HeadMeasures(right / max(1, int(batch.scored.sum())), heads)


def _repeat_patterns(tokens: Ints) -> dict[str, Cells]:
    """The cells that fit each role, in random tokens that stand twice after a start token."""
    n = len(tokens)
    same = np.tril(tokens[:, None, 0] == tokens[None, :, 0], -1)
    later = np.arange(n)[:, None] > 1  # for the first two, these patterns coincide
    return {
        "previous token": (np.eye(n, k=-1) > 0) & later,
        "itself": (np.eye(n) > 0) & later,
        "same key": same,
        "induction": np.roll(same, 1, axis=1),
        FIRST_TOKEN: (np.arange(n) == 0) & later,
    }


def _patterns(loaded: LoadedModel, example: Batch, stack: str) -> dict[str, Cells]:
    """For each description, the (query, key) cells that fit it."""
    tokens = example.row(0)
    if loaded.task.held_out_repeats:
        return _repeat_patterns(tokens)
    n, answers = len(tokens), loaded.task.one(tokens).at.size
    if stack == "decoder":
        return {"previous token": np.eye(answers, k=-1) > 0, "itself": np.eye(answers) > 0}
    sources = loaded.task.holds_answer(tokens) & example.scored[0, :answers, None]
    if stack == "cross":
        return {FINDS_THE_ANSWER: sources, "mirror": np.eye(answers, n)[:, ::-1] > 0}
    same = (tokens[:, None, 0] == tokens[None, :, 0]) & ~np.eye(n, dtype=np.bool_)
    if loaded.task.sequence:  # no position of the encoder has an answer, and any may matter
        sources, answers = np.zeros((n, n), dtype=np.bool_), n
        example = Batch(example.tokens, np.zeros((1, n), dtype=np.int64), example.at)
    asked = np.vstack([np.zeros((n - answers, n), dtype=np.bool_), sources])
    scored = np.r_[np.zeros(n - answers, dtype=np.bool_), example.scored[0, :answers]][:, None]
    return {
        FINDS_THE_ANSWER: asked,
        "previous token": np.eye(n, k=-1) > 0,
        "next token": np.eye(n, k=1) > 0,
        "itself": np.eye(n) > 0,
        "mirror": np.eye(n)[::-1] > 0,
        "same key": same & scored,
        "induction": np.pad(np.tril(same, -1), ((0, 0), (1, 0)))[:, :-1] & scored,
    }


def _describe(
    loaded: LoadedModel, batch: Batch, logits: Tensor, stack: str, grid: PatchGrid | None
) -> list[Head]:
    weights, visible = to_numpy(logits.softmax(dim=-1)), to_numpy(logits[:, 0] != -torch.inf)
    entropies = to_numpy(relative_entropy(logits))
    on_pattern: defaultdict[str, list[Floats]] = defaultdict(list)
    even: defaultdict[str, list[Floats]] = defaultdict(list)
    real_entropies = []
    for row in range(len(weights)):
        example = batch[row : row + 1]
        roles = (
            patterns_on_picture(loaded, example, grid)
            if grid
            else _patterns(loaded, example, stack)
        )
        for name, cells in roles.items():
            queries, keys = cells.shape
            applies, seen = cells.any(axis=1), visible[row, :queries, :keys]
            on_pattern[name].append(
                (weights[row, :, :queries, :keys] * cells).sum(axis=2)[:, applies]
            )
            even[name].append(((seen * cells).sum(axis=1) / seen.sum(axis=1))[applies])
        real_entropies.append(entropies[row, :, :queries])
    means = {name: np.hstack(rows).mean(axis=1) for name, rows in on_pattern.items() if _any(rows)}
    heads, reaches = [], mean_reach(weights, grid).tolist() if grid else None
    for index, own in enumerate(np.hstack(real_entropies)):
        entropy = float(np.nanmean(own)) if np.isfinite(own).any() else 0.0
        patterns = {name: float(mean[index]) for name, mean in means.items()}
        overlap = patterns.pop(FINDS_THE_ANSWER, None)
        fitting = [
            name
            for name, weight in patterns.items()
            if weight >= max(_ROLE_WEIGHT, _ROLE_LIFT * float(np.hstack(even[name]).mean()))
        ]
        plain = "uniform" if entropy >= _UNIFORM_ENTROPY else ""
        # Most heads of a large model rest on the first token, so any other description says more.
        role = max(fitting, key=lambda x: (x != FIRST_TOKEN, patterns[x]), default=plain)
        finds = (
            None
            if overlap is None
            else float((np.hstack(on_pattern[FINDS_THE_ANSWER])[index] > 0.5).mean())
        )
        heads.append(
            Head(entropy, overlap, role, patterns, finds, reaches[index] if reaches else None)
        )
    return heads


def _any(rows: list[Floats]) -> bool:
    return any(row.size for row in rows)
