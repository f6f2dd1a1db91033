"""The slides and the handout. The handout is used in a real browser."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

import explorer
from explorer.files.sources import open_source
from explorer.session.prepared import recording_path
from tests.lessons import questions
from tests.widgets.driver import SMALL
from widgets import command_line

MAIN = Path(__file__).parents[2] / "main.py"
NAME = '</script><b>=1"'
EXAMPLE = "a=1 b=2 c=3 b? c? a?"
CAVEAT = "It is a long story. " * 60 + "The end."
LESSON = (
    SMALL.replace('name = "Attention"', f"name = '{NAME}'")
    + f"""
[lesson]
notes = "Only for the teacher."
takeaway = "Small <i>networks</i> guess."
caveat = "{CAVEAT}"
hints = ["Look <i>closely</i>.", "It gets {{dense}}."]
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
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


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
    faults = []

    def open_it(name="handout.html", **device):
        address = (trained[0] / name.partition("#")[0]).as_uri()
        page = browser.new_page(offline=True, **device)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url.startswith(("data:", address)) or faults.append(r.url))
        page.goto(address + "".join(name.partition("#")[1:]))
        return page

    yield open_it
    for context in browser.contexts:
        context.close()
    assert faults == []


def test_a_deck_and_a_handout_have_the_choices_and_no_activity(trained, open_page):
    folder = trained[0]
    (folder / "asks.toml").write_text(questions.LESSON.replace("There is a", "There is <i>a"))
    line = ["export", str(folder / "asks.toml"), "--workers", "1", "--to"]
    assert command_line._run([*line, str(folder / "asks.pdf"), "--scenes"]) == 0
    assert command_line._run([*line, str(folder / "asks.html")]) == 0
    pages = PdfReader(folder / "asks.pdf").pages[3:]
    assert ["Answer" in page.extract_text() for page in pages] == [False, True, False, True]
    page = open_page("asks.html#4")
    expect(page.locator("#count")).to_have_text("4 / 5")
    shown = page.locator("section:visible .outcome:visible")
    expect(shown).to_have_count(0)
    press(page, "3")
    expect(shown).to_have_text("No There is <i>a rule.")
    page.get_by_role("link", name="The task").click()
    expect(page.locator("#count")).to_have_text("1 / 5")
    page.get_by_role("button", name="Back to the question").click()
    page.get_by_text("It cannot see the answer").click()
    expect(shown.first).to_have_text("Right A kernel counts its own position.")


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


def test_a_guess_can_be_changed_until_the_result_has_been_seen_even_after_a_reload(open_page):
    page = open_page("handout.html#2")
    chosen = page.locator("[aria-pressed=true]")
    press(page, "1", "ArrowLeft", "ArrowRight", "2")
    page.reload()
    assert chosen.inner_text().split() == ["2", "Nobody"]
    assert "closed" not in page.inner_text("main")
    press(page, "ArrowRight", "ArrowLeft", "1")
    page.reload()
    page.get_by_role("button", name="Dense").click(force=True)
    assert chosen.inner_text().split() == ["2", "Nobody"]
    assert "this prediction is closed" in page.inner_text("main")
    press(page, *["PageDown"] * 5)
    assert page.locator(".outcome:visible").all_inner_texts() == ["You were right Nobody"]


def test_the_browsers_back_turns_back_and_each_turn_is_announced(open_page):
    page = open_page()
    press(page, "ArrowRight", "ArrowRight")
    page.get_by_role("button", name="Next").click()
    assert page.text_content("[aria-live]") == "Screen 4 of 7. Map"
    for title in TITLES[2::-1]:
        page.go_back()
        expect(page.locator("h2:visible")).to_have_text(title)
    page.go_forward()
    expect(page.locator("[aria-live]")).to_have_text("Screen 2 of 7. Predict: Who learns?")


def test_words_and_descriptions_follow_the_slider_which_outlives_a_reload(open_page, trained):
    page, slider = open_page("handout.html#3"), "input:visible"
    mean = sum(trained[1].run("Dense", seed=seed).accuracy for seed in (0, 1)) / 2
    place = page.locator(slider).bounding_box()
    assert f"holds Dense gets {mean:.0%}." in page.inner_text("main")
    assert f"Dense is at {mean:.0%}" in page.get_by_role("img").get_attribute("aria-label")
    page.locator(slider).fill("0")
    for _ in range(2):
        assert not re.search("holds|Dense gets", page.inner_text("main"))
        assert page.locator("h2:visible").all_inner_texts() == ["Small"]  # the lesson's question
        assert "At step 0," in page.get_by_role("img").get_attribute("aria-label")
        assert page.locator(slider).get_attribute("aria-valuetext") == "step 0"
        assert page.locator(slider).bounding_box() == place
        page.reload()


