import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]
PARTS = {"session", "playback", "document", "selection", "frames", "player"}


def assignments_to_a_session(source):
    return [
        ast.unparse(node)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Attribute | ast.Subscript)
        and not isinstance(node.ctx, ast.Load)
        and PARTS & set(ast.unparse(node.value).replace("_", "").split("."))
    ]


def test_no_widget_assigns_to_a_part_of_the_session():
    sample = "self.session = s; self.session.playback.pace = 1; playback.aim += 1"
    assert assignments_to_a_session(sample) == ["self.session.playback.pace", "playback.aim"]
    found = {
        path.name: assignments
        for path in (ROOT / "widgets").rglob("*.py")
        if (assignments := assignments_to_a_session(path.read_text(encoding="utf-8")))
    }
    assert found == {}
