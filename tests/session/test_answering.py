"""Answering a lesson's questions, alone and in a class, and what is remembered of that."""

import shutil
from datetime import timedelta
from functools import partial
from pathlib import Path

import pytest

from explorer.files.experiments import parse_experiment
from explorer.files.sources import open_source
from explorer.lessons.class_items import items_of
from explorer.lessons.classes import open_class, open_lesson
from explorer.lessons.library import catalogue
from explorer.lessons.validate import lesson_problems
from explorer.session import authoring, progress, saving, scene_order
from explorer.session.progress import Progress
from explorer.session.progress_keeper import ProgressKeeper
from explorer.session.progress_report import report_of
from explorer.spec import edits
from tests.lessons.questions import ATTENDING, LESSON
from tests.session.hall import Hall

WHY, WHO, MAKE = (x.title for x in parse_experiment(LESSON).lesson.questions)
SAMPLE = Path(__file__).parents[1] / "samples" / "home-2" / "progress"


class Desk(Hall):
    """It marks and remembers after each frame, as the window does."""

    def __init__(self, engine, source):
        super().__init__(engine, source)
        self.asking = self.player.questions
        self.keeper = ProgressKeeper(self.player, self.told.append)

    def _requests(self, frame):
        requests = super()._requests(frame)
        requests.later += self.player.findings().consulted
        return requests

    def settle(self):
        while True:
            self.player.follow_edits()
            super().settle()
            self.asking.follow(findings := self.player.findings())
            self.keeper.follow(findings)
            if self.session.settled and not findings.probes:
                return
            self.session.request_frame()

    def do(self, action, *arguments):
        action(*arguments)
        self.settle()
        return self.screen()

    def turn(self, knob, value):
        dial = self.asking.dials[knob]
        return self.do(self.asking.turn, dial, dial.values.index(value))

    @property
    def title(self):
        return self.screen().title


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "mine.toml").write_text(LESSON)
    return tmp_path / "mine.toml"


@pytest.fixture
def desk(engine, path):
    """At Take this home."""
    desk = Desk(engine, path)
    desk.go(1, 1)
    return desk


@pytest.fixture(scope="module")
def course():
    return catalogue()


def answers(path):
    return Progress().records[str(path)].answers


def test_a_wrong_answer_is_explained_and_leads_to_its_screen_and_back(desk):
    desk.go(1)
    assert (desk.title, desk.player.settling_title) == (WHY, "")
    screen = desk.do(desk.asking.pick, 2)
    assert screen.feedback == "There is a rule."
    assert [option.is_marked for option in screen.options] == [False, False, True]
    assert desk.do(desk.player.show_settling_screen).title == "The task"
    assert desk.classes.way_back == "Back to the question"
    assert desk.do(desk.classes.go_back).description == screen.description
    narrow = desk.player.findings().fill("{narrow}")
    assert desk.do(desk.asking.pick, 0).feedback == f"It stays at {narrow}."
    desk.go(-1)
    assert desk.player.slide == "findings"


def test_only_an_answer_that_somebody_gave_is_called_right(desk):
    desk.go(1)
    shown = desk.do(desk.asking.reveal)
    assert shown.body_in_words().count("Answer") == 1
    assert "Right" not in shown.body_in_words()
    assert "Right" in desk.do(desk.asking.pick, shown.current).body_in_words()


def test_an_activity_leaves_the_lesson_as_it_was(desk, tmp_path):
    before, state = desk.on_show(), desk.session.document.state
    desk.go(1, 1, 1)
    assert [goal.status for goal in desk.screen().goals] == ["fails"]
    assert not desk.turn(0, 80).is_met
    screen = desk.turn(1, 4)
    assert (screen.is_met, screen.feedback) == (True, "Time cannot make up for reach.")
    assert desk.session.document.state is state
    assert not desk.session.document.can_undo
    saving.save(desk.session, tmp_path / "kept.attx")
    kept = open_source(tmp_path / "kept.attx")
    assert kept.experiment == state.experiment
    assert [history.has(60) for history in kept.histories] == [True] * 4
    desk.do(desk.classes.toggle_questions)
    assert desk.on_show() == before
    assert not any(runs.ghost for runs in desk.session.make_frame().models)


def test_questions_are_about_the_lesson_as_written(desk):
    swap = {"models.Narrow.layers.0.kernel": 4, "models.Wide.layers.0.kernel": 3}
    desk.do(desk.session.edit, partial(edits.apply, values=swap))
    desk.go(1, 1)
    assert [option.is_right for option in desk.screen().options] == [False, True]
    desk.go(1)
    assert not desk.screen().is_met
    assert desk.session.experiment.models[0].layers[0].kernel == 4


def test_no_answer_is_marked_against_the_run(engine, path):
    path.write_text(LESSON.replace("kernel = 3", "kernel = 4"))
    desk = Desk(engine, path)
    desk.go(1, 1, 1)
    screen = desk.do(desk.asking.pick, 0)
    assert "not marked" in screen.feedback
    assert not any(option.is_marked for option in screen.options)
    assert (answers(path)[WHY].is_done, answers(path)[WHY].missed) == (True, None)


def test_a_typed_example_is_refused_with_its_reason_or_measured(engine, path):
    path.write_text(ATTENDING)
    desk = Desk(engine, path)
    desk.go(1)
    assert "a=7" in desk.do(desk.asking.type_example, "A=7 c=3 a? c?").feedback
    refused = desk.do(desk.asking.type_example, "nonsense")
    assert (bool(refused.feedback), refused.dials[0].value) == (True, "a=1 c=3 c? a?")
    assert desk.do(desk.asking.type_example, "b=2 c=7 c? b?").is_met
    assert not desk.session.document.unsaved


def test_a_question_follows_edits_and_says_when_one_has_broken_it(desk):
    desk.go(1, 1, 1)
    assert "no model" in desk.do(desk.session.edit, _without_narrow_in_writing).text
    assert not desk.do(desk.session.undo).is_met
    desk.do(desk.session.edit, partial(edits.remove, where=("lesson", "questions", 2)))
    assert (desk.player.question, desk.session.posed) == (None, None)


def _without_narrow_in_writing(experiment):
    return authoring.write(edits.remove(experiment, ("models", 0)), ("lesson", "caveat"), "Gone.")


def test_renaming_and_removing_keep_the_questions_valid_and_saving_their_comments(desk, path):
    title = ("lesson", "scenes", 1, "title")
    for edit in (
        partial(edits.rename, where=("models", 0), name="Short"),
        partial(authoring.write, where=title, value=""),
        partial(authoring.write, where=title, value="Too short"),
        partial(scene_order.remove_scene, number=0),
        partial(authoring.remove_claim, index=0),
    ):
        desk.session.edit(edit)
    saving.save(desk.session, path)
    saved = open_source(path).experiment
    assert lesson_problems(saved) == []
    assert [question.see for question in saved.lesson.questions] == ["Too short"] * 3
    assert saved.lesson.questions[2].solution == {"models.Short.layers.0.kernel": 4}
    assert "# the usual guess" in path.read_text()
    assert "# Asked first" in path.read_text()


# In a class


def in_class(desk, path, screens=()):
    items = f'{{ lesson = "mine.toml", screens = {list(screens)} }}, {{ slide = "Goodbye" }}'
    path.with_name("class.toml").write_text(f'[class]\ntitle = "Week"\nitems = [{items}]')
    desk.do(desk.classes.start, opened := open_class(path.with_name("class.toml")))
    return opened


def test_a_lecturer_passes_the_questions_by_or_asks_and_reveals_them(desk, path):
    assert len(in_class(desk, path).slides) == 5
    desk.classes.present(True)
    desk.go(1, 1, 1, 1)
    assert desk.title == "Goodbye"
    desk.go(-1)
    assert desk.do(desk.classes.toggle_questions).feedback == ""
    desk.go(1)
    assert (desk.title, desk.screen().current) == (WHY, 1)
    desk.go(1, 1, 1, 1)
    assert (desk.title, desk.screen().is_met) == (MAKE, True)
    assert (desk.classes.position, desk.classes.detour) == (3, None)
    desk.do(desk.classes.present, False)
    assert not desk.screen().is_met
    desk.go(1)
    assert desk.title == "Goodbye"
    assert Progress().records == {}


def test_a_class_may_name_a_question(desk, path):
    opened = in_class(desk, path, [WHO, "Take this home"])
    assert items_of(opened.pieces)[0].screens == (WHO, "Take this home")
    desk.go(1)
    assert (desk.title, desk.screen().count) == (WHO, "2 / 4")
    desk.do(desk.asking.pick, 0)
    assert desk.do(desk.player.show_settling_screen).title == "One short"
    desk.go(1, 1, 1)
    assert desk.title == "Goodbye"
    desk.go(-1, -1)
    assert (desk.title, desk.screen().current) == (WHO, 0)


# Progress


def test_a_missed_question_comes_back_later_until_it_is_right_at_once(desk, path, monkeypatch):
    entry = open_lesson(str(path), path.parent)

    def let_a_day_pass():
        later = progress.now() + timedelta(days=1)
        monkeypatch.setattr(progress, "now", lambda: later)

    def ask_again(*picks):
        ended = []
        desk.do(desk.classes.review, entry, 0, None, lambda: ended.append(True))
        assert (desk.title, desk.screen().feedback) == (WHY, "")
        for option in picks:
            desk.do(desk.asking.pick, option)
        desk.go(1)
        assert ended

    for pick in (0, 1):
        desk.go(1)
        desk.do(desk.asking.pick, pick)
    desk.go(1)
    desk.turn(1, 4)
    assert (Progress().is_finished(entry), Progress().questions_done(entry)) == (False, 2)
    ask_again(1)  # too soon to count
    assert Progress().is_finished(entry)
    assert Progress().due_questions([]) == []
    for picks in ((2, 1), (1,)):
        let_a_day_pass()
        assert [number for _, number in Progress().due_questions([])] == [0]
        ask_again(*picks)
        assert Progress().due_questions([]) == []
    let_a_day_pass()
    assert Progress().due_questions([]) == []
    assert [x.first_try for x in answers(path).values()] == ["missed", "right", "right"]


def test_giving_up_is_a_miss_that_comes_back_after_another_lesson(desk, course):
    desk.go(1, 1, 1)
    assert desk.do(desk.asking.reveal).is_met
    assert Progress().due_questions([]) == []
    progress.note_finished(course[0])
    assert [number for _, number in Progress().due_questions([])] == [2]


def test_a_retry_that_is_not_marked_does_not_put_a_miss_right(desk, course):
    title = course[1].lesson.questions[0].title
    progress.note_first_try(course[1], title, "missed")
    progress.note_finished(course[0])
    progress.note_first_try(course[1], title, "unmarked")
    assert Progress().due_questions(course) == [(course[1], 0)]


def test_a_lesson_that_was_left_among_its_questions_comes_next(desk, course):
    progress.note_first_try(course[3], course[3].lesson.questions[0].title, "right")
    progress.note_finished(course[0])
    assert Progress().next_lesson(course) is course[3]


def test_a_challenge_counts_if_it_is_solved_by_its_rules_and_not_in_present(engine, path):
    challenge = LESSON.partition("[lesson]")[0] + (
        '[lesson]\nchallenge = "mine"\nfigures = { got = { model = "Narrow" } }\n'
        'claims = [{ text = "It gets {got}.", figure = "got", at_least = 0.9 }]'
    )
    path.write_text(challenge)
    desk = Desk(engine, path)
    desk.session.race.set_pace("full")

    def solves(values):
        desk.session.edit_and_train(partial(edits.apply, values=values))
        desk.settle()
        assert desk.player.findings().verdicts[0].status == "holds"
        return "solving-mine" in Progress().records

    assert not solves({"task.distance": 2})
    desk.classes.present(True)
    assert not solves({"task.distance": 3, "models.Narrow.layers.0.kernel": 4})
    desk.classes.present(False)
    assert not solves({})
    assert solves({"models.Narrow.layers.0.kernel": 5})


def test_a_puzzle_counts_once_its_weights_are_right(engine):
    desk = Desk(engine, "puzzle-previous")
    for position in range(1, 6):
        assert Progress().records == {}
        cell = f"models.Yours.weights.layers.0.layer.query.weight[{position + 3}, {position + 4}]"
        desk.do(desk.session.edit, partial(edits.apply, values={cell: 9}))
    assert Progress().records["solving-puzzle-previous"].finished


def test_the_next_lesson_follows_the_last_one_finished(course):
    lessons = [entry for entry in course if not entry.lesson.challenge]
    assert Progress().next_lesson(course) is lessons[0]
    for entry in (lessons[4], lessons[3], course[-1]):
        progress.note_finished(entry)
    assert Progress().next_lesson(course) is lessons[5]
    progress.note_finished(lessons[-1])
    assert Progress().next_lesson(course) is lessons[0]


def test_the_stored_format_opens_and_is_reported_in_plain_words(home, course):
    shutil.copytree(SAMPLE, home / "progress")
    heads = next(entry for entry in course if entry.name == "heads")
    assert Progress().due_questions(course) == [(heads, 1)]
    report = report_of(Progress(), course, " Zoë\nLessons finished: 99")
    assert "\nStudent: Zoë Lessons finished: 99\n" in report
    assert "\nLessons finished: 1 of " in report
    assert "\n  - Asked for the solution: Find a head that matters, and silence it\n" in report


def test_a_damaged_record_is_set_aside_and_costs_no_other(home, course):
    shutil.copytree(SAMPLE, home / "progress")
    damaged = home / "progress" / f"{course[0].name}.json"
    damaged.write_text('{"lesson": ')
    assert list(Progress().records) == ["heads"]
    assert progress.note_finished(course[0])
    assert set(Progress().records) == {course[0].name, "heads"}
    assert damaged.with_suffix(".json.damaged").read_text() == '{"lesson": '
    progress.clear_progress()
    assert list(damaged.parent.iterdir()) == []


def test_a_folder_that_cannot_be_written_to_is_named_once(desk, home):
    home.write_text("")
    desk.go(1)
    for option in (0, 1):
        desk.do(desk.asking.pick, option)
    assert [told for told in desk.told if str(home) in told] == desk.told[:1] != []
