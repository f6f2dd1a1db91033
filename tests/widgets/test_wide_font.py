"""Linux without Inter falls back on DejaVu Sans, whose bold is far wider."""

import pytest
from PySide6.QtGui import QFontDatabase

from tests.widgets import test_screens, test_views
from widgets.kit import theme
from widgets.screens import drawing, paragraph


def forget_widths():
    drawing._advance.cache_clear()
    paragraph.set_words.cache_clear()


@pytest.fixture(autouse=True)
def wide_font(qapp, monkeypatch):
    if "Bold" not in QFontDatabase.styles("DejaVu Sans"):
        pytest.skip("DejaVu Sans Bold is not installed")
    usual = qapp.font()
    monkeypatch.setattr(theme, "_family", lambda: "DejaVu Sans")
    qapp.setFont(theme.font())
    forget_widths()
    yield
    qapp.setFont(usual)
    forget_widths()


def test_the_names_beside_a_chart_are_whole(launch, tmp_path):
    [entry] = [entry for entry in test_screens.LESSONS if entry.name == "per-token"]
    test_screens.test_every_screen_of_a_lesson_is_whole_and_legible(launch, tmp_path, entry)


def test_the_heads_switches_stay_under_the_pointer(launch):
    test_views.test_silencing_and_temperature_act_on_the_answers_at_once(launch)