def test_the_keyboard_reaches_terms_and_the_cells_of_a_map(open_page, trained):
    page = open_page()
    tip, spoken = page.locator("#tip"), page.locator("[aria-live]")
    press(page, "Tab", "Tab", "Tab")
    expect(tip).to_be_visible()
    assert tip.inner_text() == spoken.text_content()
    assert tip.inner_text().startswith("token: one piece of the input")
    press(page, "Escape")
    expect(tip).to_be_hidden()
    press(page, "ArrowRight", "ArrowRight", "ArrowRight", "Tab", "ArrowDown", "ArrowRight")
    weights = trained[1].run(NAME).attention(EXAMPLE)["layers.0"][0]
    expect(tip).to_have_text(f"this token c?, looks at b=2 weight {weights[4, 1]:.1%}")
    assert spoken.text_content() == tip.text_content()
    assert page.inner_text("h2:visible") == "Map"
    described = page.get_by_role("img").get_attribute("aria-label")
    heaviest = f"“{EXAMPLE.split()[weights[3].argmax()]}” ({weights[3].max():.0%})"
    assert f"The token “b?” gives most weight to {heaviest}" in described


def test_page_down_scrolls_the_evidence_and_scrolling_closes_a_tooltip(open_page):
    page = open_page("handout.html#7", viewport={"width": 360, "height": 640})
    page.get_by_text("The evidence").click()
    page.locator(".term:visible").first.hover()
    expect(page.locator("#tip")).to_be_visible()
    press(page, "PageDown")
    expect(page.locator("#tip")).to_be_hidden()
    press(page, *["PageDown"] * 4)
    expect(page.get_by_text("Made with")).to_be_in_viewport()
    press(page, "PageUp")
    assert page.inner_text("#count") == "7 / 7"
    for _ in range(6):
        if page.evaluate("scrollY"):
            press(page, "PageUp")
    press(page, "PageUp")
    assert page.inner_text("#count") == "6 / 7"


def test_printing_gives_every_screen_once_and_the_evidence(open_page):
    page = open_page()
    text = " ".join(
        " ".join(x.extract_text().split()) for x in PdfReader(io.BytesIO(page.pdf())).pages
    )
    assert all(title in text for title in TITLES)
    assert re.findall(r"\d / 7", text) == [f"{number} / 7" for number in range(1, 8)]
    assert ("needs at most 60%" in text, "The end." in text, "pending" in text) == (
        True,
        True,
        False,
    )
    assert page.locator("details[open]").count() == 0


def test_each_hint_is_folded_away_by_itself_on_paper_too(open_page):
    page = open_page(f"handout.html#{len(TITLES)}")
    first, second = (page.locator(".hint p").nth(index) for index in (0, 1))
    expect(first).to_be_hidden()
    page.get_by_text("Hint 1 of 2").click()
    expect(first).to_have_text("Look <i>closely</i>.", use_inner_text=True)
    expect(first).to_be_visible()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(second).to_be_hidden()
    assert re.fullmatch(r"It gets \d+%\.", second.text_content())


def assert_fits_a_phone(page):
    """Type is measured as it is rendered: its size in the drawing, times the drawing's scale."""
    where = page.inner_text("#count")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360, where
    sizes = page.locator("svg text:visible").evaluate_all(
        "texts => texts.map(text => [text, text.getScreenCTM()])"
        ".map(([text, m]) => text.getAttribute('font-size') * Math.hypot(m.a, m.b))"
    )
    assert min(sizes, default=12) >= 12, where
    for control in page.locator(":is(button, input, summary, .term):visible").all():
        box = control.bounding_box()
        assert min(box["width"], box["height"]) >= 44, (where, control.text_content())


def test_the_handout_fits_a_phone(open_page):
    page = open_page(**PHONE)
    for title in TITLES:
        assert page.inner_text("h2:visible") == title
        assert_fits_a_phone(page)
        assert page.locator(".overflows:visible").count() == (title == "The whole view")
        if title == "Map":
            page.locator("[data-map]:visible").tap()
            assert re.search(r"weight \d", page.inner_text("#tip"))
        if title != TITLES[-1]:
            page.get_by_role("button", name="Next").tap()


CLASS = r"""
[class]
title = "Week <3>"
items = [
  { slide = "Mine", text = '- A *token* is $x_i^2$.', image = "figure.png", notes = "Secret" },
  { lesson = "lesson.attx", screens = ["Predict", "Race"], notes = "Secret" },
  { pdf = "pages.pdf", pages = 2 },
  { slide = "Faulty", text = '$\nothing{x}$ and $$\frac{a}{b}$$', image = "gone.png" },
  { lesson = "lesson.attx", screens = "Take this home" },
  { lesson = "gone.toml" },
  { lesson = "published.toml" },
  { lesson = "other.attx", screens = ["Predict", "Take this home"] },
]
"""
PUBLISHED = """
title = "Published"
task = { kind = "pretrained", model = "nobody/nothing" }
lesson.scenes = [{ title = "Next", show = "next" }]
"""
HOME = TITLES[-1]
CLASS_TITLES = [
    *("Mine", "Small", "Who learns?", "Race", "pages.pdf, page 2", "Faulty", HOME),
    *("Published", "Published", "Small", "Who learns?", HOME),
]


