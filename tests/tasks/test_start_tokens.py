"""A race's text or table in the tokens of a small start: the same data, honestly counted."""

import math
from dataclasses import replace
from itertools import product

import pytest

from explorer.tasks.data import held_out, training_batch
from explorer.tasks.kinds.table import TableSpec
from explorer.tasks.kinds.text import TextSpec
from explorer.tasks.registry import task_of
from explorer.tasks.texts.corpora import corpus
from explorer.tasks.texts.prepared import LentTokens

STORIES = corpus("stories")[:60_000]


def scored_text(spec, tested=None):
    """What the held-out targets spell, without the spaces, which words leave out."""
    batch = held_out(spec, tested, 128) if tested else held_out(spec)
    return task_of(spec).vocabulary.decode(batch.targets[batch.scored]).replace(" ", "")


def lender(**settings):
    return TextSpec(**settings).tokens_to_lend()


def test_a_start_with_the_races_own_tokens_changes_nothing():
    race = TextSpec()
    assert race.with_tokens_of(lender()) == race
    assert race.with_tokens_of(lender(tokens="bpe")) != race


@pytest.mark.parametrize("by", ["lines", "stream"])
@pytest.mark.parametrize("tokens", ["characters", "words", "bpe"])
def test_a_start_of_characters_is_scored_on_the_very_characters_of_the_race(by, tokens):
    race = TextSpec(corpus="stories", by=by, tokens=tokens, length=12)
    own = race.with_tokens_of(lender(corpus="stories", by="stream", length=20))
    assert scored_text(own) == scored_text(race)
    assert task_of(own).shape.length == 20  # longer passages take several rows
    assert task_of(own).per_character(1.5) == 1.5


def test_a_start_of_sub_words_is_charged_for_the_characters_that_its_tokens_cover():
    race = TextSpec(length=5)  # which cuts most names
    own = race.with_tokens_of(lender(tokens="bpe"))
    batch, task = held_out(own), task_of(own)
    covered = len(scored_text(own))
    assert 0.7 * len(scored_text(race)) < covered <= len(scored_text(race))
    assert task.per_character(2.0) == pytest.approx(2.0 * batch.scored.sum() / covered)


@pytest.mark.parametrize("tokens", ["characters", "words", "bpe"])
def test_a_start_keeps_its_tokens_and_gets_one_for_all_that_training_has(tokens):
    start = lender(tokens=tokens, contents=corpus("names")[:3000] * 2)  # which has no spaces
    race = TextSpec(contents=STORIES, by="stream")
    task = task_of(race.with_tokens_of(start))
    assert set(task.classes) > set(start.vocabulary.names)
    assert task.vocabulary.decode(task.training) == task.training_text
    old, new = start.vocabulary, task.vocabulary
    line = corpus("names")[:100]
    assert new.spelt_out(new.encode(line)) == old.spelt_out(old.encode(line))


def test_what_finds_no_room_among_the_tokens_is_noted_and_paid_for(monkeypatch):
    start = lender()
    monkeypatch.setattr("explorer.spec.limits.VOCABULARY", len(start.vocabulary.names) + 1)
    own = TextSpec(contents=STORIES[:9000], by="stream").with_tokens_of(start)
    task, batch = task_of(own), held_out(own)
    assert set(task.classes) - set(start.vocabulary.names) == {"␣"}  # the commonest
    assert any('"."' in note and "are read as <?>" in note for note in task.notes)
    unknown = (batch.targets == task.vocabulary.unknown).sum() / batch.scored.sum()
    letters = task.vocabulary.letters
    each = math.log(sum(letters.values()) + len(letters) + 1)
    assert task.per_character(0) == pytest.approx(unknown * each)


def test_it_trains_on_the_races_training_text_alone():
    race = TextSpec()
    own = race.with_tokens_of(lender(tokens="bpe"))
    batch, vocabulary = training_batch(own, 0, 0, 500), task_of(own).vocabulary
    lines = {vocabulary.decode(row[row >= 0]) for row in batch.targets}
    assert lines <= {f"{line}\n" for line in task_of(race).training_text.split()}


def test_a_test_set_is_cut_into_the_starts_tokens_too():
    race = TextSpec(corpus="stories", by="stream", tokens="words", length=8)
    own, longer = race.with_tokens_of(lender(corpus="stories", by="stream")), race.but(length=16)
    assert scored_text(own, longer) == scored_text(race, longer)
    assert held_out(own, longer, 128).tokens.shape[1] == 128


def test_lent_tokens_hold_no_text_and_are_passed_on():
    lent = lender(corpus="stories", by="stream", tokens="bpe")
    assert len(stored := lent.model_dump_json()) < 20_000
    assert LentTokens.model_validate_json(stored).digest == lent.digest
    passed_on = TextSpec().with_tokens_of(lent).tokens_to_lend()
    assert set(passed_on.vocabulary.names) > set(lent.vocabulary.names)
    assert TextSpec().with_tokens_of(passed_on).tokens_to_lend() == passed_on


def test_a_start_without_a_newline_gets_one_to_read_lines():
    one_line = lender(contents=STORIES.replace("\n", " "), by="stream")
    assert scored_text(TextSpec().with_tokens_of(one_line)) == scored_text(TextSpec())


def table(letters, size=3):
    """Each row's target says whether its first letter is the table's last."""
    rows = (" ".join(row) for row in product(letters, repeat=size))
    lines = [f"{row},{'yes' if row[0] == letters[-1] else 'no'}" for row in rows]
    return TableSpec(contents="\n".join(["text,label", *lines]), input="text", target="label")


def named_rows(spec):
    task, batch = task_of(spec), held_out(spec)
    return {(task.text(batch.row(i)), task.classes[batch.targets[i, 0]]) for i in range(len(batch))}


def test_a_table_keeps_its_rows_beside_the_tokens_of_its_start():
    race, start = table("cdef"), table("abcdef", 4)
    own = race.with_tokens_of(start.tokens_to_lend())
    assert named_rows(own) == named_rows(race)
    assert task_of(own).shape == replace(task_of(start).shape, padded=True)  # its rows are shorter
    assert race.with_tokens_of(race.tokens_to_lend()) == race


def test_a_table_gets_the_tokens_that_its_start_lacks():
    race = table("abcxy")
    own = race.with_tokens_of(table("abcd").tokens_to_lend())
    assert named_rows(own) == named_rows(race)
    assert set(task_of(own).fields[0]) == {*"abcdxy", "<?>"}
