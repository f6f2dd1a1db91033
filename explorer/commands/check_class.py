"""A class as `check` sees it: its problems, and the lessons that can be trained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.analysis.plan import checked, with_models_at_hand
from explorer.commands.terminal import print_lines, print_table
from explorer.lessons.class_slides import (
    LessonScreen,
    LessonTitle,
    minutes_of,
    minutes_text,
    title_of,
)
from explorer.lessons.classes import OpenClass, open_class
from explorer.lessons.glossary import plain
from explorer.lessons.library import LibraryEntry
from explorer.lessons.results import CheckResult
from explorer.lessons.validate import lesson_problems
from explorer.screens.class_screens import class_problems
from explorer.spec.problems import BadInputError
from explorer.spec.shortening import shortened


@dataclass
class CheckedClass:
    name: str  # as it was typed
    opened: OpenClass
    problems: list[str]
    to_train: list[LibraryEntry] = field(default_factory=list)
    results: list[CheckResult] = field(default_factory=list)  # of those

    @classmethod
    def of(cls, name: str, path: Path) -> "CheckedClass":
        """A challenge is not trained, since its claims are false until a student has solved it."""
        opened = open_class(path)
        found = cls(name, opened, class_problems(opened))
        if not opened.pieces:
            found.problems.append("It has no slides. Add some to its items.")
        for entry in opened.lessons:
            try:
                if not entry.experiment:
                    raise BadInputError(entry.error)
                with_models_at_hand(checked(entry.experiment))
            except BadInputError as error:
                lines = str(error).splitlines()
                found.problems += [f"The lesson {entry.name} cannot run: {x}" for x in lines]
            else:
                faults = lesson_problems(entry.experiment)
                found.problems += [f"The lesson {entry.name}: {x.describe()}" for x in faults]
                if not entry.lesson.challenge:
                    found.to_train.append(entry)
        return found

    @property
    def passed(self) -> bool:
        return not self.problems and all(row.passed for row in self.results)

    def print_slides(self) -> None:
        """With its problems, which need not wait for the training."""
        rows = (
            (str(number), shortened(x["title"], 100), x["lesson"] or "", f"{x['minutes']:g}")
            for number, x in enumerate(self._slides(), 1)
        )
        title = f"{self.name}: {self.opened.title}"
        print_table(("Slide", "Title", "Lesson", "Minutes"), rows, title)
        print_lines([*self.problems, ""] if self.problems else [])

    def summary_lines(self) -> Iterator[str]:
        slides, problems = len(self.opened.slides), len(self.problems)
        size = f"{_counted(slides, 'slide')}, about {minutes_text(self.opened.minutes)}"
        state = f"{_counted(problems, 'problem')}:" if problems else "Nothing is missing."
        yield f"{self.name}: {size} of teaching. {state}"
        yield from (f"    {problem}" for problem in self.problems)

    def as_data(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "title": self.opened.title,
            "file": str(self.opened.path),
            "passed": self.passed,
            "minutes": self.opened.minutes,
            "problems": self.problems,
            "lessons": [row.name for row in self.results],
            "slides": self._slides(),
        }

    def _slides(self) -> Sequence[dict[str, Any]]:
        return [
            {
                "title": plain(title_of(slide)),
                "lesson": slide.entry.name
                if isinstance(slide, LessonScreen | LessonTitle)
                else None,
                "minutes": minutes_of([slide]),
            }
            for slide in self.opened.slides
        ]


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
