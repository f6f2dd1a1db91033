"""What a user has set up is saved with the experiment, and comes back."""

from functools import partial

import pytest

from explorer.engine.engine import Engine
from explorer.files.presets import presets
from explorer.files.sources import open_source
from explorer.hub.download import download, look_up
from explorer.session import authoring, saving
from explorer.session.document import State
from explorer.session.drafts import Drafts
from explorer.session.lesson_player import LessonPlayer
from explorer.session.session import Session
from explorer.session.writing import Writing
from explorer.spec import edits
from explorer.spec.sampling import Sampling
from explorer.spec.training import Intervention
from tests.tiny import experiment_on, tiny

CHANGED = Intervention(silenced=(("layers.0", 1),), temperatures=(("layers.0", 0.5),))
MODEL = """
training = { steps = 4, seeds = 2 }
models = [{ name = "Toy", width = 8, layers = [{ kind = "attention", heads = 2, causal = true }] }]
"""
SMALL = 'task = { kind = "reverse", length = 4 }' + MODEL
SCENES = """
[[lesson.scenes]]
title = "One"
example = "1 2 3 4"
silence = [{ layer = "layers.0", head = 0 }]
[[lesson.scenes]]
title = "Two"
[[lesson.scenes]]
title = "Three"
example = "2 2 2 2"
"""


@pytest.fixture
def opened(engine, tmp_path, monkeypatch):
    """Opens a text as a file, or a file, as the window does."""
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "home"))

    def opened(source):
        if "\n" in str(source):
            (tmp_path / "given.toml").write_text(source, "utf-8")
            source = tmp_path / "given.toml"
        session = Session(engine, State.of(open_source(source)))
        (player := LessonPlayer(session)).begin()
        return session, player

    return opened


def on_screen(session):
    frame = session.make_frame()
    text = frame.text and (
        frame.text.writing.prompt,
        frame.text.tokens,
        frame.text.writing.sampling,
    )
    second, runs = frame.second and frame.second.example, frame.selected
    place = session.view, frame.selection.part_of(runs.model), runs.history.spec.seed
    return frame.example, second, text, frame.intervention(runs), frame.hides_start_token, place


def silence(session, intervention=CHANGED):
    session.select(model=session.make_frame().selected.model.name, intervention=intervention)


def set_up_pretrained(session):
    session.examples.show_writing(
        Writing('the "cat"\n\x1b\\ é', Sampling(temperature=0.3, top_k=5))
    )
    session.examples.show_writing(session.make_frame().text.with_token(200))
    session.examples.show_typed_second("x" * (len(session.example) - 1))
    silence(session)
    session.select(skip_first=True)
    session.select(view="inside", layer="layers.2", head=3)


def set_up_small(session):
    session.examples.show_typed("4 3 3 1")
    session.examples.show_typed_second("4 3 2 1")
    silence(session)
    session.select(view="inside", seed=1)


def set_up_writing(session):
    session.examples.show_writing(Writing("ab", Sampling(top_p=0.5)))
    session.examples.show_writing(session.make_frame().text.with_token(3))


@pytest.fixture(params=["pretrained", "small", "writing"])
def studied(request, opened, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(f"ab{n:b}" for n in range(200)))
    source, set_up = {
        "pretrained": (experiment_on(tiny(tmp_path / "model")), set_up_pretrained),
        "small": (SMALL, set_up_small),
        "writing": ('task = { kind = "text", file = "a.txt" }' + MODEL, set_up_writing),
    }[request.param]
    session, _ = opened(source)
    tracks = session.playback.tracks
    set_up(session)
    assert session.playback.tracks is tracks
    return session


@pytest.mark.parametrize("name", ["saved.toml", "saved.attx"])
def test_it_is_unsaved_work_until_it_is_saved_and_then_comes_back(studied, opened, tmp_path, name):
    assert (studied.document.unsaved, studied.document.state.edited) == (True, False)
    saving.save(studied, tmp_path / name)
    assert not studied.document.unsaved
    again, _ = opened(tmp_path / name)
    assert on_screen(again) == on_screen(studied)
    again.select(view="network", layer="layers.0", head=0, token=1)
    assert not again.document.unsaved


def test_it_is_kept_in_drafts(studied, opened):
    studied.finish_checking()
    assert Drafts(studied.document).keep()
    other, _ = opened("why-attention")
    other.open(Drafts(other.document).waiting()[0].state)
    assert (on_screen(other), other.document.unsaved) == (on_screen(studied), True)


