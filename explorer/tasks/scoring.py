"""How many held-out rows a score rests on."""

import math

from pydantic import Field

from explorer.spec.prepared import Prepared

HELD_OUT_ROWS = 256
TEST_ROWS = 128
_LEAST_ANSWERS = 256
_SHORT_INPUT_TOKENS = (
    32  # tokens. Longer inputs come in fewer rows, so that measuring stays as quick.
)
_FEWEST_ROWS = 32
_SEVERAL_ANSWERS = 4  # with this many in each example, half of the rows measure as well


class RecordedSampleSize(Prepared):
    """How many rows a recording's scores rest on, for a task that makes its own examples."""

    rows: int = Field(ge=1, le=HELD_OUT_ROWS)


def rows_at_length(rows: int, length: int) -> int:
    """How many inputs of this length have about as many tokens as `rows` short inputs."""
    return max(min(rows, _FEWEST_ROWS), min(rows, _SHORT_INPUT_TOKENS * rows // length))


def rows_within_time_budget(rows: int, length: int, answers: int) -> int:
    """How many examples of this size take no longer to measure than `rows` short ones."""
    most = HELD_OUT_ROWS // 2 if answers >= _SEVERAL_ANSWERS else HELD_OUT_ROWS
    return min(most, rows_at_length(rows, length))


def rows_for_enough_answers(answers_per_row: float) -> int:
    """How many examples hold enough answers for a reliable score."""
    return math.ceil(_LEAST_ANSWERS / answers_per_row)
