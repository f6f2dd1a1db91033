"""A session with real workers, and no window."""

import time
from functools import partial, reduce

import pytest

from explorer.analysis.questions import RunExample
from explorer.engine.store import Store
from explorer.files.experiments import parse_experiment
from explorer.files.sources import open_source
from explorer.session import model_commands
from explorer.session.compound_edits import change_task
from explorer.session.document import State
from explorer.session.frame import ProbeRequests
from explorer.session.lesson_player import LessonPlayer
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.problems import BadInputError
from explorer.spec.training import Change, Intervention

PAIR = parse_experiment("""
task = { kind = "reverse", length = 4 }
training = { steps = 30, seeds = 2 }
[[models]]
name = "Dense"
width = 8
layers = [{ kind = "dense", hidden = 8 }]
[[models]]
name = "Attention"
width = 8
layers = [{ kind = "attention" }]
""")


@pytest.fixture
def session(engine):
    engine.want([])
    engine.ask([])
    engine.store = Store()
    session = Session(engine, State(PAIR, PAIR, PAIR))
    session.race.set_pace("full")
    frames(session)
    return session


def frames(session):
    """Those that are drawn until all is still. The limit only keeps a broken test from hanging."""
    limit, drawn = time.monotonic() + 120, []
    while not session.settled:
        assert time.monotonic() < limit
        session.engine.wait(0.01)
        drawn += filter(None, [session.tick()])
    return drawn


def trained(session):
    session.race.play()
    return frames(session)[-1]


def ask_for_answers(frame):
    requests = ProbeRequests()
    for runs in frame.models:
        requests.add(frame, runs, RunExample(frame.example))
    return requests


def test_it_opens_paused_and_plays_to_the_end(session):
    assert (session.frame.step, session.frame.playing) == (0, False)
    frame = trained(session)
    assert (frame.step, frame.playing) == (30, False)
    assert [runs.step for runs in frame.models] == [30, 30]
    assert session.tick() is None


@pytest.mark.parametrize(
    ("command", "shown", "expected"),
    [
        (lambda s: s.race.single_step(), lambda f: f.step, 1),
        (lambda s: s.race.run_to(15), lambda f: f.step, 15),
        (lambda s: s.select(view="cost"), lambda f: f.selection.view, "cost"),
        (lambda s: s.select(model="Dense"), lambda f: f.selected.model.name, "Dense"),
        (lambda s: s.select(seed=1), lambda f: f.selected.history.spec.seed, 1),
        (lambda s: s.examples.show_typed("3 1 4 1"), lambda f: f.shown.names, list("3141")),
        (lambda s: s.examples.show_next(), lambda f: f.selection.row, 1),
        (lambda s: s.edit(partial(edits.with_training, steps=9)), lambda f: f.total, 9),
    ],
)
def test_a_command_wakes_the_caller_and_reaches_a_frame_by_itself(
    session, command, shown, expected
):
    woken = []
    session.call_on_action(lambda: woken.append(True))
    command(session)
    assert woken
    assert shown(frames(session)[-1]) == expected


def test_while_it_plays_every_frame_comes_with_its_answers(session):
    session.take_requests_from(ask_for_answers)
    session.race.run_to(10)
    frames(session)
    session.race.set_pace("watch")
    session.race.run_to(30)
    later = [frame for frame in frames(session) if frame.step > 15]
    assert later
    assert all(f.answer(runs, RunExample(f.example)) for f in later for runs in f.models)


def test_rewinding_snaps_to_a_stored_step_and_keeps_what_was_trained(session):
    end = trained(session).selected.value("loss")
    session.race.rewind(11)
    assert frames(session)[-1].step == 10
    session.race.show_adjacent_step(1)
    assert frames(session)[-1].step == 15
    session.race.rewind(30)
    assert frames(session)[-1].selected.value("loss") == end


def test_an_edit_retrains_one_model_and_undo_brings_its_runs_back(session):
    trained(session)
    before = session.histories
    session.edit(partial(edits.apply, values={"models.Dense.width": 16}))
    dense, attention = frames(session)[-1].models
    assert (dense.model.width, dense.step) == (16, 30)
    assert (bool(dense.ghost), bool(attention.ghost)) == (True, False)
    assert [a is b for a, b in zip(before, session.histories, strict=True)] == [0, 0, 1, 1]
    session.undo()
    assert all(a is b for a, b in zip(before, session.histories, strict=True))


def test_an_impossible_edit_or_example_leaves_what_is_shown(session):
    example = session.example
    session.edit(partial(edits.apply, values={"models.Attention.layers.0.heads": 3}))
    with pytest.raises(BadInputError):
        session.examples.show_typed("no such tokens")
    frame = frames(session)[-1]
    assert (frame.experiment, frame.example) == (PAIR, example)


def test_an_intervention_stays_with_its_model(session):
    silence = Intervention(silenced=(("layers.0", 1),))
    session.select(model="Attention", intervention=silence)
    frame = frames(session)[-1]
    assert list(map(frame.intervention, frame.models)) == [Intervention(), silence]
    session.select(model="Dense")
    frames(session)
    session.select(model="Attention")
    assert frames(session)[-1].selection.intervention == Intervention()


def test_a_branch_trains_on_from_the_step_on_show(session):
    trained(session)
    session.race.rewind(10)
    frames(session)
    model_commands.branch_model(session, 1, Change(step=10, layer="layers.0", temperature=5))
    frame = frames(session)[-1]
    assert frame.step == 30
    assert [frame.temperature(runs, "layers.0") for runs in frame.models[1:]] == [1, 5]


def test_restart_keeps_the_runs_and_reset_forgets_them(session):
    trained(session)
    session.race.restart()
    assert frames(session)[-1].step == 0
    assert all(history.has(30) for history in session.histories)
    session.race.reset()
    frames(session)
    assert not any(history.has(30) for history in session.histories)


def test_an_intervention_outlasts_a_setting_but_not_a_change_of_places(session):
    silent = Intervention(silenced=(("layers.0", 1),))
    session.select(model="Attention", intervention=silent)
    session.edit(partial(edits.apply, values={"models.Attention.layers.0.causal": True}))
    assert session.selection.intervention == silent
    model_commands.add_layer(session, 1, "attention", "layers.0")
    assert not session.selection.intervention
    session.select(intervention=silent)
    session.undo()
    assert not session.selection.intervention


def test_a_tour_of_the_tasks_gives_no_model_attention_and_leaves_each_as_it_was():
    start = open_source("why-attention").experiment
    dates = change_task(start, "dates")
    assert [bool(m.heads) for m in dates.models] == [bool(m.heads) for m in start.models]
    assert all(model.decoder for model in dates.models)
    for way in (["lookup"], ["text", "lookup"]):
        assert reduce(change_task, way, dates).models == start.models


def test_a_scene_that_is_added_to_an_impossible_draft_waits_for_it(session):
    player, heads = LessonPlayer(session), "models.Attention.layers.0.heads"
    session.edit(partial(edits.apply, values={heads: 3}))
    session.edit(lambda draft: draft.but(lesson={"scenes": [{"title": "New"}]}))
    player.go_to_scene(0)
    assert player.scene is None
    session.edit(partial(edits.apply, values={heads: 2}))
    player.go_to_scene(0)
    assert player.scene.title == "New"
