"""The arguments and options that several commands share."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Device(StrEnum):
    cpu = "cpu"
    cuda = "cuda"
    mps = "mps"


Source = Annotated[
    str,
    Argument(
        metavar="LESSON|FILE", help="A lesson, a .toml, an .attx, or data: a file or a folder."
    ),
]
Seed = Annotated[int | None, Option(help="The first seed.")]
Seeds = Annotated[int | None, Option(help="How many seeds.")]
Steps = Annotated[int | None, Option(help="How many steps.")]
Workers = Annotated[
    int | None, Option(min=1, max=256, help="Worker processes; one for each core if absent.")
]
Where = Annotated[Device | None, Option(case_sensitive=False, help="Where to compute.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Force = Annotated[
    bool,
    Option("--force", help="Replace the file even if that loses what it holds."),
]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE.py", help="Your own layers or tasks; repeatable."),
]


def load_plugins(plugins: list[Path] | None) -> None:
    from explorer.files.plugins import PLUGINS

    PLUGINS.begin(plugins or [])
    for complaint in PLUGINS.complaints:
        print(complaint, file=sys.stderr)
