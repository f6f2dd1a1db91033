"""A small lesson, and ways to edit one."""

import io
import zipfile

from explorer.files.experiments import parse_experiment, to_toml
from explorer.lessons.homework import student_copy
from explorer.spec import edits
from explorer.spec.lesson import Claim, Figure

SOLVING = {"models.Near.layers.0.kernel": 2}
LESSON = """
title = "Who can look one back?"
task = { kind = "shift", length = 6, distance = 1, symbols = 4 }
training = { steps = 40, seeds = 2, learning_rate = 2e-2 }
tests = [{ name = "Longer", task = { length = 9 } }]
variants = [{ name = "Further", task = { distance = 3 } }]

[[models]]
name = "Near"
width = 8
layers = [{ kind = "conv", kernel = 2, causal = true }]

[[models]]
name = "Alone"
width = 8
layers = [{ kind = "mlp", hidden = 8 }]

[lesson]
notes = "The secret is the kernel."
scenes = [{ title = "Race", text = "Near gets {near}.", knobs = ["task.distance"], claims = [0] }]
tries = [{ text = "Further", set = { "task.distance" = 2 } }]

[lesson.figures]
near = { model = "Near" }
alone = { model = "Alone" }

[[lesson.claims]]
text = "Near gets {near}, and Alone {alone}."
figure = "near"
minus = "alone"
at_least = 0.5
"""


def taught(experiment, **fields):
    return experiment.but(lesson=experiment.lesson.but(**fields))


def claiming(experiment, figure, other=None, **claim):
    """The experiment with one claim, about the figure "it" and perhaps the figure "other"."""
    figures = {"it": Figure(**figure)} | ({"other": Figure(**other)} if other else {})
    claim = Claim(text="It is {it}.", figure="it", **(claim or {"at_least": 0}))
    return taught(experiment, figures=figures, claims=[claim], scenes=[])


def look_back():
    """A challenge. It is unsolved, since Near's kernel reads one token."""
    unsolved = claiming(parse_experiment(LESSON), {}, at_least=0.9)
    return taught(edits.apply(unsolved, {"models.Near.layers.0.kernel": 1}), challenge="look-back")


def hand_in(student, edit=SOLVING):
    """The text of a student's answer to that challenge."""
    return to_toml(edits.apply(taught(student_copy(look_back()), student=student), edit))


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()
