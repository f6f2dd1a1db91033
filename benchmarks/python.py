"""How soon an instrument answers in Python, and what `import explorer` costs."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import explorer

Row = tuple[str, str, str]

_EXAMPLES = 15
_LAUNCHES = 30


def measure() -> Iterator[Row]:
    run = explorer.train("induction", seeds=1, progress=False).run("Two layers")
    instruments: dict[str, Callable[[str], explorer.Figure]] = {
        "attention": lambda text: run.attention(text).figure(),
        "tensors": lambda text: run.tensors(text).figure("layers.0.queries"),
        "lens": lambda text: run.lens(text).figure(),
        "contributions": lambda text: run.contributions(text).figure(),
        "influence": lambda text: run.influence(text).figure(),
        "patching": lambda text: run.patching(text).figure(),
    }
    texts = [run.example(index) for index in range(_EXAMPLES)]
    for name, instrument in instruments.items():
        answered = _milliseconds(getattr(run, name), texts)
        drawn = _milliseconds(partial(_as_svg, instrument), texts)
        yield f"`{name}` from Python; with its SVG", f"{answered}; {drawn}", "100 ms"
    silenced = _milliseconds(lambda text: run.silenced({"layers.0": [0]}).accuracy, texts)
    yield "The accuracy of a silenced run", silenced, "100 ms"
    yield _importing()


def _as_svg(instrument: Callable[[str], explorer.Figure], text: str) -> str:
    return instrument(text).svg()


def _milliseconds(call: Callable[[str], object], texts: list[str]) -> str:
    """Each time on another example, so that nothing is remembered. The first is not counted."""
    times = [1000 * _seconds(partial(call, text)) for text in texts][1:]
    return f"{statistics.median(times):.0f} ms (at most {max(times):.0f})"


def _seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def _importing() -> Row:
    def launch(code: str) -> float:
        return _seconds(partial(subprocess.run, [sys.executable, "-c", code], check=True))

    pairs = [(launch("import explorer"), launch("pass")) for _ in range(_LAUNCHES)]
    importing, bare = map(min, zip(*pairs, strict=True))  # noise only ever adds to so short a time
    return "`import explorer`, against a bare Python", f"{importing / bare:.2f}×", "1.1×"
