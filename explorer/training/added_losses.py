"""The losses that users' layers add to an objective's own, by `explorer.add_loss`."""

from torch import Tensor

from explorer.analysis.history import Measurement
from explorer.analysis.measures import ADDED_LOSS
from explorer.layers.context import Context


def with_added_losses(loss: Tensor, context: Context) -> Tensor:
    """What training minimises, after a forward pass in this context."""
    for added in (context.losses or {}).values():
        loss = loss + added
    return loss


def added_measures(context: Context) -> Measurement:
    return {ADDED_LOSS + name: added.item() for name, added in (context.losses or {}).items()}
