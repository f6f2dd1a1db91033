"""A text's tokens by their numbers, as `ids` and `held_out` give them."""

from typing import Any

import numpy as np

from explorer.api.arguments import plain
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.task import Ints


def are_numbers(example: object) -> bool:
    """Whether it is meant as tokens' numbers, which can stand for any way of cutting a text."""
    return isinstance(example, list | tuple | np.ndarray)


def token_numbers(given: Any, vocabulary: int, most: int = limits.LENGTH) -> Ints:
    """(length, 1), without any padding."""
    items = plain(given) if are_numbers(given) else None
    numbers = []
    for item in items if isinstance(items, list) else ():
        number = item[0] if isinstance(item, list) and len(item) == 1 else item
        if number != -1:
            numbers.append(number)
    are_known = all(type(number) is int and 0 <= number < vocabulary for number in numbers)
    if not (are_known and 0 < len(numbers) <= most):
        raise BadInputError(
            f"a text is one string, or a list of 1 to {most:,} tokens' numbers, each from "
            f"0 to {vocabulary - 1:,}."
        )
    return np.array(numbers, dtype=np.int64)[:, None]
