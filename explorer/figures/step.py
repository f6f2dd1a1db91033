"""One step of training on one answer: what to ask for, and each stage of it in words."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.analysis.costs import is_large
from explorer.analysis.questions import NUDGE, TILE, StepResult, TakeStep
from explorer.drawing.patch_picture import token_name
from explorer.drawing.short_forms import percent
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.shown_example import ShownExample
from explorer.spec.model import Model
from explorer.spec.training import Training
from explorer.spec.weights import count, is_wholly_frozen

_PASSES = 18  # forwards, back, twelve nudges, and forwards again
_SAME_SLOPE = 0.03  # the share by which a nudge may differ from the gradient, and agree with it
_LEARNED = 0.01  # a loss whose error is too small to be seen
_ROUNDING = 1e-4  # a nudge that changes the loss by a smaller share is blurred by rounding


def why_no_step(frame: Frame, runs: ModelRuns) -> str:
    """Empty if a step can be taken on the example."""
    if is_wholly_frozen(runs.model) or frame.task.spec.own_model:
        return f"All of {runs.model.name} is frozen, so a step of training would change nothing."
    objective, will_train = runs.entrant.training.objective, runs.model.votes is not None
    if objective != "examples" and (runs.entrant.steps or will_train):
        return f"{runs.model.name} learns from {objective}, so it takes no step on an example."
    if not frame.shown.solved.scored.any():
        return "No answer to this example is scored, so it has no error. Choose another example."
    return ""


def scored_example(frame: Frame) -> ShownExample:
    """The example on show. Where the followed token has no right answer, the first that has."""
    shown = frame.shown
    if shown.target >= 0:
        return shown
    return replace(shown, token=int(shown.solved.at[0, shown.solved.scored[0].argmax()]))


def step_question(
    frame: Frame, runs: ModelRuns, tensor: str = "", weight: tuple[int, int] | None = None
) -> TakeStep:
    answer = scored_example(frame).answer_index
    return TakeStep(frame.example, answer, tensor, weight, frame.intervention(runs))


def step_passes(frame: Frame, runs: ModelRuns) -> int:
    """Its cost in forward passes. A large model's update is slow, however short the example."""
    return 1000 * _PASSES if is_large(runs.model, frame.task.shape) else _PASSES


def amount(value: float | np.floating, digits: int = 3) -> str:
    """With so many significant digits, and a true minus sign."""
    if not math.isfinite(value):
        return "too large to represent"
    return f"{value:z.{digits}g}".replace("e-0", "e-").replace("-", "−")


def probability_words(share: float) -> str:
    if not math.isfinite(share):
        return "–"
    if share < 0.001:
        return "under 0.1%"
    return "over 99.9%" if share > 0.999 else f"{share:.1%}" if share < 0.985 else percent(share)


def _told_apart(one: float, other: float) -> tuple[str, str]:
    """Both with as many digits as give their difference three."""
    size, difference = max(abs(one), abs(other)), abs(one - other)
    if not 0 < difference < math.inf:
        return amount(one), amount(other)
    digits = min(8, 3 + math.floor(math.log10(size)) - math.floor(math.log10(difference)))
    if not 1e-3 <= size < 100:
        return amount(one, digits), amount(other, digits)
    decimals = digits - 1 - math.floor(math.log10(size))
    first, second = (f"{x:z.{max(0, decimals)}f}".replace("-", "−") for x in (one, other))
    return first, second


