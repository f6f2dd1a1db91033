"""Translating a date from one of many spellings into a single one."""

import re
from datetime import date
from typing import Literal

import numpy as np

from explorer.spec.fields import setting
from explorer.spec.task import TaskSpec
from explorer.tasks.cutting import END, SPACE
from explorer.tasks.task import (
    PAD,
    SOURCE,
    UNSCORED,
    Ints,
    Random,
    Task,
    numerals,
    tokens_with_other_values,
)

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
SPELLINGS = (
    "{day} {month} {year}",
    "{short} {day}, {year}",
    "{day}.{number}.{year}",
    "{month} {day}{th} {year}",
    "{day} {short} {year}",
    "{year}/{number:02}/{day:02}",
)
DATE_PATTERNS = (
    r"(?P<day>\d\d?)(?:st|nd|rd|th)?[ ./](?P<month>[a-z]{3,}|\d\d?),?[ ./](?P<year>\d{4})",
    r"(?P<month>[a-z]{3,}) (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    r"(?P<year>\d{4})/(?P<month>\d\d?)/(?P<day>\d\d?)",
)
LETTERS = "0123456789abcdefghijlmnoprstuvy ,./"  # all that the spellings use
MAX_LENGTH, ANSWER_COUNT = 19, 11  # september 30th 1999; and 1999-09-30 with its end
FIRST_DAY, LAST_DAY = date(1900, 1, 1).toordinal(), date(2099, 12, 31).toordinal()


def spell_date(day: date, spelling: str) -> str:
    """Write a date in one of the `SPELLINGS`."""
    month = MONTHS[day.month - 1]
    th = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    fields = {"day": day.day, "th": th, "number": day.month, "year": day.year}
    return spelling.format(month=month, short=month[:3], **fields)


def read_date(row: Ints) -> tuple[str, re.Match[str]] | None:
    """The date that the tokens spell, as year-month-day, with the match that locates its parts.

    None if they spell no date.
    """
    text = "".join(LETTERS[token] for token in row[:, 0])
    for found in filter(None, (re.fullmatch(form, text) for form in DATE_PATTERNS)):
        named = [n for n, month in enumerate(MONTHS, 1) if found["month"] in (month, month[:3])]
        try:
            month = named[0] if named else int(found["month"])
            return date(int(found["year"]), month, int(found["day"])).isoformat(), found
        except ValueError:
            return None
    return None


class DatesSpec(TaskSpec):
    """Write a date, however it is spelt, as year-month-day. Each model needs a decoder for it."""

    title = "Dates"
    rank = 15

    kind: Literal["dates"] = "dates"
    spellings: int = setting(
        len(SPELLINGS), "How many ways of writing a date occur.", 1, len(SPELLINGS), slider=(1, 6)
    )


class Dates(Task[DatesSpec]):
    """4 may 2006 has the answers 2006-05-04, and then an end. Only a decoder can give them."""

    sequence = has_short_rows = True
    fields = (tuple(LETTERS.replace(" ", SPACE)),)
    classes = (*numerals(10), "-", END)

    def answer_count(self, length: int) -> int:
        return ANSWER_COUNT

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        tokens = np.full((rows, MAX_LENGTH, 1), PAD)
        days = random.integers(FIRST_DAY, LAST_DAY + 1, size=rows).tolist()
        ways = random.integers(self.spec.spellings, size=rows)
        for row, day, way in zip(tokens, days, ways, strict=True):
            text = spell_date(date.fromordinal(day), SPELLINGS[way])
            row[: len(text), 0] = [LETTERS.index(letter) for letter in text]
        return tokens

    def solve(self, tokens: Ints) -> Ints:
        targets = np.full((len(tokens), ANSWER_COUNT), UNSCORED)
        for target, row in zip(targets, tokens, strict=True):
            if found := read_date(row):
                target[:] = [self.classes.index(name) for name in (*found[0], END)]
        return targets

    def needs(self, tokens: Ints) -> Ints:
        needs = np.zeros((ANSWER_COUNT, len(tokens)), dtype=np.int64)
        if found := read_date(tokens):
            where = found[1].span
            needs[range(4), range(*where("year"))] = SOURCE
            needs[5:7, slice(*where("month"))] = needs[8:10, slice(*where("day"))] = SOURCE
        return needs

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        """A digit may be replaced by another digit, and a letter by another letter."""
        token = tokens[position, 0]
        alike = range(10) if token < 10 else range(10, LETTERS.index(" "))
        return tokens_with_other_values(tokens[position], 0, alike if token in alike else ())

    def text(self, tokens: Ints) -> str:
        return "".join(LETTERS[token] for token in tokens[:, 0])

    def split_typed_text(self, text: str) -> list[str]:
        return list(SPACE.join(text.lower().replace(" of ", " ").split()))

    def input_problem(self, tokens: Ints) -> str:
        return "" if read_date(tokens) else "Type a date, such as 4 May 2006 or 4.5.2006."