@pytest.fixture(scope="module")
def taught(trained):
    folder = trained[0]
    (folder / "class.toml").write_text(CLASS, encoding="utf-8")
    (folder / "published.toml").write_text(PUBLISHED)
    shutil.copy(folder / "lesson.attx", folder / "other.attx")
    red, blue = (Image.new("RGB", (320, 180), colour) for colour in ("red", "blue"))
    red.save(folder / "figure.png")
    red.save(folder / "pages.pdf", save_all=True, append_images=[blue])
    return folder


def test_a_class_is_one_handout_in_which_each_lesson_has_its_own_prediction(taught, open_page):
    done = export(taught, "class.toml", "--to", "class.html")
    assert done.returncode == 0, done.stderr
    for named in ("gone.png", "gone.toml", r"\nothing", "nobody/nothing"):
        assert re.search(f"^Warning: .*{re.escape(named)}", done.stderr, re.MULTILINE), named
    html = (taught / "class.html").read_text(encoding="utf-8")
    assert not re.search(f"Secret|for the teacher|{re.escape(str(taught))}", html)
    assert html.count("<symbol") == 2
    page, guesses, outcomes, pictures = open_page("class.html", **PHONE), ["1", "2"], [], {}
    for number, title in enumerate(CLASS_TITLES, 1):
        assert page.inner_text("#count") == f"{number} / {len(CLASS_TITLES)}"
        assert page.locator("h2:visible").text_content() == title
        assert_fits_a_phone(page)
        if title == "Who learns?":
            press(page, guesses.pop(0))
        outcomes += page.locator(".outcome:visible b").all_inner_texts()
        pictures[title] = [x.get_attribute("aria-label") for x in page.get_by_role("img").all()]
        if title in ("Mine", "pages.pdf, page 2"):
            shot = Image.open(io.BytesIO(page.locator("use:visible").screenshot())).convert("RGB")
            red, _, blue = shot.getpixel((shot.width // 2, shot.height // 2))
            assert (red > 240, blue > 240) == (title == "Mine", title != "Mine")
        press(page, "ArrowRight")
    assert outcomes == ["Your guess was wrong", "What happened", "You were right"]
    assert (pictures["Mine"], pictures["Faulty"]) == (["xᵢ²", "A picture: figure."], ["a/b"])


def test_the_window_makes_one_deck_of_a_class_and_names_its_problems(taught, launch):
    app = launch()
    app.dialog_answers.append(taught / "class.pdf")
    app.window.exporter.export_class(taught / "class.toml", ".pdf")
    app.wait(lambda: "class.pdf" in app.text() and "Making" not in app.text())
    assert re.search(r"Saved class.pdf. Warning: .*gone.toml", app.text())
    pages = PdfReader(taught / "class.pdf").pages
    texts = [" ".join(page.extract_text().split()) for page in pages]
    for number, (title, text) in enumerate(zip(CLASS_TITLES, texts, strict=True), 1):
        assert number == 5 or (title in text and f"{number} / 12" in text), text
    assert [len(page.images) for page in pages[:6]] == [1, 0, 0, 0, 1, 0]
    assert not re.search("Secret|teacher", " ".join(texts))


def test_a_prepared_lesson_is_exported_without_training(trained, qapp, monkeypatch, tmp_path):
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "home"))
    lesson = trained[0] / "lesson.toml"
    prepared = recording_path(open_source(lesson).experiment)
    prepared.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(trained[0] / "lesson.attx", prepared)
    (tmp_path / "c.toml").write_text(f"class.items = [{{ lesson = '{lesson}', screens = 3 }}]")
    monkeypatch.setattr("explorer.session.playback.Playback.goals", lambda *_, **__: [])
    monkeypatch.chdir(tmp_path)
    assert command_line._run(["export", "c.toml", "--to", "c.pdf", "--workers", "1"]) == 0
    assert "Dense gets" in " ".join(PdfReader("c.pdf").pages[1].extract_text().split())


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("15-minutes --to out.csv", "a class is exported as slides (.pdf)"),
        ("15-minutes --to out.pdf --view race", "--view is for one lesson"),
        ("class.toml --to out.html --step 0", "--step is for one lesson"),
        ("class.toml --to pages.pdf --force", "pages.pdf"),
    ],
)
def test_what_makes_no_sense_for_a_class_is_refused(taught, monkeypatch, capsys, line, said):
    monkeypatch.chdir(taught)
    before = {path: path.read_bytes() for path in taught.iterdir()}
    assert command_line._run(["export", *line.split()]) == 2
    assert said in capsys.readouterr().err
    assert {path: path.read_bytes() for path in taught.iterdir()} == before


def test_a_deck_warns_of_an_example_that_it_cannot_show(tmp_path, capsys):
    (path := tmp_path / "a.toml").write_text(
        'task = { kind = "shapes" }\ntraining = { steps = 1, seeds = 1 }\n'
        'models = [{ name = "A", layers = [{ kind = "mlp" }] }]\n'
        'lesson.scenes = [{ title = "A", show = "example", example = "cub" }]'
    )
    assert command_line._run(["export", str(path), "--scenes", "--to", f"{path}.pdf"]) == 0
    assert re.search('Warning: .*no drawing of "cub"', capsys.readouterr().err)