@dataclass(frozen=True, eq=False)
class ShownStep:
    model: Model
    training: Training
    shown: ShownExample  # whose followed answer is scored
    result: StepResult

    @classmethod
    def of(cls, frame: Frame, runs: ModelRuns, result: StepResult) -> "ShownStep":
        return cls(runs.model, runs.entrant.training, scored_example(frame), result)

    @property
    def right_name(self) -> str:
        return self.shown.task.classes[self.shown.target]

    @cached_property
    def weight(self) -> float:
        return float(self.result.tensor.weights[self.result.tensor.cell])

    @cached_property
    def gradient(self) -> float:
        return float(self.result.tensor.gradient[self.result.tensor.cell])

    @cached_property
    def update(self) -> float:
        return float(self.result.tensor.update[self.result.tensor.cell])

    def weight_name(self, row: int, column: int) -> str:
        """As it would be indexed in Python. The row and column are of the whole matrix."""
        name = self.result.tensor.name
        shape = self.result.shapes[name] or (1,)
        indices = np.unravel_index(row * math.prod(shape[1:]) + column, shape)
        return f"{name}[{', '.join(map(str, indices))}]"

    def neighbour(self, down: int, across: int, *, jumps: bool) -> tuple[int, int]:
        """The weight next to the chosen one; or, with `jumps`, a whole tile away."""
        tensor = self.result.tensor
        rows, *others = self.result.shapes[tensor.name] or (1,)
        stride = TILE if jumps else 1
        row, column = tensor.chosen[0] + stride * down, tensor.chosen[1] + stride * across
        return min(max(0, row), rows - 1), min(max(0, column), math.prod(others) - 1)

    def words(self, stage: str) -> tuple[str, str]:
        """The stage's sentence, and the small print that says exactly what is shown."""
        tellers = {
            "error": self._error,
            "back": self._back,
            "gradient": self._gradient,
            "update": self._update,
            "after": self._after,
        }
        return tellers[stage]()

    def _token(self, position: int) -> str:
        if grid := self.shown.task.shape.grid:
            return token_name(grid, position)
        name = self.shown.names[position]
        is_repeated = self.shown.names.count(name) > 1
        return f"the “{name}” at position {position}" if is_repeated else f"“{name}”"

    def _error(self) -> tuple[str, str]:
        shown, result = self.shown, self.result
        if shown.task.sequence:
            subject = f"Token {shown.answer_index + 1} of the answer should be"
        elif shown.task.pooled:
            subject = "The right answer is"
        elif shown.task.shape.cells:
            subject = f"For cell {shown.answer_names[shown.answer_index]} the right answer is"
        else:
            subject = f"For {self._token(shown.answer_position)} the right answer is"
        given = probability_words(float(result.probabilities[0][shown.target]))
        sentence = (
            f"{subject} “{self.right_name}”. The model gives it {given}, so the loss, which is "
            f"−ln of that, is {amount(result.losses[0])}."
        )
        notes = ["The error is what the model gives, less what is wanted."]
        if result.losses[0] < _LEARNED:
            notes.append("It has learned this answer. Rewind training to see a large error.")
        if result.added_loss:
            added = amount(result.added_loss)
            notes.append(f"Your layer adds a loss of {added}, and the step goes by their sum.")
        if self.model.decoder:
            notes.append("As in training, the decoder is told the true earlier answers.")
        if result.temperature != 1:
            notes.append(f"As in training, the logits are divided by {amount(result.temperature)}.")
        return sentence, " ".join(notes)

    def _back(self) -> tuple[str, str]:
        arriving = self.result.arriving
        first, last = arriving["embedding"], arriving[self.model.streams[-1]]
        sentence = f"The read-out sends back a gradient of size {amount(np.linalg.norm(last), 2)}"
        if first.any():
            sentence += (
                f", and {amount(np.linalg.norm(first), 2)} reaches the embedding, where "
                f"{self._token(int(first.argmax()))} gets the most"
            )
            if unreached := int((first == 0).sum()):
                verb = "gets" if unreached == 1 else "get"
                sentence += f" and {unreached} of the {len(first)} tokens {verb} none"
        else:
            sentence += ", and none of it reaches the embedding"
        by_token = "for each token. Shades are on a log scale."
        if self.shown.task.shape.grid:
            by_token = "on the picture. In each picture, the largest has the full colour."
        notes = [
            "Under each part is the size of the gradient at its output: "
            f"in all, and then {by_token}"
        ]
        if not any(name.startswith("embedding.") for name in self.result.shapes):
            notes.append("Training itself stops once all that lies further back is frozen.")
        return f"{sentence}.", " ".join(notes)

    def _gradient(self) -> tuple[str, str]:
        gradient, slope = self.gradient, self.result.tensor.nudged_slope
        lower, higher = (self.result.tensor.nudged[nudge] for nudge in (-NUDGE, NUDGE))
        if gradient:
            effect = f"raising it {'raises' if gradient > 0 else 'lowers'} the loss"
        else:
            effect = "this answer gives no reason to change it"
        if abs(slope - gradient) <= _SAME_SLOPE * abs(gradient):
            verdict = "A nudge confirms it."
        elif abs(higher - lower) < _ROUNDING * min(1, lower):
            verdict = "That is too little for a nudge to measure, because of rounding."
        else:
            verdict = "A nudge measures another slope, since the loss bends sharply here."
        nudge = f"Moving it alone from {NUDGE} below its value to {NUDGE} above"
        if lower == higher:
            check = f"{nudge} leaves the loss at {amount(lower)}."
        else:
            losses = " to ".join(_told_apart(lower, higher))
            check = f"{nudge} takes the loss from {losses}: a slope of {amount(slope)}."
        return f"The marked weight's gradient is {amount(gradient)}: {effect}. {verdict}", check

    def _update(self) -> tuple[str, str]:
        training, result, rate = self.training, self.result, amount(self.result.rate)
        old, new = _told_apart(self.weight, self.weight + self.update)
        moves = f"goes from {old} to {new}" if self.update else f"stays at {old}"
        notes = ["This trial on one answer uses the run's learning rate, and leaves the run alone."]
        if training.optimiser == "sgd":
            rule = f"SGD subtracts {rate} times each weight's gradient"
            if training.momentum:
                notes.append("It starts from rest: in the run, momentum adds earlier steps.")
        else:
            rule = f"Adam moves each weight against its gradient by up to the learning rate, {rate}"
            notes.append(
                "It is a first step of Adam, in which all but the tiniest gradients move their "
                "weights equally far. In the run, Adam also averages over earlier steps."
            )
        if result.clipped_to < 1:
            notes.append(f"Clipping first scales the gradient by {amount(result.clipped_to, 2)}.")
        if training.weight_decay:
            notes.append("Weight decay also pulls each weight towards zero.")
        return f"{rule}, so the marked weight {moves}.", " ".join(notes)

    def _after(self) -> tuple[str, str]:
        result, target = self.result, self.shown.target
        before, after = (probability_words(float(each[target])) for each in result.probabilities)
        old, new = map(amount, result.losses)
        if old == new:
            old, new = _told_apart(*result.losses)
        if not math.isfinite(result.losses[1]):
            sentence = "After the step the numbers are too large to represent: it was far too long."
        else:
            has = f"still has {after}" if before == after else f"has {after} instead of {before}"
            if old == new:
                change = f"stays at {old}"
            else:
                verb = "falls" if result.losses[1] < result.losses[0] else "rises"
                change = f"{verb} from {old} to {new}"
            sentence = f"After the step, “{self.right_name}” {has}, and the loss {change}."
        notes = [
            f"The step moved {result.moved:,} of the {count(result.shapes):,} weights that train."
        ]
        if result.added_loss:
            notes.append("These losses are the answer's, without the one that your layer adds.")
        elif result.losses[1] > result.losses[0]:
            notes.append("A gradient holds only for small moves, and this step went further.")
        batch = "one example" if self.training.batch == 1 else f"{self.training.batch:,} examples"
        notes.append(f"A step of the run itself goes by the mean loss of all answers to {batch}.")
        return sentence, " ".join(notes)
