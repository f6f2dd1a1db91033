"""What is measured at each stop."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    title: str
    explanation: str
    share: bool = False  # from 0 to 1, and shown as a percentage


MEASURES = {
    "accuracy": Measure(
        "Held-out accuracy",
        "The share of held-out answers that are right. A decoder runs free.",
        share=True,
    ),
    "loss": Measure("Held-out loss", "Cross-entropy of the held-out answers."),
    "character_loss": Measure(
        "Loss per character",
        "On a text: the held-out loss, with unknown words spelt out, shared among the characters.",
    ),
    "whole": Measure(
        "Whole answers right", "The share of held-out examples without a mistake.", share=True
    ),
    "forced": Measure(
        "Teacher-forced accuracy",
        "A decoder's held-out accuracy when it is given the true earlier answers.",
        share=True,
    ),
    "generated": Measure(
        "Accuracy when generating",
        "On next-token tasks: accuracy when the model sees only a prompt and its own output.",
        share=True,
    ),
    "final": Measure(
        "Final answer",
        "On a task with working: how often the last answer is right, after the model's own.",
        share=True,
    ),
    "old_loss": Measure(
        "Old task: loss",
        "Of a model with a start: the held-out loss on what that start was trained on.",
    ),
    "old_accuracy": Measure(
        "Old task: accuracy", "The held-out accuracy on that same task.", share=True
    ),
    "reward": Measure("Reward", "The mean reward of fresh samples, written for held-out prompts."),
    "preferred": Measure(
        "Preferred",
        "The share of votes or held-out pairs whose chosen answer gained more. A tie is half.",
        share=True,
    ),
    "drift": Measure(
        "Drift", "How far its writing is from that of step 0: the KL divergence, in nats a sample."
    ),
    "variety": Measure(
        "Variety", "The share of its samples that differ from each other.", share=True
    ),
    "train_loss": Measure("Training loss", "The mean over the batches since the last stop."),
    "train_accuracy": Measure(
        "Training accuracy", "The mean over the batches since the last stop.", share=True
    ),
    "gradient": Measure("Gradient norm", "Before clipping; the mean since the last stop."),
    "moved": Measure(
        "Distance from the start",
        "Of a model with a start: the norm of its weights' change, as a share of their first norm.",
        share=True,
    ),
    "entropy": Measure(
        "Attention entropy",
        "Of the weights, as a share of the most possible: 100% is even, 0% is one key.",
        share=True,
    ),
    "spread": Measure(
        "Spread of the scores", "The standard deviation of each query's scores at the softmax."
    ),
    "seconds": Measure("Seconds", "Time spent in training steps, without measuring."),
}

# Further measures are named after a part of the model, a test set, or a loss that a layer adds.
PART_GRADIENT, PART_MOVED, TEST, TEST_NEW = "gradient:", "moved:", "test:", "new:"
ADDED_LOSS = "added:"


def measure(name: str) -> Measure:
    if name.startswith(TEST):
        return Measure(f"Accuracy: {name[len(TEST) :]}", "Accuracy on a test set.", share=True)
    if name.startswith(TEST_NEW):
        explanation = "Accuracy on a test set, at the positions past the trained length only."
        return Measure(f"New positions: {name[len(TEST_NEW) :]}", explanation, share=True)
    if name.startswith(ADDED_LOSS):
        explanation = "A loss that a layer of your own adds: the mean since the last stop."
        return Measure(f"Added loss: {name[len(ADDED_LOSS) :]}", explanation)
    return MEASURES[name.partition(":")[0]]


def rounded_percent(share: float) -> float:
    """To a tenth. It never turns nearly all into all, nor nearly solved (99%) into solved."""
    percent = round(100 * share, 1)
    return min(percent, 98.9 if share < 0.99 - 1e-12 else 99.9) if share < 1 else percent


def format_value(value: float, *, share: bool) -> str:
    if share:
        return f"{rounded_percent(value):g}%" if 0.985 <= value < 1 else f"{value:.0%}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"
