"""Where a shipped lesson sends its reader to a control, the window has one of that name."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

import widgets
from explorer.lessons.library import catalogue
from explorer.spec.fields import settings_of
from explorer.spec.layers import LAYERS
from explorer.spec.model import Model
from explorer.spec.run import entrants
from explorer.spec.training import Training
from explorer.spec.views import VIEWS
from widgets.shell.commands import _COMMANDS

LESSONS = {entry.name: entry.experiment for entry in catalogue()}
NAME = r"(“[^”]+”|[A-Z][\w-]*)"
MENTIONS = (
    rf"\b(?i:press|click|open|choose|under|turn|switch|set|see|choices for|layer's) {NAME}",
    rf"{NAME} (?:set to|button|tab|page|view|menu|switch|slider)\b",
)
CONTROLS = ("Button", "MenuButton", "Tabs", "add_menu_item", "show_text")


def named_in(text):
    found = (name for mention in MENTIONS for name in re.findall(mention, text))
    return {name.strip("“”.,") for name in found} - {"The", "A", "Its", "This", "Each"}


def texts_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [text for item in value for text in texts_in(item)]
    return [value] if isinstance(value, str) else []


@cache
def captions():
    """Of the buttons, tabs, menus, keys, views and settings."""
    found = [part for text, keys in _COMMANDS.values() for part in (text, *keys.split(";"))]
    found += [title for view in VIEWS.values() for title in (view.title, *view.pages.values())]
    tasks = {type(experiment.task) for experiment in LESSONS.values()}
    for spec in (Model, Training, *LAYERS.built_in.values(), *tasks):
        found += [setting.label for setting in settings_of(spec)]
    for file in Path(widgets.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(CONTROLS):
                words = (part for argument in call.args[:2] for part in ast.walk(argument))
                found += [part.value for part in words if isinstance(part, ast.Constant)]
    return {each.strip("+ ") for each in found if isinstance(each, str)}


def missing(text, others=()):
    """A mention may be only the first word of a longer caption."""
    known = [*captions(), *others]
    return {
        name
        for name in named_in(text)
        if not any(re.match(rf"{re.escape(name)}\b", each) for each in known)
    }


def test_a_control_that_does_not_exist_is_noticed():
    assert missing("Some settings are under “advanced”. Press Improve.") == {"advanced", "Improve"}
    assert named_in("Turn Residual on, under More.") == {"Residual", "More"}
    assert missing("Turn Residual on, under More. Press F, and open Inside.") == set()


@pytest.mark.parametrize("name", LESSONS)
def test_the_controls_that_a_lesson_names_exist(name):
    experiment = LESSONS[name]
    own = [word for each in entrants(experiment) for word in (each.model.name, each.variant)]
    for text in texts_in(experiment.lesson.model_dump(exclude={"paper"})):
        assert missing(text, [*own, experiment.race_name]) == set(), text
