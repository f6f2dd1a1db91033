"""Tables and progress bars. Users' text is never read as markup."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from explorer.engine.batch import Progress


def print_json(value: Any) -> None:
    """Print a value as indented JSON, in which NaN is an error."""
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]], title: str = "") -> None:
    """Print a table, with every cell as plain text."""
    console = Console(highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*map(_printable_text, row))
    if title:
        console.print(_printable_text(title), style="bold")
    console.print(table)


def print_lines(lines: Iterable[str], stream: TextIO | None = None) -> None:
    """Print each line, with a space in place of any control character."""
    for line in lines:
        print(_printable_text(line).plain, file=stream, flush=True)


def _printable_text(text: str) -> Text:
    return Text("".join(c if c.isprintable() else " " for c in text))


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Show a progress bar on stderr. It yields the function that moves the bar."""
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    bar = progress.Progress(*columns, console=Console(stderr=True), refresh_per_second=4)
    task = bar.add_task(_printable_text(label).plain[:40], total=None)

    def update(done: int, total: int) -> None:
        bar.update(task, completed=done if total else 1, total=total or 1)
        bar.start()  # not before, so that a refusal or a finished recording shows no bar

    try:
        yield update
    finally:
        if bar.live.is_started:
            with suppress(IndexError):  # from rich, if Ctrl+C came while the bar was starting
                bar.stop()
