"""What the diagram says about a model's first weights."""

from explorer.spec.model import Model
from explorer.spec.written import written_tensors

_MOST_NAMED = 12  # weights


def start_in_words(model: Model) -> str:
    """Empty for a model whose first weights are all drawn at random."""
    if not model.start:
        return "Has weights written by hand" if model.weights else ""
    by_hand = ", with weights written by hand" if model.weights else ""
    return f"Starts from {model.start_name}{by_hand}"


def start_explained(model: Model) -> str:
    """The longer form, for a tooltip."""
    lines = []
    if model.start and model.start.constructed:
        parts = "layers" if model.start.random else "layers and first weights"
        lines.append(f"Its {parts} are worked out from the task's sizes.")
    elif model.start:
        lines.append(f"Its first weights come from {model.start_name}, and are not random.")
    if names := written_tensors(model.weights):
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        lines.append(f"Written by hand: {', '.join(names[:_MOST_NAMED])}{more}.")
    return "\n".join(lines)
