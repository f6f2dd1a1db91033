"""Figures of one step of training on one example, which is tried out and taken back."""

from explorer.analysis.questions import StepResult, TakeStep, example_of
from explorer.lessons.probed import Ask
from explorer.lessons.readings import UnmeasurableError
from explorer.spec.lesson import Figure
from explorer.spec.run import RunSpec
from explorer.spec.weights import count, is_wholly_frozen
from explorer.tasks.registry import task_of


def _step(figure: Figure, spec: RunSpec, ask: Ask) -> StepResult:
    task = task_of(spec.task)
    tokens = task.parse(figure.example)
    solved = task.one(tokens)
    answer = task.default_answer_index(solved)
    if is_wholly_frozen(spec.model):
        raise UnmeasurableError(f"All of {spec.model.name} is frozen, so it takes no step.")
    if spec.training.objective != "examples":
        raise UnmeasurableError(f"{spec.model.name} does not learn from examples.")
    if not solved.scored[0, answer]:
        raise UnmeasurableError("The example's answer is not scored, so it has no error.")
    result: StepResult = ask(TakeStep(example_of(tokens), answer))
    return result


def loss_drop(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """By how much the step lowers the loss of the answer that it was taken on."""
    before, after = _step(figure, spec, ask).losses
    return before - after


def moved_share(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The share of the weights that train which the step changes."""
    result = _step(figure, spec, ask)
    return result.moved / count(result.shapes)


def nudge_difference(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """How far the slope that a nudge measures is from the gradient, as a share of the gradient."""
    tensor = _step(figure, spec, ask).tensor
    if not (gradient := float(tensor.gradient[tensor.cell])):
        raise UnmeasurableError("No weight has a gradient on this example.")
    return abs(tensor.nudged_slope / gradient - 1)
