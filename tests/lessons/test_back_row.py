"""The shipped lessons' words fit their pictures, as far as that can be told without training."""

import re

import pytest

from explorer.files.presets import lesson_or_file_path
from explorer.lessons import glossary
from explorer.lessons.claims import PLACEHOLDER, entrant_of
from explorer.lessons.class_slides import LessonScreen
from explorer.lessons.classes import open_class
from explorer.lessons.formulas import FORMULAS
from explorer.lessons.library import catalogue
from explorer.spec.lesson import Figure
from explorer.spec.run import entrants
from explorer.spec.scene import Scene

LESSONS = {entry.name: entry.experiment for entry in catalogue() if not entry.lesson.challenge}
CLASSES = ("15-minutes", "50-minutes", "language-models")
OF_THE_TASK = ("chance", "best_guess", "full_map", "singles_loss", "pairs_loss", "triples_loss")
OF_NO_MODEL = ("example", "clock", "tokens")
OF_SEVERAL = (
    "answers",
    "models",
    "moved",
    "chart",
    "bars",
    "writing",
    "by_position",
    "by_distance",
    "memory",
)
OF_ONE_HEAD = ("diagram", "attention", "messages", "maths")
each_lesson = pytest.mark.parametrize("name", LESSONS)


def about(experiment, figure):
    entrant = entrant_of(experiment, figure)
    return entrant.variant, entrant.model.name


def drawn_by(experiment, scene, pane):
    """Each race and model that the pane shows."""
    if pane.figures:
        return {about(experiment, experiment.lesson.figures[x]) for x in pane.figures.values()}
    drawn = set()
    for race in () if pane.kind in OF_NO_MODEL else pane.races or [pane.variant or scene.variant]:
        variant = entrant_of(experiment, Figure(variant=race)).variant
        models = [each.model for each in entrants(experiment) if each.variant == variant]
        if pane.kind in OF_SEVERAL:
            names = pane.models or [model.name for model in models]
        else:
            attending = [model for model in models if model.attention_layers]
            names = [pane.model or scene.model or (attending or models[:1])[-1].name]
        drawn |= {(variant, name) for name in names}
    return drawn


@each_lesson
def test_a_claim_quotes_only_models_that_its_scene_draws(name):
    experiment, lesson = LESSONS[name], LESSONS[name].lesson
    for scene in lesson.scenes:
        drawn = set().union(*(drawn_by(experiment, scene, pane) for pane in scene.show))
        for claim in (lesson.claims[index] for index in scene.claims):
            quoted = [lesson.figures[each] for each in PLACEHOLDER.findall(claim.text)]
            meant = {about(experiment, each) for each in quoted if each.measure not in OF_THE_TASK}
            assert meant <= drawn, (scene.title, claim.text)


@each_lesson
def test_a_head_that_is_shown_untrained_by_its_number_is_the_one_shown_later(name):
    experiment, untrained = LESSONS[name], {}
    for scene in experiment.lesson.scenes:
        for pane in (x for x in scene.show if x.kind in OF_ONE_HEAD and x.layer != "embedding"):
            (model,) = drawn_by(experiment, scene, pane)
            head = pane.layer or scene.layer, pane.head or scene.head or 0, pane.role or scene.role
            if scene.step == 0 and (pane.kind == "diagram" or not pane.title):
                untrained[model] = head
            assert head == untrained.get(model, head), scene.title


@each_lesson
def test_the_scene_that_trains_first_asks_or_says_what_to_watch_and_quotes_no_result(name):
    lesson = LESSONS[name].lesson
    watched = next(scene for scene in lesson.scenes if scene.step != 0)
    assert "Watch" in watched.text or watched.text.endswith("?")
    for scene in (*lesson.scenes[: lesson.prediction.after], watched):
        words = " ".join([scene.text, *(pane.title + pane.note for pane in scene.show)])
        assert {lesson.figures[x].measure for x in PLACEHOLDER.findall(words)} <= set(FORMULAS)


@each_lesson
def test_no_text_of_a_handout_asks_for_what_only_the_window_can_do(name):
    experiment, lesson = LESSONS[name], LESSONS[name].lesson
    slides = [text for slide in lesson.slides for text in glossary.slide_texts(experiment, slide)]
    controls = r"\b(press|click|drag|type|hover|knobs?|sliders?|full view|stopwatch)\b"
    orders = r"(^|[.:;] )(try|change (one|each) token|silence|switch|turn up|rewind)\b"
    texts = [*slides, experiment.description, lesson.caveat]
    assert [text for text in texts if re.search(f"{controls}|{orders}", text, re.I)] == []


@each_lesson
def test_two_panes_are_not_told_apart_by_their_sides_since_a_phone_stacks_them(name):
    paired = [scene.text for scene in LESSONS[name].lesson.scenes if len(scene.show) == 2]
    assert [text for text in paired if re.search("on the (left|right)", text, re.I)] == []


def screens_of(name):
    slides = open_class(lesson_or_file_path(name)).slides
    return [each for each in slides if isinstance(each, LessonScreen)]


@pytest.mark.parametrize("name", CLASSES)
def test_each_scene_of_a_suggested_class_has_notes(name):
    scenes = [each.slide for each in screens_of(name) if isinstance(each.slide, Scene)]
    assert [scene.title for scene in scenes if not scene.notes] == []


@pytest.mark.parametrize("name", CLASSES)
def test_a_suggested_class_leaves_out_no_screen_that_explains_a_term_it_uses(name):
    explained, unexplained = {term for term in glossary.TERMS if term.basic}, []
    for screen in screens_of(name):
        texts = glossary.slide_texts(screen.entry.experiment, screen.slide)
        uses = [use for text in texts for use in glossary.find_terms(text)[1]]
        explained |= {use.term for use in uses if use.defines}
        explained |= set(glossary.footnotes(screen.entry.experiment, screen.index))
        unexplained += [(screen.entry.name, x.term.word) for x in uses if x.term not in explained]
    assert unexplained == []
