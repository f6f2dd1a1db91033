"""Short forms of numbers."""

from explorer.analysis.measures import format_value


def percent(value: float | None) -> str:
    return "–" if value is None else format_value(value, share=True)