def test_undo_leaves_it_alone_but_brings_it_back_after_opening_another(studied):
    studied.edit(partial(edits.put, where=("title",), value="Mine"))
    silence(studied, Intervention(silenced=(("layers.0", 0),)))
    wanted, study = on_screen(studied), studied.experiment.study
    studied.undo()
    assert (on_screen(studied), studied.experiment.study) == (wanted, study)
    studied.open(State.of(open_source("why-attention")))
    assert (on_screen(studied) == wanted, studied.experiment.study) == (False, None)
    studied.undo()
    assert on_screen(studied) == wanted


def test_taking_a_change_back_leaves_nothing_to_save(opened):
    session, _ = opened(SMALL)
    silence(session)
    silence(session, Intervention())
    session.examples.show_next()
    assert (session.document.unsaved, session.document.can_undo) == (False, False)


def test_suggested_examples_come_back_too(opened, tmp_path):
    session, _ = opened(experiment_on(tiny(tmp_path / "model")))
    for _ in range(2):
        session.examples.show_next()
        session.examples.show_next_second()
        saving.save(session, tmp_path / "saved.toml")
        assert on_screen(opened(tmp_path / "saved.toml")[0]) == on_screen(session)


def test_it_waits_whole_for_a_model_that_is_missing(hub, opened, tmp_path):
    study = '[study]\nprompt = "the cat"\nsecond = "the hat"\nsilence = { "layers.2" = [0, 9] }'
    session, _ = opened(experiment_on("tiny/gpt2") + study)
    session.examples.show_next()
    saving.save(session, tmp_path / "saved.toml")
    session, _ = opened(tmp_path / "saved.toml")
    download(look_up("tiny/gpt2"), lambda done, total: None)
    session.look_for_models()
    assert (session.writing.prompt, session.document.unsaved) == ("the cat", False)
    assert session.selection.intervention.silenced == (("layers.2", 0),)
    assert session.experiment.study.second == "the hat"


def test_half_a_surrogate_pair_can_be_saved(opened, tmp_path):
    session, _ = opened(experiment_on(tiny(tmp_path / "model")))
    session.examples.show_writing(session.writing.with_prompt("a\ud83d"))
    saving.save(session, tmp_path / "saved.toml")
    assert opened(tmp_path / "saved.toml")[0].example == session.example


@pytest.mark.parametrize("name", presets())
def test_walking_through_a_shipped_lesson_changes_nothing(opened, tmp_path, monkeypatch, name):
    model = tiny(tmp_path / "model")
    monkeypatch.setattr("explorer.hub.folders._downloaded", lambda name: model)
    monkeypatch.setattr(Engine, "want", lambda engine, goals: None)
    session, player = opened(name)
    indices = range(len(player.slides))
    for index in (*indices, *reversed(indices)):
        player.go_to(index)
        session.examples.show_next()
        session.select(view="inside", token=0)
        assert not session.document.unsaved
    player.leave()
    session.finish_checking()
    assert not session.document.unsaved


def test_one_that_is_saved_from_a_slide_opens_in_place_of_the_first_slide(opened, tmp_path):
    session, player = opened(SMALL + SCENES)
    set_up_small(session)
    saving.save(session, tmp_path / "saved.toml")
    wanted = on_screen(session)
    session, player = opened(tmp_path / "saved.toml")
    assert (on_screen(session), player.slide) == (wanted, None)
    for index in range(len(player.slides)):
        player.go_to(index)
        assert (on_screen(session) == wanted, session.document.unsaved) == (False, False)
    player.leave()
    assert on_screen(session) == wanted


def test_what_is_tried_on_a_slide_is_kept_for_as_long_as_it_is_shown(opened):
    session, player = opened(SMALL + SCENES)
    set_up_small(session)
    player.go_to(1)
    assert (session.experiment.study.example, session.experiment.study.silence) == ("4 3 3 1", {})
    player.go_to(2)
    assert not session.document.unsaved


def test_a_captured_scene_takes_it_over_so_that_the_lesson_opens_at_its_start(opened, tmp_path):
    session, _ = opened(SMALL)
    set_up_small(session)
    wanted = on_screen(session)
    session.edit(partial(authoring.add_scene, fields={"example": "4 3 3 1"}))
    saving.save(session, tmp_path / "saved.toml")
    assert on_screen(session) == wanted
    assert opened(tmp_path / "saved.toml")[1].index == 0
    session.undo()
    assert session.experiment.study.second == "4 3 2 1"


def test_it_is_no_conflict_with_a_change_to_the_file(opened, tmp_path):
    session, _ = opened(SMALL)
    set_up_small(session)
    wanted = on_screen(session)
    (tmp_path / "given.toml").write_text(f'title = "Theirs"\n{SMALL}')
    assert saving.reload_changed_file(session)
    assert (session.experiment.title, on_screen(session)) == ("Theirs", wanted)
    assert session.document.unsaved
