"""Cutting a name or a message to a number of characters. `drawing.text.elided` cuts to a width."""


def shortened(text: str, most: int) -> str:
    """At most so many characters, of which the last is an ellipsis if any were left out."""
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
