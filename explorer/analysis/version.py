"""What, beside a run's spec, decides its numbers. Whatever is cached on disk is keyed by it."""

import hashlib
from functools import cache
from pathlib import Path

# The source that a run's outcome depends on.
_DETERMINING = (
    *("spec/*.py", "layers/**/*.py", "tasks/**/*.py", "nets/*.py", "training/*.py"),
    *("plugins/*.py", "training/examining/*.py", "training/objectives/*.py"),
    *(f"analysis/{name}.py" for name in ("cadence", "history", "outcome", "plan", "trust")),
    *(f"analysis/{name}.py" for name in ("old_task", "preferences", "reinforcing", "starts")),
    *("engine/work.py", "sweeps/job.py"),
)


@cache
def code_version() -> str:
    """A hash of the source itself, so that an edited layer is never served an old result."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for pattern in _DETERMINING:
        for path in sorted(package.glob(pattern)):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


@cache
def numbers_version() -> str:
    """A short hash of that source, and of the versions of torch, NumPy and tokenizers."""
    from importlib.metadata import version  # slow to load, and a launch seldom needs it

    parts = code_version(), version("torch"), version("numpy"), version("tokenizers")
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
