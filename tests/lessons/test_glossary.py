import pytest

from explorer.lessons import glossary
from explorer.lessons.library import catalogue

LESSONS = [entry for entry in catalogue() if not entry.lesson.challenge]


def words(text):
    plain, uses = glossary.find_terms(text)
    return plain, [(plain[use.start : use.end], use.term.word, use.defines) for use in uses]


def test_only_stars_around_a_term_are_markup():
    assert words("*Queries* meet *keys*, 2 * 3 *times*, in a head.") == (
        "Queries meet keys, 2 * 3 *times*, in a head.",
        [("Queries", "query", True), ("keys", "key", True), ("head", "head", False)],
    )


@pytest.mark.parametrize("text", ["ahead of the keyboard", "{attention}", "{dense_size}"])
def test_a_part_of_a_word_or_of_a_figures_name_is_no_term(text):
    assert words(text) == (text, [])


@pytest.mark.parametrize("entry", LESSONS, ids=lambda entry: entry.name)
def test_a_lesson_defines_each_term_once_where_it_first_appears(entry):
    defined = set()
    for index, slide in enumerate(entry.lesson.slides):
        texts = list(glossary.slide_texts(entry.experiment, slide))
        uses = [use for text in texts for use in glossary.find_terms(text)[1] if not use.term.basic]
        notes = glossary.footnotes(entry.experiment, index)
        assert not defined & set(notes)
        defined |= {*notes, *(use.term for use in uses if use.defines)}
        assert {use.term for use in uses} <= defined
        assert len(notes) <= 3


def test_the_short_class_opens_with_the_idea_and_then_the_diagram():
    first, second, *_ = next(x for x in LESSONS if x.name == "why-attention").lesson.slides
    assert {"token", "attention"} <= {
        u.term.word for u in glossary.find_terms(first.text)[1] if u.defines
    }
    assert [pane.kind for pane in second.show] == ["diagram"]
    defined = {use.term.word for use in glossary.find_terms(second.text)[1] if use.defines}
    assert {"head", "query", "key", "value"} <= defined


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("softmax", "by-hand"),
        ("Vanishing", "shortcuts"),
        ("positional encoding", "word-order"),
        ("embedding", "by-hand"),
    ],
)
def test_search_finds_what_a_lesson_teaches(search, found):
    names = [entry.name for entry in catalogue() if entry.matches(search)]
    assert found in names
    assert len(names) < 6
