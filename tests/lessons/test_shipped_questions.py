"""What the shipped lessons' questions have in common. test_screens.py answers them."""

from collections import Counter

import pytest

from explorer.lessons.library import catalogue

LESSONS = {entry.name: entry.lesson for entry in catalogue() if not entry.lesson.challenge}


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_has_two_or_three_questions_and_something_to_do(name):
    questions = LESSONS[name].questions
    assert len(questions) in (2, 3)
    assert any(question.is_activity for question in questions)
    for question in questions:
        if question.is_activity:
            assert all([question.why, question.see]), question.title
        for option in question.options:
            assert option.why, option.text
            assert option.right or option.see or question.see, option.text


def test_neither_its_place_nor_its_length_gives_the_right_option_away():
    choices = [x.options for lesson in LESSONS.values() for x in lesson.questions if x.options]
    choices = [options for options in choices if any(option.right for option in options)]
    places = Counter([option.right for option in options].index(True) for options in choices)
    longest = sum(max(options, key=lambda x: len(x.text)).right for options in choices)
    assert max(places.values()) < len(choices) / 2
    assert longest < len(choices) / 2
