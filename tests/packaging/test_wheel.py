import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from explorer.files.presets import presets

ROOT = Path(__file__).parents[2]


def test_the_wheel_works_outside_the_checkout(tmp_path):
    def run(*command, **variables):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        environment |= variables
        ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert ran.returncode == 0, ran.stderr.decode()
        return ran.stdout.decode(errors="replace")

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", ROOT)
    venv.create(tmp_path / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": tmp_path / "env", "platbase": tmp_path / "env"})
    python, program = (Path(paths["scripts"], name) for name in ("python", "attention-explorer"))
    install = [sys.executable, "-m", "pip", "--python", paths["data"], "install", "--no-index"]
    run(*install, "--no-deps", *tmp_path.glob("*.whl"))
    # The libraries are borrowed from this environment, and the app is not.
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    (tmp_path / "numpy.py").write_text("raise SystemExit('imported from the current folder')")

    sources = [path for name in ("explorer", "widgets") for path in (ROOT / name).rglob("*.*")]
    wanted = (path.relative_to(ROOT) for path in sources if path.suffix != ".pyc")
    assert [path for path in wanted if not Path(paths["purelib"], path).exists()] == []
    assert str(tmp_path) in run(python, "-c", "import explorer; print(explorer.__file__)")
    assert set(presets()) <= set(run(program, "list").split())
    line = "sweep atlas --vary task.kind=sort --steps 1 --workers 1 --json"
    assert len(json.loads(run(program, *line.split()))["runs"]) == 8
    run(program, "export", "why-attention", "--to", "model.py")
    assert "class Attention(" in (tmp_path / "model.py").read_text(encoding="utf-8")

    assert {path.name for path in Path(paths["purelib"]).glob("*.py")} == set()
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "main.py").write_text("raise SystemExit('a student wrote this')")
    line = "train why-attention --steps 1 --seeds 1 --workers 1 --json"
    assert json.loads(run(program, *line.split(), PYTHONPATH="own"))


def test_every_requirement_has_a_tested_version_that_satisfies_it():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pinned = re.findall(r"(?m)^([\w.-]+)==(.+)$", (ROOT / "scripts" / "versions.txt").read_text())
    pins = {canonicalize_name(name): version for name, version in pinned}
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier
