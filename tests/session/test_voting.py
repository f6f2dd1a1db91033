"""Voting on samples: in the working view, and with a clicker on a lesson's screen."""

from contextlib import suppress

import pytest

from explorer.files.experiments import save_experiment
from explorer.files.opening import load_experiment
from explorer.files.presets import lesson_or_file_path
from explorer.files.sources import open_source
from explorer.session.ballot import NoPairError, before_and_after, offered_pair
from explorer.session.focus import NotShownError
from explorer.session.frame import ProbeRequests
from explorer.session.voting import Voting, go_on_with_votes
from explorer.spec import edits
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.vote_edits import add_voted_model
from explorer.spec.votes import DOZEN
from tests.session.hall import Hall

LESSON = """
task = { kind = "text" }
training = { steps = 10, seeds = 1, learning_rate = 0.03 }

[[models]]
name = "Base"
width = 8
layers = [{ kind = "mlp" }]

[[models]]
name = "Class"
start = { model = "Base" }
training = { objective = "preferences", steps = 2 }
votes = []

[lesson]
scenes = [
  { title = "Names", show = "writing", pace = "full" },
  { title = "Vote", show = "ballot", model = "Class" },
  { title = "Result", show = "before_after", model = "Class" },
]
"""


@pytest.fixture
def hall(engine, tmp_path):
    """At the ballot, in Present."""
    (tmp_path / "lesson.toml").write_text(LESSON)
    opened = Hall(engine, str(tmp_path / "lesson.toml"))
    opened.classes.present(True)
    opened.go(1)
    return opened


def click(hall, *presses):
    """As the window does: some presses in a row, and then a pause."""
    for by in presses:
        if not (hall.player.ballot and hall.player.ballot.press(by)):
            hall.classes.move(by)
    if hall.player.ballot:
        hall.player.ballot.take_pointed()
    hall.settle()


def test_two_keys_vote_skip_and_take_back(hall):
    voting = hall.player.ballot.voting
    first = voting.pair
    click(hall, 1, 1)
    second = voting.pair
    click(hall, -1)
    third = voting.pair
    click(hall, 1, 1, -1)  # one too many, and back
    assert len({first, second, third}) == 3
    assert voting.votes == (second.vote(for_left=True), third.vote(for_left=False))
    assert [vote.chosen for vote in voting.votes] == [second.left, third.right]
    click(hall, -1, -1)
    assert (len(voting.votes), voting.pair) == (1, third)
    hall.session.undo()
    assert len(voting.votes) == 2


@pytest.mark.parametrize("by", [1, -1])
def test_pressing_on_leaves_the_slide_and_casts_no_vote(hall, by):
    click(hall, by, by, by)
    assert (hall.player.index, hall.session.document.unsaved) == (1 + by, False)


def test_a_dozen_votes_tune_the_model_and_are_no_change_to_the_set_up(hall, tmp_path):
    voting = hall.player.ballot.voting
    for _ in range(DOZEN):
        assert voting.pair.left != voting.pair.right
        click(hall, 1)
    click(hall, -1)  # the last one can be taken back too
    assert len(voting.votes) == DOZEN - 1
    click(hall, -1)
    click(hall, 1)
    assert "After 12 votes" in hall.on_show()[1]
    assert (hall.player.changed, hall.screen().warning) == (False, "")
    click(hall, -1)
    click(hall, -1)  # a ballot that is over is passed as any slide is
    assert (hall.player.index, len(voting.votes)) == (0, DOZEN)

    save_experiment(hall.session.experiment, tmp_path / "lesson.toml")
    assert f'chosen = "{voting.votes[0].chosen}"' in (tmp_path / "lesson.toml").read_text()
    again = open_source(str(tmp_path / "lesson.toml")).experiment
    assert entrants(again)[1].runs[0].key == hall.session.histories[1].spec.key

    hall.go(1)
    assert hall.screen().can_start_again
    hall.player.ballot.take("start_again")
    assert (voting.votes, hall.screen().can_start_again) == ((), False)


def test_restoring_and_going_back_take_back_the_set_up_but_no_vote(hall):
    voting = hall.player.ballot.voting
    hall.go(-1)
    hall.classes.jump(1)
    hall.settle()
    click(hall, 1)
    for back in (hall.classes.go_back, hall.player.restore):
        hall.session.edit(lambda draft: edits.apply(draft, {"models.Class.training.leash": 1}))
        assert (hall.player.changed, hall.player.restoring_would_fit) == (True, True)
        back()
        assert (hall.player.changed, len(voting.votes)) == (False, 1)


def work_on(hall, name):
    """Leave the lesson, and add a model that is voted on, with the probes that Write asks for."""

    def requests_of(frame):
        requests = ProbeRequests()
        for ask in (offered_pair, before_and_after):
            with suppress(NotShownError):
                ask(frame, frame.selected, requests)
        return requests

    hall.player.leave()
    go_on_with_votes(hall.session, name)
    hall.session.take_requests_from(requests_of)
    for _ in range(6):  # as the window does, when an answer leads to a further question
        hall.session.request_frame()
        hall.settle()
    return Voting(hall.session, f"{name} voted")


def test_a_new_model_waits_for_its_votes_and_then_differs_from_its_start(hall):
    def changed():
        frame = hall.session.frame
        rows = before_and_after(frame, frame.selected, ProbeRequests())
        assert {row.prompt for row in rows} == {"ma"}
        return sum(row.before != row.after for row in rows)

    voting, session = work_on(hall, "Base"), hall.session
    session.examples.show_writing(session.writing.with_prompt("ma"))
    for _ in range(DOZEN):
        hall.settle()
        assert changed() == 0
        voting.choose(left=True)
        voting.choose(left=True)  # the next pair is not on screen yet
    hall.settle()
    assert [vote.prompt for vote in voting.votes] == ["ma"] * DOZEN
    assert changed() > 0
    kept = voting.votes[:3] + voting.votes[4:]
    voting.remove(3)
    assert voting.votes == kept


def test_a_model_that_always_writes_the_same_offers_no_pair(hall):
    end = hall.session.task.end
    stubborn = {f"models.Base.weights.readout.classify.bias[{end}]": 900}
    hall.session.edit(lambda draft: edits.apply(draft, stubborn))
    work_on(hall, "Base")
    frame = hall.session.frame
    with pytest.raises(NoPairError, match="no two different answers"):
        offered_pair(frame, frame.selected, ProbeRequests())


def test_on_a_table_votes_are_on_training_prompts_and_the_comparison_on_held_out_ones(hall):
    table = {"kind": "table", "corpus": "story_questions", "targets": "answer"}
    hall.session.edit(lambda draft: draft.but(task=table, models=draft.models[:1], lesson=None))
    voting, task = work_on(hall, "Base"), hall.session.task
    pair, frame = voting.pair, hall.session.frame
    compared = {row.prompt for row in before_and_after(frame, frame.selected, ProbeRequests())}
    held_out = {row.pair.prompt for row in task.scored}
    assert len(compared) > 1
    assert compared <= held_out
    assert pair.prompt not in {"", *held_out}
    voting.choose(left=False)
    voting.tune()
    assert (voting.votes, hall.session.document.problems) == ((pair.vote(for_left=False),), ())


def test_a_lesson_that_has_fixed_its_models_gets_no_voted_one():
    names = load_experiment(lesson_or_file_path("names"))
    assert len(add_voted_model(names, 0, "").models) == len(names.models) + 1
    with pytest.raises(BadInputError, match="has fixed its set-up"):
        add_voted_model(names.but(lesson=names.lesson.but(hide=["models"])), 0, "")
