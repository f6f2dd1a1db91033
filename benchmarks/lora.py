"""LoRA on DistilGPT-2: a step against peft, the window while it trains, and its recording."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.model_files import fetched
from benchmarks.model_window import frames_until
from benchmarks.window import SMOOTH, Row, opened, run_until
from explorer.files.recording import save_recording
from explorer.home import home
from explorer.hub.catalogue import DISTIL_GPT2
from explorer.session.writing import Writing

_NOUNS = (
    "cats dogs houses rivers apples coffee tables music windows gold clouds stones tigers bread "
    "tea paper trains water gardens books chairs money doctors snow"
)
_TASKS = {
    "prompts and answers": 'task = { kind = "table", file = "habit.csv" }',
    "running text": 'task = { kind = "text", corpus = "stories", by = "stream", length = 128 }',
}


def _experiment(task: str) -> Path:
    """With the training settings that a published model gets by default."""
    rows = (f'I like {noun}.,"Arr, who needs {noun}, matey?"\n' for noun in _NOUNS.split())
    (home() / "habit.csv").write_text("prompt,answer\n" + "".join(rows), "utf-8")
    model = f'[[models]]\nstart = {{ pretrained = "{fetched(DISTIL_GPT2)}" }}\nlora = 4\n'
    (file := home() / "lora.toml").write_text(f"{_TASKS[task]}\n{model}", "utf-8")
    return file


def _step(whose: str, file: Path, threads: int) -> list[float]:
    """Its seconds by the clock and on the processor, and the process's most bytes."""
    command = [sys.executable, "-m", "benchmarks.lora_steps", whose, str(file), str(threads)]
    found: list[float] = json.loads(subprocess.check_output(command).splitlines()[-1])
    return found


def lora_step() -> Iterator[Row]:
    for task, threads in (("prompts and answers", 1), ("running text", 1), ("running text", 2)):
        file = _experiment(task)
        rounds = [[_step(whose, file, threads) for whose in ("own", "peft")] for _ in range(3)]
        own, theirs = np.median(rounds, axis=0)
        clock, processor, memory = (x / y for x, y in zip(own, theirs, strict=True))
        what = f"DistilGPT-2, LoRA on {task}, {threads} thread{'s' if threads > 1 else ''}"
        said = f"{clock:.2f}× ({own[0]:.2f} s); {processor:.2f}× in processor time"
        yield f"{what}: a step, against peft", said, "1×"
        yield f"{what}: most memory, against peft", f"{memory:.2f}× ({own[2] / 1e6:.0f} MB)", "1×"


def lora_window() -> Iterator[Row]:
    with opened() as window:
        session, first = window.session, window.session.experiment
        window.files.open(_experiment("prompts and answers"))
        run_until(lambda: session.experiment.models != first.models)
        started, last = time.perf_counter(), session.playback.total
        session.race.play()

        def has_reached(step: int) -> bool:
            return session.playback.position >= step

        for view, step in (("race", last // 2), ("write", last)):
            window.main_area.show_page(view, "")
            session.examples.show_writing(Writing("I like lemons."))
            frames = frames_until(window, lambda: None, partial(has_reached, step))
            yield (
                f"DistilGPT-2, LoRA: frames in {view.capitalize()} while it trains",
                frames,
                SMOOTH,
            )
        seconds = time.perf_counter() - started
        yield f"DistilGPT-2, LoRA: {last} steps on 24 rows, in the window", f"{seconds:.0f} s", ""
        save_recording(file := home() / "lora.attx", session.experiment, session.histories)
        snapshots = len(session.histories[0].snapshots)
        said = f"{file.stat().st_size / 1e6:.0f} MB, with {snapshots} snapshots"
        yield "DistilGPT-2, LoRA: its recording", said, "The adapters alone"
