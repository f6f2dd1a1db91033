"""Calling a task's function until there are enough examples, and checking each."""

import inspect
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from typing import Any, Literal

import numpy as np

from explorer.layers.own.calling import source_line_of
from explorer.plugins.examiner import CALL_TIMEOUT_SECONDS, IMPORT_TIMEOUT_SECONDS, Request
from explorer.plugins.findings import TaskFindings
from explorer.plugins.running import PluginError, load_plugin, running_plugin, seeded
from explorer.spec import limits
from explorer.tasks.cutting import END

_MOST_MINUTES = 10
_SECONDS_BEFORE_JUDGING_PACE = 10.0  # before its pace is judged
_ROUND_SECONDS = 0.1  # between two signs of life
_Example = tuple[tuple[str, ...], tuple[str | None, ...]]


def examine(request: Request, allow: Callable[[float], None]) -> TaskFindings:
    """Make a task's examples by calling its function, and return them as numbers."""
    definition, function = request.definition, load_plugin(request.definition)
    try:
        inspect.signature(function).bind(None, **request.settings)
    except TypeError as error:
        advice = "a task takes a random generator first, and its other arguments need defaults"
        raise PluginError.at(definition, source_line_of(function), f"{advice} ({error})") from None
    try:
        with seeded(0):
            examples = _examples(request, function, allow)
        allow(IMPORT_TIMEOUT_SECONDS)
        return _findings_from(examples)
    except (_UnusableExampleError, PluginError) as error:
        if not isinstance(unfit := error.__cause__ or error, _UnusableExampleError):
            raise
        raise PluginError.at(definition, source_line_of(function, last=True), str(unfit)) from None


def _examples(request: Request, function: Any, allow: Callable[[float], None]) -> list[_Example]:
    """Call the function until there are enough examples, which are the same on any machine."""
    random, examples, tokens = np.random.default_rng(0), list[_Example](), 0
    started, followed = time.monotonic(), True
    while (share := max(len(examples) / limits.EXAMPLES, tokens / limits.EXAMPLE_TOKENS)) < 1:
        spent = time.monotonic() - started
        if (
            spent > _SECONDS_BEFORE_JUDGING_PACE
            and spent > 60 * _MOST_MINUTES * share
            and not request.trace_lines
        ):
            raise PluginError.at(
                request.definition,
                source_line_of(function),
                f"it would take {spent / share / 60:,.0f} minutes to make its examples, and the "
                f"limit is {_MOST_MINUTES}. Make the function faster, or its inputs shorter",
            ) from TimeoutError()
        allow(CALL_TIMEOUT_SECONDS)
        round_ends = time.monotonic() + _ROUND_SECONDS
        with running_plugin(request.definition, trace_lines=followed):
            while len(examples) < limits.EXAMPLES and tokens < limits.EXAMPLE_TOKENS:
                with redirect_stdout(sys.stdout if examples else sys.stderr):  # a print shows once
                    examples.append(_checked(function(random, **request.settings)))
                tokens += len(examples[-1][0])
                if time.monotonic() > round_ends:
                    break
        followed = request.trace_lines  # most mistakes show in the first round
    return examples


class _UnusableExampleError(Exception):
    """The function ran, but what it returned cannot be used."""


def _checked(made: Any) -> _Example:
    """Check what the function returned, and give each token and target its name."""
    if not (isinstance(made, tuple | list) and len(made) == 2):
        raise _UnusableExampleError("a task must return two things: an input, and its targets")
    given, wanted = (each.tolist() if hasattr(each, "tolist") else each for each in made)
    if not isinstance(given, Sequence) or not 1 <= len(given) <= limits.LENGTH:
        raise _UnusableExampleError(f"an input must be a list of 1 to {limits.LENGTH:,} tokens")
    is_word = isinstance(wanted, str) and not isinstance(given, str)
    is_label = is_word or not isinstance(wanted, Sequence)
    if not is_label and len(wanted) > limits.LENGTH:
        raise _UnusableExampleError(f"there may be at most {limits.LENGTH:,} targets")
    targets = [wanted] if is_label else wanted
    return tuple(map(_token_name, given)), tuple(
        None if x is None else _token_name(x) for x in targets
    )


def _token_name(token: Any) -> str:
    if type(token) is int:
        return str(token)
    token = token.item() if isinstance(token, np.generic) else token
    if isinstance(token, int) or (isinstance(token, float) and token.is_integer()):
        return str(int(token))
    if not (isinstance(token, str) and token):
        raise _UnusableExampleError(f"a token must be a whole number or a word, not {token!r:.40}")
    return "␣".join(token.split(" "))


def _sorted_names(names: Iterable[str | None], what: str) -> tuple[str, ...]:
    """The different names: numbers by their size, and then words."""
    given_names = {name for name in names if name is not None}
    if len(given_names) > limits.VOCABULARY:
        raise _UnusableExampleError(
            f"there are {len(given_names):,} different {what}; the limit is {limits.VOCABULARY:,}"
        )
    numbers = {name for name in given_names if name.removeprefix("-").isdecimal()}
    return *sorted(numbers, key=lambda name: (int(name), name)), *sorted(given_names - numbers)


def _findings_from(examples: list[_Example]) -> TaskFindings:
    """Number the examples, and work out whether their targets are labels or sequences."""
    answers = dict(reversed(examples))  # each input keeps its first targets
    notes = []
    if clashes := sum(answers[given] != wanted for given, wanted in examples):
        notes.append(f"{clashes:,} examples repeat an input with other targets. The first count.")
    form: Literal["per_position", "per_row", "sequence"] = "sequence"
    if all(len(given) == len(wanted) for given, wanted in examples):
        form = "per_position"
    elif all(len(wanted) == 1 for _, wanted in examples):
        form = "per_row"
    elif any(None in wanted for _, wanted in examples):
        raise _UnusableExampleError(
            "None marks a position without a target, so there must be one for each"
        )
    if form == "sequence":
        given, wanted = next(each for each in examples if len(each[0]) != len(each[1]))
        notes.insert(
            0,
            f"An input of {len(given)} tokens has {len(wanted)} targets, so the targets count as a "
            "sequence of their own. For one at each position, return as many as tokens.",
        )
    ending = (END,) if form == "sequence" else ()
    answers = {x: y + ending for x, y in answers.items() if ending or set(y) - {None}}
    if len(answers) < 2:
        raise _UnusableExampleError("it must make at least two different inputs that have a target")
    tokens = _sorted_names((name for given in answers for name in given), "tokens")
    classes = (
        _sorted_names({name for y in answers.values() for name in y} - {*ending}, "targets")
        + ending
    )
    return TaskFindings(
        form=form,
        tokens=tokens,
        classes=classes,
        rows=len(answers),
        inputs=_packed(list(answers), tokens),
        targets=_packed(list(answers.values()), classes),
        notes=tuple(notes),
    )


def _packed(rows: Sequence[Sequence[str | None]], names: tuple[str, ...]) -> bytes:
    """Rows of names as the bytes of a padded table of their numbers."""
    numbers: dict[str | None, int] = {None: -1, **{name: n for n, name in enumerate(names)}}
    table = np.full((len(rows), max(map(len, rows))), -1, dtype="<i2")
    for own, row in zip(table, rows, strict=True):
        own[: len(row)] = [numbers[name] for name in row]
    return table.tobytes()
