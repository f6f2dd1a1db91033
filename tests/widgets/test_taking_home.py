"""The slides and the handout. The handout is used in a real browser."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

import explorer
from tests.widgets.driver import SMALL

MAIN = Path(__file__).parents[2] / "main.py"
NAME = '</script><b>=1"'
EXAMPLE = "a=1 b=2 c=3 b? c? a?"
LESSON = (
    SMALL.replace('name = "Attention"', f"name = '{NAME}'")
    + f"""
[lesson]
notes = "Only for the teacher."
takeaway = "Small <i>networks</i> guess."
prediction = {{ question = "Who learns?", options = ["Dense", "Nobody"], answer = 1, after = 1 }}
figures = {{ dense = {{ model = "Dense" }} }}
claims = [{{ text = "Dense gets {{dense}}.", figure = "dense", at_most = 0.6 }}]
scenes = [
  {{ title = "A & B", text = "A *token*.", show = "example", example = "{EXAMPLE}", step = 0 }},
  {{ title = "Race", show = "chart", claims = [0] }},
  {{ title = "Map", show = ["attention", "messages"], token = 3 }},
  {{ title = "Softmax", show = "maths", stage = "softmax" }},
  {{ title = "The whole view", view = "gradients" }},
]
"""
)
TITLES = [
    "A & B",
    "Who learns?",
    "Race",
    "Map",
    "Softmax",
    "The whole view",
    "Small <i>networks</i> guess.",
]


def export(folder, *arguments):
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, MAIN, "export", *arguments]
    return subprocess.run(command, cwd=folder, env=bare, capture_output=True, text=True)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lesson")
    (folder / "lesson.toml").write_text(LESSON, encoding="utf-8")
    results = explorer.train(folder / "lesson.toml")
    results.save(folder / "lesson.attx")
    return folder, results


@pytest.fixture(scope="module")
def browser(trained):
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH")
    done = export(trained[0], "lesson.attx", "--to", "handout.html")
    assert done.returncode == 0, done.stderr
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def open_page(browser, trained):
    address, faults = (trained[0] / "handout.html").as_uri(), []

    def open_it(**device):
        page = browser.new_page(offline=True, **device)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url.startswith(("data:", address)) or faults.append(r.url))
        page.goto(address)
        return page

    yield open_it
    for context in browser.contexts:
        context.close()
    assert faults == []


def test_the_slides_are_the_screens_as_text_and_vectors(trained):
    folder, results = trained
    done = export(folder, "lesson.attx", "--scenes", "--to", "deck.pdf")
    assert done.returncode == 0, done.stderr
    assert "plugin" not in done.stderr
    pages = PdfReader(folder / "deck.pdf").pages
    texts = [" ".join(page.extract_text().split()) for page in pages]
    assert [title in text for title, text in zip(TITLES, texts, strict=True)] == [True] * 7
    assert {(page.mediabox.width, page.mediabox.height) for page in pages} == {(960, 540)}
    mean = sum(results.run("Dense", seed=seed).accuracy for seed in (0, 1)) / 2
    assert f"Dense gets {mean:.0%}." in texts[2]
    assert [len(page.images) for page in pages[:5]] == [0] * 5
    assert "teacher" not in " ".join(texts)


@pytest.mark.parametrize(
    ("source", "name", "said"),
    [("plain.toml", "deck.pdf", "has no scenes"), ("reach", "deck.csv", ".pdf")],
)
def test_slides_that_cannot_be_made_are_refused_before_training(tmp_path, source, name, said):
    (tmp_path / "plain.toml").write_text(SMALL)
    done = export(tmp_path, source, "--scenes", "--to", name)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / name).exists()


def test_the_window_makes_the_slides_too(launch, tmp_path):
    app = launch(LESSON)
    app.dialog_answers.append(tmp_path / "deck.pdf")
    app.menu("File", "Export", "Slides")
    app.wait(lambda: "deck.pdf" in app.text() and "Making" not in app.text())
    assert len(PdfReader(tmp_path / "deck.pdf").pages) == len(TITLES)


def test_arrows_walk_the_handout_and_a_guess_is_marked(open_page):
    page = open_page()
    for title in TITLES:
        assert page.locator("h2:visible").all_inner_texts() == [title]
        if title == "Who learns?":
            page.get_by_role("button", name="Dense").click()
        page.keyboard.press("ArrowRight")
    outcomes = page.locator(".outcome:visible")
    assert outcomes.all_inner_texts() == ["Your guess was wrong Dense", "What happened Nobody"]
    assert "needs at most 60%" not in page.inner_text("body")
    page.get_by_text("The evidence").click()
    assert "needs at most 60%" in page.inner_text("body")
    assert NAME in page.inner_text("table")
    for key in ["ArrowLeft"] * 5 + ["2"] + ["PageDown"] * 5:
        page.keyboard.press(key)
    assert outcomes.all_inner_texts() == ["You were right Nobody"]
    assert page.locator("script, i").count() == 1
    assert "Only for the teacher" not in page.content()


def test_the_slider_rewinds_and_a_map_gives_its_true_weights_on_hover(open_page, trained):
    page, run = open_page(), trained[1].run(NAME)
    page.locator(".term:visible").hover()
    assert "one piece of the input" in page.inner_text("#tip")
    for _ in range(3):
        page.keyboard.press("ArrowRight")

    def weight_under_the_mouse():
        box = page.locator("[data-map]:visible").bounding_box()
        page.mouse.move(
            box["x"] + 1.5 * box["width"] / 6, box["y"] + 0.5 * box["height"] / 3, steps=2
        )
        return page.inner_text("#tip")

    weight = run.attention(EXAMPLE)["layers.0"][0, 3, 1]
    assert weight_under_the_mouse() == f"this token b?, looks at b=2\nweight {weight:.1%}"
    page.locator("input:visible").fill("0")
    page.mouse.move(0, 0)
    untrained = explorer.train(trained[0] / "lesson.toml", steps=0, seeds=1).run(NAME)
    assert weight_under_the_mouse().endswith(
        f"{untrained.attention(EXAMPLE)['layers.0'][0, 3, 1]:.1%}"
    )
    assert page.inner_text("output:visible") == "step 0"


def test_the_handout_fits_a_phone(open_page):
    page = open_page(viewport={"width": 375, "height": 700}, is_mobile=True, has_touch=True)
    for title in TITLES:
        assert page.inner_text("h2:visible") == title
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        heights = page.locator("svg text:visible").evaluate_all(
            "texts => texts.map(text => text.getBoundingClientRect().height)"
        )
        assert min(heights, default=99) >= 9, title
        if title == "Map":
            page.locator("[data-map]:visible").tap()
            assert re.search(r"weight \d", page.inner_text("#tip"))
        if title != TITLES[-1]:
            page.get_by_role("button", name="Next").tap()
