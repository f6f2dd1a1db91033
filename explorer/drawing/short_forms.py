"""Short forms of numbers and names."""

from explorer.analysis.measures import format_value


def percent(value: float | None) -> str:
    return "–" if value is None else format_value(value, share=True)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
