"""How reading a table grows with its rows, and how soon a file that unpacks too far is refused."""

import gzip
import io
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

Row = tuple[str, str, str]
Examples = list[tuple[list[str], str]]
_ROUNDS = 5
_READ = """
import sys, time
import explorer
explorer.load(sys.argv[1] + ".first.csv")
started, ending = time.perf_counter(), "read"
try:
    explorer.load(sys.argv[1])
except explorer.BadInputError as error:
    ending = error
print(time.perf_counter() - started, ending)
"""


def _examples(count: int) -> Examples:
    random = np.random.default_rng(0)
    words = ["".join(random.choice([*"acgt"], 4)) for _ in range(200)]
    drawn = random.integers(len(words), size=(count, 6)).tolist()
    return [([words[n] for n in row], "ab"[row[0] % 2]) for row in drawn]


def _csv(examples: Examples) -> str:
    return "text,label\n" + "".join(f"{' '.join(words)},{label}\n" for words, label in examples)


def _records(examples: Examples) -> list[dict[str, str]]:
    return [{"text": " ".join(words), "label": label} for words, label in examples]


def _conll(examples: Examples) -> str:
    return "\n".join("".join(f"{word}\t{word[0]}\n" for word in words) for words, _ in examples)


def _ods(rows: str, padding: int = 0) -> bytes:
    stream, kind = io.BytesIO(), "application/vnd.oasis.opendocument.spreadsheet"
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", kind, zipfile.ZIP_STORED)
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        with archive.open("content.xml", "w") as content:
            content.write(f'<table:table table:name="Data">{rows}</table:table>'.encode())
            for _ in range(padding // 10**6):
                content.write(b" " * 10**6)
    return stream.getvalue()


def _ods_row(*cells: str, repeats: int = 1) -> str:
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    start = f'<table:table-row table:number-rows-repeated="{repeats}">'
    return f"{start}{''.join(map(cell.format, cells))}</table:table-row>"


_FORMATS: dict[str, Callable[[Examples], str | bytes]] = {
    "csv": _csv,
    "csv.gz": lambda rows: gzip.compress(_csv(rows).encode()),
    "jsonl": lambda rows: "\n".join(map(json.dumps, _records(rows))),
    "json": lambda rows: json.dumps(_records(rows), indent=1),
    "ods": lambda rows: _ods("".join(_ods_row(" ".join(words), y) for words, y in rows)),
    "conll": _conll,
    "fasta": lambda rows: "".join(f">{label}\n{''.join(words)}\n" for words, label in rows),
}
_BOMBS: dict[str, Callable[[], bytes]] = {
    "2 GB.txt.gz": lambda: gzip.compress(b"a" * 10**7) * 200,
    "1 GB of XML.ods": lambda: _ods(_ods_row("a", "b"), 10**9),
    "a million repeats of a long row.ods": lambda: _ods(_ods_row("a" * 10**4, "b", repeats=10**6)),
}


def _read(path: Path, data: str | bytes) -> tuple[float, int, str]:
    """Seconds, the peak memory of all its processes, and how it ended."""
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    Path(f"{path}.first.csv").write_text(_csv(_examples(99)))  # to have everything imported
    reader, peak = psutil.Popen([sys.executable, "-c", _READ, str(path)], stdout=subprocess.PIPE), 0
    while reader.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(x.memory_info().rss for x in (reader, *reader.children())))
        time.sleep(0.005)
    seconds, ending = reader.communicate()[0].decode().split(maxsplit=1)
    return float(seconds), peak, ending


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write in _FORMATS.items():
            path, files = (
                Path(folder, f"rows.{suffix}"),
                [write(_examples(n)) for n in (5000, 50_000)],
            )
            rounds = [[_read(path, data) for data in files] for _ in range(_ROUNDS)]
            assert all(ending.strip() == "read" for own in rounds for _, _, ending in own), rounds
            small, large = np.median([[seconds for seconds, _, _ in own] for own in rounds], axis=0)
            measured = f"{large / small:.1f}× ({small:.2f} s and {large:.1f} s)"
            yield f"Reading 50,000 rows against 5,000, as .{suffix}", measured, "at most 12×"
        for name, make in _BOMBS.items():
            seconds, peak, ending = _read(Path(folder, name), make())
            assert "limit" in ending, ending
            yield f"Refusing {name}", f"{seconds:.2f} s, {peak / 1e6:.0f} MB", "2 s, 500 MB"
