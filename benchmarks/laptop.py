"""The app beside other busy programs, and on the largest inputs that it accepts."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.window import Paints, Row, opened, run_for, run_until
from explorer.files.presets import OPENING_LESSON
from explorer.processes.worker_process import usable_cores
from explorer.spec import edits, limits
from explorer.spec.views import VIEWS
from widgets.shell.window import Window
from widgets.views.code.view import CodeView
from widgets.views.sweep.view import SweepView

_ROUNDS = 3
_ONE = 'models = [{ position = "learned", layers = [{ kind = "attention", causal = true }] }]\n'
_EIGHT = "".join(
    f'[[models]]\nwidth = {width}\nlayers = [{{ kind = "attention" }}]\n'
    for width in range(4, 20, 2)
)
_LENGTHS = ", ".join(f'{{ name = "n = {n}", task = {{ length = {n} }} }}' for n in range(5, 13))
_RULE = 'kind = "rule", rule = "max(x[:i+1])"'
LARGE = {
    "a table of 50,000 rows": f'task = {{ kind = "table", file = "rows.csv" }}\n{_ONE}',
    "a rule of length 256": f"task = {{ {_RULE}, length = 256 }}\n{_ONE}",
    "a rule of length 64": f"task = {{ {_RULE}, length = 64 }}\n{_ONE}",
    "`induction` of length 1,024": f'task = {{ kind = "induction", length = 1024 }}\n{_ONE}',
    "2,304 runs": 'task = { kind = "reverse", length = 4 }\ntraining = { steps = 0, seeds = 32 }\n'
    f"variants = [{_LENGTHS}]\ntests = [{_LENGTHS}]\n{_EIGHT}",
}


@contextmanager
def busy_cores() -> Iterator[None]:
    hogs = [subprocess.Popen([sys.executable, "-c", "while 1: 0"]) for _ in range(usable_cores())]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def _train() -> float:
    started, main = time.perf_counter(), Path(__file__).parents[1] / "main.py"
    command = [sys.executable, str(main), "train", OPENING_LESSON, "--steps=200"]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def _race(window: Window) -> float:
    window.session.race.reset()
    window.session.race.set_pace("full")
    started = time.perf_counter()
    window.session.race.play()
    run_until(lambda: not window.session.playback.playing, 50)
    return time.perf_counter() - started


def _slowdown(name: str, work: Callable[[], float]) -> Row:
    rounds = []
    for _ in range(_ROUNDS):
        with busy_cores():
            beside = work()
        rounds.append((beside / (alone := work()), beside, alone))
    ratio, beside, alone = sorted(rounds)[_ROUNDS // 2]
    measured = f"{ratio:.1f}× ({beside:.1f} s against {alone:.1f})"
    return f"Slowdown of {name} beside a busy process on each core", measured, "at most 3×"


def crowded() -> Iterator[Row]:
    yield _slowdown("`train`", _train)
    with opened() as window:
        yield _slowdown("the race at full speed", partial(_race, window))
        paints = Paints(window)
        _race(window)
        yield "Frames at full speed, once they are gone", paints.summary(), "30 a second"


def longest_block(
    action: Callable[[], object], seconds: float = 1.5, busy: Callable[[], bool] = bool
) -> float:
    """The longest time without an event handled, from the action until so long after its work."""
    times = [time.perf_counter()]
    action()
    end = time.perf_counter() + seconds

    def note() -> bool:
        nonlocal end
        times.append(time.perf_counter())
        if busy():
            end = times[-1] + seconds
        return times[-1] > end

    run_until(note, 2)
    return float(np.diff(times).max())


def _worst(name: str, blocks: dict[str, float]) -> Row:
    doing = max(blocks, key=blocks.__getitem__)
    return f"Longest block: {name}", f"{1000 * blocks[doing]:.0f} ms ({doing})", "200 ms"


def _write_table(path: Path) -> None:
    letters = np.random.default_rng(0).choice([*"abcdefghij"], (limits.TABLE_ROWS, 48))
    words = ("".join(row) for row in letters)
    path.write_text("input,target\n" + "".join(f"{w},{w[::-1]}\n" for w in words), "utf-8")


def _lacks_code(window: Window) -> bool:
    return not any(view.code.toPlainText() for view in window.findChildren(CodeView))


def _use(window: Window, path: Path) -> dict[str, float]:
    """Open it, look at every page, edit it and undo that."""
    session = window.session
    opening = partial(window.files.open, path)
    blocks = {"opening": longest_block(opening, 3, lambda: session.background.busy)}
    session.race.pause()
    for view, info in VIEWS.items():
        for page in info.pages or [""]:
            show = partial(window.main_area.show_page, view, page)
            busy = partial(_lacks_code, window) if view == "code" else bool
            blocks[f"{info.title} {page}".strip()] = longest_block(show, 1, busy)
    window.player.show_view("race")
    faster = partial(edits.with_training, learning_rate=0.01)
    blocks["an edit"] = longest_block(partial(session.edit, faster), 3)
    blocks["undo"] = longest_block(session.undo)
    return blocks


def _sweep(window: Window, path: Path) -> dict[str, float]:
    path.write_text(
        f"task = {{ {_RULE} }}\ntraining = {{ steps = 5, seeds = 4 }}\n{_EIGHT}", "utf-8"
    )
    window.files.open(path)
    window.player.show_view("sweep")
    run_for(1)
    (view,) = window.findChildren(SweepView)
    for field, setting in zip(view.fields, ("task.length", "task.symbols"), strict=True):
        field.choose(setting)
        field.values.setText(", ".join(map(str, range(4, 68, 4))))
    planning = partial(window.session.background.wants, "sweep")
    return {
        "starting": longest_block(view.run.click, 2, planning),
        "running": longest_block(lambda: None, 20),
        "stopping": longest_block(view.run.click),
        "starting again": longest_block(view.run.click, 5, planning),
    }


def blocks() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        _write_table(Path(folder, "rows.csv"))
        path = Path(folder, "large.toml")
        for name, text in LARGE.items():
            path.write_text(text, "utf-8")
            with opened() as window:
                yield _worst(name, _use(window, path))
        with opened() as window:
            yield _worst("a 16 × 16 sweep of a rule, 8,192 runs", _sweep(window, path))


def _write_text(path: Path, size: int) -> None:
    """Made-up words with the frequencies of real ones, some with an accent, in long lines."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice([*"etaoinshrdlucmé"], 2 + n % 7)) for n in range(60_000)]
    drawn = (random.zipf(1.2, size // 4) % len(words)).reshape(-1, 50).tolist()
    text = "\n\n".join(" ".join(words[n] for n in line) + "." for line in drawn)
    path.write_bytes(text.encode()[:size].rpartition(b" ")[0])


def _import(window: Window, path: Path, tokens: str) -> dict[str, float]:
    session = window.session

    def reading() -> bool:
        return session.background.busy

    session.race.pause()
    found = {"opening": longest_block(partial(window.files.open, path), 1, reading)}
    found["choosing"] = longest_block(
        partial(session.importer.choose, {"tokens": tokens}), 1, reading
    )
    assert window.files.sheet
    found["starting"] = longest_block(window.files.sheet.start.click, 15)
    assert session.task.writes
    found["Write"] = longest_block(partial(window.player.show_view, "write"), 3)
    faster = partial(edits.with_training, learning_rate=0.02)
    found["an edit"] = longest_block(partial(session.edit, faster), 6)
    return found | {"undo": longest_block(session.undo, 3)}


_READ = """
import sys, time, tracemalloc
from pathlib import Path
from explorer.session.importer import DataFile, offer_for
offer_for(DataFile("first", "é é é. ".encode() * 99), {"tokens": "words"})
if sys.argv[3] == "bytes":
    tracemalloc.start()
started = time.perf_counter()
assert offer_for(DataFile.of(Path(sys.argv[1])), {"tokens": sys.argv[2]}).race
print(tracemalloc.get_traced_memory()[1] or time.perf_counter() - started)
"""


def _reading(path: Path, tokens: str, unit: str) -> float:
    command = [sys.executable, "-c", _READ, str(path), tokens, unit]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


def large_text() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        paths = {size: Path(folder, f"{size}.txt") for size in (10**6, 10**7)}
        for size, path in paths.items():
            _write_text(path, size)
        for tokens in ("characters", "words", "bpe"):
            with opened() as window:
                yield _worst(f"a text of 10 MB, as {tokens}", _import(window, path, tokens))
            small, large = (_reading(each, tokens, "bytes") / size for size, each in paths.items())
            measured = f"{small:.0f}× at 1 MB, {large:.0f}× at 10 MB"
            measured += f"; read in {_reading(path, tokens, 'seconds'):.1f} s"
            yield f"Peak memory of reading it as {tokens}, against its size", measured, "no growth"


def undo() -> Iterator[Row]:
    huge = {"width": 1024, "layers.1.hidden": 8192, "training.batch": 2048}
    oversized: dict[str, dict[str, int]] = {
        "one model": {f"models.Attention.{name}": value for name, value in huge.items()},
        "every model": {"task.pairs": 16, "training.batch": limits.BATCH},
    }
    for name, values in oversized.items():
        with opened() as window:
            session = window.session
            session.edit(partial(edits.apply, values=values))
            assert not session.document.problems
            run_for(10)
            started = time.perf_counter()
            session.undo()
            run_until(partial(_have_all_trained, window, _reached(window)))
            seconds = f"{time.perf_counter() - started:.1f} s"
            yield f"From undoing an oversized edit of {name} to training again", seconds, "2 s"


def _reached(window: Window) -> list[int]:
    return [max(history.measurements, default=-1) for history in window.session.histories]


def _have_all_trained(window: Window, before: list[int]) -> bool:
    """The race is told to go on past all that it has, since a replay needs no worker."""
    session = window.session
    if session.playback.position < max(before):
        session.race.show_as_it_was(max(before))
        session.race.play()
    return all(now > then for now, then in zip(_reached(window), before, strict=True))
