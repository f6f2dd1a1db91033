"""The memory that a run needs, and the setting that would make it fit."""

from explorer.spec import size
from explorer.spec.model import Model
from explorer.spec.shape import Shape
from explorer.spec.weights import trainable_count

USUAL_RANK = 4


def bytes_needed(model: Model, shape: Shape, batch: int) -> int:
    """At the peak of a step. A model with nothing to train is measured a row at a time."""
    trainable = trainable_count(model, shape)
    return size.training_bytes(size.total(model, shape), batch if trainable else 1, trainable)


def largest_batch(model: Model, shape: Shape, room: int) -> int:
    """That fits into so many bytes; 0 if none does."""
    one, two = (bytes_needed(model, shape, batch) for batch in (1, 2))
    return 1 + (room - one) // max(1, two - one) if one <= room else 0


def how_to_fit(model: Model, shape: Shape, room: int) -> str:
    """Advice for a run that needs more than so many bytes."""
    if batch := largest_batch(model, shape, room):
        return f"Set batch = {batch:,} or less, or use shorter inputs."
    if model.start and not model.lora:
        adapted = model.model_copy(update={"lora": USUAL_RANK})
        if batch := largest_batch(adapted, shape, room):
            return f"Set lora = {USUAL_RANK}, and batch = {batch:,} or less."
    smaller = "a smaller model" if model.start else "a smaller width"
    return f"Not even a batch of 1 would fit. Use {smaller}, or shorter inputs."
