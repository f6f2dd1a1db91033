"""Running what Copy as Python gives, and holding its numbers against the window's answers."""

import ast
from functools import partial

import numpy as np
from PySide6.QtWidgets import QApplication

from explorer.analysis import questions as asked
from explorer.analysis.picture_questions import Filters
from explorer.spec.views import VIEWS

close = partial(np.testing.assert_allclose, rtol=1e-3, atol=1e-4)


def copied(app):
    QApplication.clipboard().clear()
    app.menu("Edit", "Copy as Python")
    return QApplication.clipboard().text()


def executed(code):
    """Its variables by their names and by their types', with its last value as "last"."""
    *statements, last = ast.parse(code).body
    names = {}
    exec(compile(ast.Module(statements, []), "copied", "exec"), names)
    names["last"] = eval(compile(ast.Expression(last.value), "copied", "eval"), names)
    if hasattr(names["last"], "_repr_svg_"):
        assert names["last"]._repr_svg_().startswith(("<svg", "<?xml"))
    return {type(value).__name__: value for value in names.values()} | names


def pages_of(app):
    task = app.session.task
    for name, view in VIEWS.items():
        is_absent = (task.spec.own_model and view.needs_training) or name == "sweep"
        if is_absent or (view.for_text and not task.writes):
            continue
        pages = [x for x in view.pages if x not in ("writing", "variants", "answer", "votes")]
        pages += ["writing"] * (name == "race" and task.writes)
        pages += ["answer"] * (name == "inside" and bool(task.spec.own_model and task.shape.grid))
        yield from ((name, page) for page in pages or [""])


def compare(app, names):
    """Returns how many of the window's answers the code has given too."""
    frame, runs = app.frame, app.frame.selected
    requests = app.window.main_area.probe_requests(frame)
    own = [x for x in (*requests.needed, *requests.later) if x == runs.probe(x.question)]
    return sum(_agrees(x.question, frame.answers(x), names, frame) for x in own)


def _agrees(question, answer, names, frame):
    match question:
        case asked.RunExample(influence=True) if "Influence" in names:
            close(names["Influence"], answer.influence)
        case asked.RunExample() if "attention" in names and answer.weights:
            for layer, weights in answer.weights.items():
                close(names["attention"][layer], weights)
        case asked.Inside() if "tensors" in names:
            output = names["tensors"][f"{question.layer}.output"]
            close(output[:, : answer["output"].shape[1]], answer["output"])
        case asked.FollowExample() if "NetworkDiagram" in names:
            close(names["NetworkDiagram"].probabilities, answer.probabilities)
        case asked.SplitLogit():
            close(list(names["contributions"].parts.values()), list(answer.parts.values()))
        case asked.PatchExample():
            for row, shares in zip(names["last"], answer.streams.values(), strict=True):
                close(row[: len(shares)], shares, atol=2e-3)
        case asked.Embeddings() if "VectorTable" in names:
            close(names["last"].similarity, answer.similarity)
        case asked.Positions():
            close(names["last"], next(iter(answer.values())))
        case Filters():
            close(names["last"], answer.pictures)
        case asked.MeasureHabits():
            close(names["last"].looks_for, answer.looks_for)
        case asked.TakeStep():
            close(names["step"].losses, answer.losses)
            assert (names["step"].tensor, names["step"].weight) == (
                answer.tensor.name,
                answer.tensor.chosen,
            )
        case asked.InputGradient() if "Gradients" in names:
            close(names["last"].by_distance, answer)
        case asked.FollowExample() if "Gradients" in names:
            close(names["last"].by_patch, answer.gradients["embedding"])
        case asked.Beyond():
            assert len(names["last"].worst) == len(answer.worst)
            close(
                [*names["last"].by_position.values()],
                [*answer.by_position.values()][: len(names["last"].by_position)],
            )
        case asked.Write():
            assert names.get("samples", names["last"]) == [sample.text for sample in answer]
        case asked.NextToken():
            close(names["NextTokenOdds"].logits, answer.logits)
        case _:
            return False
    return True
