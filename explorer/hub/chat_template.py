"""What a chat template puts around a prompt and its answer.

A template is a stranger's program. So it is rendered once, around texts that stand in for the
user's, in a process of its own that is ended if it takes too much time or memory.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import psutil

from explorer.hub.folders import CHAT_TEMPLATE
from explorer.spec.problems import BadInputError

MOST_SECONDS = 3.0  # of processor time, so that a busy machine refuses no template
_MOST_MEMORY, _MOST_BYTES = 200 * 10**6, 200_000
_POLL_SECONDS = 0.01
_PROMPT, _ANSWER = "Prompt7c1e", "Answer7c1e"
_AWKWARD = ' Is <b> "it"?\n\n{é} & so  on. \n'  # which any change of the user's text would show in


@dataclass(frozen=True)
class ChatTemplate:
    """One turn is `before`, the prompt, `after`, `before_answer`, the answer and `after_answer`."""

    before: str
    after: str  # up to where the model begins to write
    before_answer: str
    after_answer: str
    trims: bool  # whether spaces around the prompt are dropped


def read_template(
    folder: Path, config: Mapping[str, Any], special: Mapping[str, str]
) -> ChatTemplate | None:
    """None if the model has none. Raises `BadInputError` with the cause if it cannot be used.

    `config` is its tokenizer_config.json, and `special` has tokens by keys such as "eos_token".
    """
    if not (source := _source(folder, config)):
        return None

    def context(*texts: str) -> dict[str, Any]:
        turns = zip(("user", "assistant"), texts, strict=False)
        messages = [{"role": role, "content": text} for role, text in turns]
        asked = {"messages": messages, "add_generation_prompt": len(texts) == 1}
        return {**special, "tools": None, "documents": None, **asked}

    contexts = [context(_PROMPT), context(_AWKWARD), context(_PROMPT, _ANSWER)]
    plain, awkward, answered = _render(source, contexts)
    before, _, after = plain.partition(_PROMPT)
    trims = awkward != before + _AWKWARD + after
    if trims and awkward != before + _AWKWARD.strip() + after:
        raise BadInputError("it does not give the prompt once and as it was typed")
    head, _, after_answer = answered.partition(_ANSWER)
    before_answer = head.removeprefix(plain) if head.startswith(plain) else ""
    return ChatTemplate(before, after, before_answer, after_answer, trims)


def _source(folder: Path, config: Mapping[str, Any]) -> str:
    """The file of its own wins. Older settings may list several templates by name."""
    source = config.get("chat_template") or ""
    if (folder / CHAT_TEMPLATE).is_file():
        with (folder / CHAT_TEMPLATE).open(encoding="utf-8", errors="replace") as file:
            source = file.read(_MOST_BYTES + 1)
    if isinstance(source, list):
        source = {str(x.get("name")): x.get("template") for x in source if isinstance(x, dict)}
    if isinstance(source, dict):
        source = source.get("default")
    if not isinstance(source, str):
        raise BadInputError('it is neither a text nor a list with one named "default"')
    if len(source) > _MOST_BYTES:
        raise BadInputError(f"it is longer than {_MOST_BYTES:,} characters")
    return source


def _render(source: str, contexts: list[dict[str, Any]]) -> list[str]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("template_sandbox.py"))]
    options: dict[str, Any] = {"stderr": subprocess.DEVNULL}
    if sys.platform == "win32":  # a virtual environment's python.exe only launches the real one
        command[0] = getattr(sys, "_base_executable", sys.executable)
        options["creationflags"] = subprocess.CREATE_NO_WINDOW
    options["env"] = os.environ | {"__PYVENV_LAUNCHER__": sys.executable}
    with TemporaryFile() as request, TemporaryFile() as reply:
        request.write(json.dumps([source, contexts]).encode())
        request.seek(0)
        with subprocess.Popen(command, stdin=request, stdout=reply, **options) as process:
            try:
                _wait_within_limits(process)
            finally:
                process.kill()
        if process.returncode:
            raise BadInputError("it crashed Python")
        reply.seek(0)
        texts: list[str] | str = json.load(reply)
    if isinstance(texts, str):
        raise BadInputError(texts.rstrip("."))
    return texts


def _wait_within_limits(process: "subprocess.Popen[bytes]") -> None:
    while process.poll() is None:
        with suppress(psutil.Error, subprocess.TimeoutExpired):
            watched = psutil.Process(process.pid)
            if sum(watched.cpu_times()[:2]) > MOST_SECONDS:
                raise BadInputError("it was still running after several seconds")
            if watched.memory_info().rss > _MOST_MEMORY:
                raise BadInputError("it takes too much memory")
            process.wait(_POLL_SECONDS)
