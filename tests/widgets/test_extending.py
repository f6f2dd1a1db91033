import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_guides_layer_and_task_need_no_edit_to_any_other_file(tmp_path):
    for name in ("explorer", "widgets", "presets", "tests"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    guide = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
    spec, module, task = re.findall("```python\n(.*?)```", guide, re.DOTALL)
    (tmp_path / "explorer/layers/average").mkdir()
    for name, text in [
        ("layers/average/__init__.py", ""),
        ("layers/average/spec.py", spec),
        ("layers/average/module.py", module),
        ("tasks/kinds/record.py", task),
    ]:
        (tmp_path / "explorer" / name).write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "tests/widgets/extended.py"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
