import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from functools import partial
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from explorer.files.presets import presets
from explorer.system import VERSION

ROOT = Path(__file__).parents[2]


OPEN = """
import sys, widgets.command_line, widgets.app
def finish_starting(window, finish_starting=widgets.app.finish_starting):
    finish_starting(window)
    print(widgets.__file__, window.isVisible(), window.windowIcon().isNull(), window.windowTitle())
    window.close_soon()
widgets.app.finish_starting = finish_starting
widgets.command_line.main(["open", "--workers=1"])
"""


def run_in(folder, *command, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    ran = subprocess.run(command, cwd=folder, env=environment | variables, capture_output=True)
    assert ran.returncode == 0, ran.stderr.decode()
    return ran.stdout.decode(errors="replace")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run_in(folder, sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", ".", ROOT)
    return str(*folder.glob("*.whl"))


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """Of a repository with the files as they are now, committed or not."""
    if not shutil.which("git"):
        pytest.skip("there is no git")
    folder = tmp_path_factory.mktemp("repository")
    git = "git", f"--git-dir={folder / '.git'}", f"--work-tree={ROOT}"
    run_in(folder, "git", "init")
    run_in(ROOT, *git, "add", ".")
    run_in(ROOT, *git, "-c", "user.name=Test", "-c", "user.email=", "commit", "-m", "All")
    return f"git+{folder.as_uri()}"


def install(folder, source, installer="pip"):
    """Into a new environment, whose paths are returned. It borrows this one's libraries."""
    venv.create(folder / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder / "env", "platbase": folder / "env"})
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = "--python", paths["data"]
    command = {
        "pip": ("pip", *python, "install", "--ignore-installed"),
        "uv": ("uv", "pip", "install", *python, "--no-cache"),
    }[installer]
    offline = "--no-index", "--no-deps", "--no-build-isolation"
    run_in(folder, sys.executable, "-m", *command, *offline, source)
    return paths


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_each_way_of_installing_opens_the_window(tmp_path, request, source, installer):
    paths = install(tmp_path, request.getfixturevalue(source), installer)
    assert VERSION in run_in(tmp_path, Path(paths["scripts"], "attention-explorer"), "--version")
    said = run_in(tmp_path, Path(paths["scripts"], "python"), "-c", OPEN)
    assert said.startswith(f"{Path(paths['purelib'], 'widgets', '__init__.py')} True False ")


def test_the_wheel_works_outside_the_checkout(tmp_path, wheel):
    paths, run = install(tmp_path, wheel), partial(run_in, tmp_path)
    python, program = (Path(paths["scripts"], name) for name in ("python", "attention-explorer"))
    (tmp_path / "numpy.py").write_text("raise SystemExit('imported from the current folder')")

    sources = [path for name in ("explorer", "widgets") for path in (ROOT / name).rglob("*.*")]
    wanted = (path.relative_to(ROOT) for path in sources if path.suffix != ".pyc")
    assert [path for path in wanted if not Path(paths["purelib"], path).exists()] == []
    assert str(tmp_path) in run(python, "-c", "import explorer; print(explorer.__file__)")
    assert set(presets()) <= set(run(program, "list").split())
    line = "sweep atlas --vary task.kind=sort --steps 1 --workers 1 --json"
    assert len(json.loads(run(program, *line.split()))["runs"]) == 12
    run(program, "export", "why-attention", "--to", "model.py")
    assert "class Attention(" in (tmp_path / "model.py").read_text(encoding="utf-8")

    assert {path.name for path in Path(paths["purelib"]).glob("*.py")} == set()
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "main.py").write_text("raise SystemExit('a student wrote this')")
    line = "train why-attention --steps 1 --seeds 1 --workers 1 --json"
    assert json.loads(run(program, *line.split(), PYTHONPATH="own"))


def test_every_requirement_has_a_tested_version_that_satisfies_it():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (ROOT / "scripts" / "versions.txt").read_text().splitlines()
    pins = [Requirement(line.partition("#")[0]) for line in lines if not line.startswith("#")]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            own = [
                p for p in pins if canonicalize_name(p.name) == canonicalize_name(requirement.name)
            ]
            for system in ("linux", "win32", "darwin"):
                (pin,) = (
                    p for p in own if not p.marker or p.marker.evaluate({"sys_platform": system})
                )
                assert all(bound.version in requirement.specifier for bound in pin.specifier)
