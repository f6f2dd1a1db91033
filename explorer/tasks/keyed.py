"""What the tasks about keys and their values share."""

import numpy as np

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.problems import Problem
from explorer.spec.task import Sized
from explorer.tasks.task import Ints, Random, distinct_numbers


class KeyValueSpec(Sized):
    """A task about keys and their values."""

    keys: int = setting(
        0,
        "Different letters to look up by. Automatic is 16, or as many as are needed.",
        0,
        limits.LENGTH,
        slider=(0, 52),
        off="auto",
        label="Letters",
        advanced=True,
    )

    @property
    def key_count(self) -> int:
        return self.keys or max(16, self.size)

    def problem(self) -> Problem | None:
        if self.key_count >= self.size:
            return super().problem()
        message = f"{self.keys} keys are too few. Use {self.size} or more, or 0 (automatic)."
        return Problem(("keys",), message)


def key_positions(keys: Ints, asked: Ints) -> Ints:
    """For each row, the position among `keys` of each key that is asked for."""
    places = np.zeros((len(keys), max(keys.max(), asked.max()) + 1), dtype=np.int64)
    np.put_along_axis(places, keys, np.arange(keys.shape[1]), axis=1)
    return np.take_along_axis(places, asked, axis=1)


def shuffled_rows(random: Random, rows: Ints) -> Ints:
    count, length = rows.shape[:2]
    return rows[np.arange(count)[:, None], distinct_numbers(random, count, length, length)]


def key_problem(keys: Ints, asked: Ints, names: tuple[str, ...]) -> str:
    """Why a typed input's keys are wrong, since one is repeated or missing; empty if none is."""
    values, counts = np.unique(keys, return_counts=True)
    if counts.max() > 1:
        return f'The key "{names[values[counts.argmax()]]}" has two values. Give each key once.'
    if len(missing := np.setdiff1d(asked, keys)):
        return f'"{names[missing[0]]}" is asked for but never given. Ask for a key that is there.'
    return ""
