"""Make the zip that starts on any 64-bit Windows, with no Python, network or admin rights.

    python scripts/portable.py [FOLDER]     into dist/, if no folder is named

It runs on any system, in the environment of scripts/test, and needs micromamba. Python and
Microsoft's C++ runtime come from conda-forge, and all else is as in versions.txt.
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = "3.12"
NAME = "Attention Explorer"
LONGEST_PATH = 160  # within the zip, which leaves 100 of Windows' 260 for where it is unpacked

# Only for building against these libraries, or shadowing what Windows itself provides.
_UNNEEDED_FILES = (
    *("bin", "etc", "share"),
    *("conda-meta", "include", "libs", "Scripts", "Tools", "Library/include", "Library/lib"),
    *("Lib/test", "Lib/idlelib", "Lib/ensurepip", "Lib/site-packages/bin"),
    *("Lib/site-packages/torch/include", "Lib/site-packages/PySide6/qml"),
    *("**/*.pdb", "**/*.lib", "**/api-ms-win-*.dll", "Library/bin/icu*.dll"),
)
_CHECK_UNPACKED = r"""@echo off
if not exist "%~dp0python\python.exe" (
  echo Unpack the whole zip first: right-click it, and choose Extract All.
  pause
  exit /b 2
)
"""
_FILES = {
    f"{NAME}.cmd": _CHECK_UNPACKED + r'start "" "%~dp0python\pythonw.exe" -m widgets %*',
    "attention-explorer.cmd": _CHECK_UNPACKED
    + r'"%~dp0python\python.exe" "%~dp0python\main.py" %*',
    "Read me.txt": f"""Double-click "{NAME}". The first start from a USB stick can be slow.

Settings, drafts and prepared lessons stay in the folder "data" here, so they travel with it.
In a terminal, attention-explorer.cmd takes the commands, such as: attention-explorer doctor""",
    # With this file, Python heeds no other Python's variables, registry keys or packages.
    f"python/python{PYTHON.replace('.', '')}._pth": "Lib\nDLLs\n.\nimport site",
    "python/Lib/site-packages/sitecustomize.py": """import os
import sys

os.environ.setdefault("ATTENTION_EXPLORER_HOME", os.path.join(os.path.dirname(sys.prefix), "data"))
os.add_dll_directory(os.path.join(sys.prefix, "Library", "bin"))""",
}


def _run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, cwd=ROOT)


def _fetch_python(into: Path, *platform: str) -> None:
    source = "--override-channels", "--channel=conda-forge", *platform
    _run("micromamba", "create", "--yes", "--quiet", *source, "--prefix", into, f"python={PYTHON}")


def _assemble(folder: Path, scratch: Path) -> None:
    """Fill the folder with Python for Windows, the app, its libraries and its launchers."""
    python, host = folder / "python", scratch / "host"
    _fetch_python(host)  # the same version for this system, to compile for the other
    _fetch_python(scratch / "windows", "--platform=win-64")
    shutil.copytree(scratch / "windows", python)  # micromamba's files are links into its cache
    if (pip := python / "lib" / f"python{PYTHON}").exists():  # laid out as for this system
        shutil.rmtree(pip)
    compiler = host / ("python.exe" if sys.platform == "win32" else "bin/python")
    _run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", scratch)
    _run(
        *(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--link-mode=copy"),
        *("--python", compiler, "--python-platform=x86_64-pc-windows-msvc", "--only-binary=:all:"),
        *("--constraint=scripts/versions.txt", "--target", python / "Lib" / "site-packages"),
        *scratch.glob("*.whl"),
    )
    for path in [path for pattern in _UNNEEDED_FILES for path in python.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    for name, text in _FILES.items():
        (folder / name).write_text(text + "\n", encoding="utf-8", newline="\r\n")
    shutil.copy(ROOT / "main.py", python)
    shutil.copy(ROOT / "LICENSE", folder / "Licence.txt")
    # Unchecked, since a zip and a stick both alter times. A few of torch's files are templates.
    how = "-qq", "-f", "-j0", "--invalidation-mode=unchecked-hash", "-s", str(folder)
    subprocess.run([compiler, "-m", "compileall", *how, python / "Lib"], check=False)


def make_zip(destination: Path) -> Path:
    """Build the portable zip in the destination folder, and return its path."""
    if not shutil.which("micromamba"):
        sys.exit("This needs micromamba, to fetch the Windows build of Python.")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "zip", NAME)
        _assemble(folder, Path(temporary))
        names = {x: x.relative_to(folder).as_posix() for x in folder.rglob("*") if x.is_file()}
        if len(longest := max(names.values(), key=len)) > LONGEST_PATH:
            sys.exit(f"This path would be too long for Windows: {longest}")
        destination.mkdir(parents=True, exist_ok=True)
        made = destination / f"{NAME}.zip"
        with zipfile.ZipFile(made, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for path in sorted(names):
                archive.write(path, names[path])  # Windows makes the folder from the zip's name
    print(f"{made}: {made.stat().st_size / 1e6:.0f} MB, with paths of up to {len(longest)} letters")
    return made


if __name__ == "__main__":
    make_zip(Path(sys.argv[1]).absolute() if sys.argv[1:] else ROOT / "dist")
