"""Giving each token, answer and position the row of weights that it had in a model's start."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.analysis.history import Floats
from explorer.spec.layers import WeightShapes
from explorer.spec.lent import LentNames
from explorer.spec.model import NamedWeights
from explorer.spec.run import RunSpec
from explorer.spec.task import OnPictures
from explorer.tasks.notes import counted, quoted_list
from explorer.tasks.task import Ints

_STREAM = 102
_ANSWER_NOISE = 0.1  # of the spread of the old rows
_BIAS = "readout.classify.bias"
_POSITION_TABLES = ("embedding.position.table", "decoder_embedding.embedding.position.table")


@dataclass(frozen=True)
class MatchedRows:
    """Where the rows of one table come from."""

    sources: Ints  # for each, its number in the start's table; −1 if it is new
    scores_answers: bool = False


def numbers_among(names: Sequence[Hashable], known: Sequence[Hashable]) -> Ints:
    """Each name's number among the `known`, or −1. Names that repeat are paired in order."""
    numbers = {name: number for number, name in enumerate(_numbered(known))}
    return np.array([numbers.get(name, -1) for name in _numbered(names)], dtype=np.int64)


def _numbered(names: Sequence[Hashable]) -> Iterator[tuple[Hashable, int]]:
    seen: Counter[Hashable] = Counter()
    for name in names:
        seen[name] += 1
        yield name, seen[name]


def matched_rows(
    spec: RunSpec, given: WeightShapes, needed: WeightShapes
) -> dict[str, MatchedRows]:
    """For each of the start's tables that differs from the run's only in its rows."""
    if not (start := spec.start_names):
        return {}
    old, new = _row_names(start), _row_names(spec.task.tokens_to_lend().names)
    matched = {}
    for name in given.keys() & needed.keys():
        if not given[name] or given[name][1:] != needed[name][1:]:
            continue
        # On a picture of another size, the same number is another place.
        if name in _POSITION_TABLES and not isinstance(spec.task, OnPictures):
            matched[name] = MatchedRows(
                numbers_among(range(needed[name][0]), range(given[name][0]))
            )
        elif name in old and len(old[name]) == given[name][0]:
            scores_answers = name.startswith("readout") or spec.model.tied
            matched[name] = MatchedRows(numbers_among(new[name], old[name]), scores_answers)
    return matched


def _row_names(names: LentNames) -> dict[str, Sequence[Hashable]]:
    return {
        "embedding.table": [(i, name) for i, field in enumerate(names.fields) for name in field],
        "decoder_embedding.embedding.table": [None, *names.classes],
        "readout.classify.weight": names.classes,
        _BIAS: names.classes,
    }


def with_matched_rows(spec: RunSpec, start: NamedWeights, needed: WeightShapes) -> NamedWeights:
    """The start's weights, with each table in the order and the size that the run needs."""
    matched = matched_rows(spec, {name: x.shape for name, x in start.items()}, needed)
    tables, random = {}, np.random.default_rng([_STREAM, spec.seed])
    for name, rows in sorted(matched.items()):
        old, is_new = start[name], rows.sources < 0
        tables[name] = old[rows.sources]
        if count := int(is_new.sum()):
            tables[name][is_new] = _new_rows(old, count, rows.scores_answers, random)
    return start | tables


def _new_rows(old: Floats, count: int, scores_answers: bool, random: np.random.Generator) -> Floats:
    """They lie around the mean of the old rows, and hardly change an answer to an old input.

    A row that is only read plays no part in such an input, so it may differ as much as the old
    rows do. That way, new tokens can be told apart from the first step.
    """
    mean = old.mean(axis=0)
    if old.ndim == 1:  # biases: all the new answers together get the mean logit of the old ones
        return np.full(count, mean - math.log(count), np.float32)
    spread = (old - mean).std() * (_ANSWER_NOISE if scores_answers else 1)
    rows: Floats = mean + spread * random.standard_normal((count, *old.shape[1:]), np.float32)
    return rows


def new_tokens_note(spec: RunSpec) -> str:
    """A sentence that names the tokens which were added to its start's; empty if none were."""
    if not (new := spec.new_tokens):
        return ""
    note = f"Added {counted(len(new), 'token')} that its start lacks: {quoted_list(new, 6)}"
    return note if note.endswith("…") else f"{note}."


def frozen_rows_warning(spec: RunSpec) -> str:
    """A sentence, if a model that trains has new rows in a table that is frozen."""
    start, model = spec.start_names, spec.model
    if not (start and model.new_tokens and spec.training.steps):
        return ""
    old, new = _row_names(start), _row_names(spec.task.tokens_to_lend().names)
    tables = {"embedding.table": "embedding", "readout.classify.weight": "read-out"}
    frozen = [
        part
        for name, part in tables.items()
        if model.is_frozen(name) and not set(old[name]).issuperset(new[name])
    ]
    if not frozen:
        return ""
    verb = "are" if len(frozen) > 1 else "is"
    return f"Its {' and '.join(frozen)} {verb} frozen, so the new tokens' rows cannot be learned."
