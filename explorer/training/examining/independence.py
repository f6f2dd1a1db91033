"""What an answer must not depend on: its batch, earlier calls, chance, padding, later tokens."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from explorer.layers.own.calling import source_line_of
from explorer.plugins.running import PluginError, running_plugin
from explorer.training.examining import advice
from explorer.training.examining.faults import differs
from explorer.training.examining.following import Step, Trace
from explorer.training.examining.trial import Trial

_OTHER_SEEDS = range(1, 17)  # enough to meet a layer that is skipped once in five calls
_ODD_LENGTH = 7  # which few other axes have
_ROUNDING_AT_OTHER_SIZES = 1e-3  # where torch may choose other kernels


def _error(trial: Trial, step: Step | None, message: str) -> PluginError:
    line = step.line if step else source_line_of(trial.module.forward, last=True)
    return PluginError.at(trial.definition, line, message)


def _trace(trial: Trial, call: Callable[[], Tensor]) -> Trace:
    return Trace(trial.definition.file, call)


def _are_far_apart(a: Tensor, b: Tensor) -> bool:
    return bool((a - b).abs().max() > _ROUNDING_AT_OTHER_SIZES * a.abs().max() + 1e-7)


@torch.no_grad()
def state_caution(trial: Trial, x: Tensor) -> str:
    """Empty unless two calls with the same input and random numbers give different outputs."""
    if not differs(trial(x), trial(x)).any():
        return ""
    first, second = (_trace(trial, partial(trial, x)) for _ in range(2))
    return str(_error(trial, first.origin(second.differs_from), advice.KEEPS_STATE))


@torch.no_grad()
def _seed_that_matters(trial: Trial, x: Tensor) -> int | None:
    usual = trial(x)
    return next((n for n in _OTHER_SEEDS if differs(usual, trial(x, seed=n)).any()), None)


@torch.no_grad()
def randomness_caution(trial: Trial, x: Tensor) -> str:
    """For a layer in evaluation. Empty unless other random numbers give another output."""
    if not (seed := _seed_that_matters(trial, x)):
        return ""
    traces = (_trace(trial, partial(trial, x, seed=each)) for each in (0, seed))
    shorter, longer = sorted(traces, key=lambda trace: len(trace.steps))
    step = longer.origin(shorter.differs_from)
    return str(_error(trial, step, advice.on_randomness(step)))


@torch.no_grad()
def check_examples_stay_apart(trial: Trial, x: Tensor) -> None:
    """Raise `PluginError` if one example's output depends on the others in its batch."""
    for row in (0, len(x) - 1):
        changed = 3 * trial.input(len(x), x.shape[1], seed=3) + 1
        changed[row] = x[row]
        if not differs(trial(x)[row], trial(changed)[row]).any():
            continue
        # Other examples may only shift the random numbers, as by the tokens that an expert gets.
        if _seed_that_matters(trial, x) and not _gradient_reaches_other_rows(trial, x, row):
            continue
        step = _mixing_step(trial, x, changed)
        raise _error(trial, step, advice.on_mixing(step))


@torch.enable_grad()
def _gradient_reaches_other_rows(trial: Trial, x: Tensor, row: int) -> bool:
    x = x.clone().requires_grad_()
    y = trial(x)[row]
    if not y.requires_grad:
        return False
    with running_plugin(trial.definition):
        weights = trial.input(1, len(y), seed=6)[0]
        (gradient,) = torch.autograd.grad(y, x, weights, materialize_grads=True)
    return bool(gradient[torch.arange(len(x)) != row].any())


def _mixing_step(trial: Trial, x: Tensor, changed: Tensor) -> Step | None:
    """The two batches share one example, so that share of each result should be the same."""
    first, second = (_trace(trial, partial(trial, each)) for each in (x, changed))

    def is_mixed(step: Step) -> bool:
        if not ((twin := second.twin_of(step)) and step.result.is_floating_point()):
            return False
        same = torch.isclose(step.result, twin.result, atol=1e-6, equal_nan=True)
        return bool(same.float().mean() < 0.999 / len(x))

    return next(filter(is_mixed, first.steps), first.last)


@torch.no_grad()
def check_batch_does_not_matter(trial: Trial, x: Tensor) -> None:
    """Raise `PluginError` if an example gets another output in a batch than by itself."""
    alone, last = trial(x[-1:])[0], trial(x)[-1]
    if _are_far_apart(alone, last):
        whole = _trace(trial, partial(trial, x))
        step = _trace(trial, partial(trial, x[-1:])).origin(whole.lacks)
        by_place = _are_far_apart(trial(x.flip(0))[0], last)
        raise _error(trial, step, advice.PLACE_IN_BATCH if by_place else advice.SIZE_OF_BATCH)


@torch.no_grad()
def padding_caution(trial: Trial, x: Tensor) -> str:
    """Empty unless padding changes the output at the real tokens, or a loss that it adds."""
    length = x.shape[1]
    shorter = (x[:1, :real] for real in (length // 2 + 1, length // 2) if 0 < real < length)
    if (short := next(filter(trial.runs_on, shorter), None)) is None:
        return ""  # it takes one length only, so it never sees an input without its padding
    real, padding = short.shape[1], length - short.shape[1]
    padded = functional.pad(short, (0, 0, 0, padding))

    def result(given: Tensor, loss: str | None) -> Tensor:
        y = trial(given, padding=given.shape[1] - real)
        if loss is None:
            return y
        added = (each.tensor for each in trial.losses if each.name == loss)
        return next(added, torch.zeros(()))

    for loss in [None, *dict.fromkeys(each.name for each in trial.losses)]:
        without, with_padding = result(short, loss), result(padded, loss)
        if _are_far_apart(without, with_padding if loss else with_padding[:, :real]):
            whole = _trace(trial, partial(result, padded, loss))
            step = _trace(trial, partial(result, short, loss)).origin(whole.lacks)
            return str(_error(trial, step, advice.on_padding(step, loss, masked=trial.masked)))
    return ""


@torch.no_grad()
def look_ahead_caution(trial: Trial, x: Tensor, *, has_switch: bool) -> str:
    """For a layer that reads later positions of x. `has_switch`: its setting `causal` is off."""
    step = None
    for given in filter(trial.runs_on, (x[:, :_ODD_LENGTH], x)):
        if step := _look_ahead_step(trial, given):
            break
    return str(_error(trial, step, advice.on_looking_ahead(step, has_switch=has_switch)))


def _look_ahead_step(trial: Trial, x: Tensor) -> Step | None:
    """The operation at which a change of the last positions first reaches earlier ones."""
    length, usual = x.shape[1], trial(x)
    for kept in reversed(range(1, length)):
        changed = torch.cat([x[:, :kept], 3 * trial.input(len(x), length - kept, seed=4)], dim=1)
        if differs(usual, trial(changed))[:, :kept].any():
            first, second = (_trace(trial, partial(trial, each)) for each in (x, changed))
            return first.origin(partial(second.differs_at_start, length=length, kept=kept))
    return None
