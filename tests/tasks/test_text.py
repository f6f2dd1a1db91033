import math
import random
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.files.format_1 import merges as format_1_merges
from explorer.spec.problems import BadInputError
from explorer.tasks.baselines import counting_baselines
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.registry import task_of
from explorer.tasks.texts import vocabulary
from explorer.tasks.texts.corpora import corpus
from explorer.tasks.texts.merges import learn_merges, merged
from explorer.tasks.texts.vocabulary import learn_vocabulary
from tests.strategies import LINES, seeded, task

KINDS = ("characters", "words", "bpe")
STORIES = corpus("stories")[:40_000]


def texts(spec, batch):
    return [task_of(spec).text(batch.row(index)) for index in range(len(batch))]


def test_a_storys_end_recalls_the_thing_of_its_beginning():
    for story in STORIES.splitlines()[:-1]:
        first, *_, last = story.split(". ")
        assert first.split()[4] in last.rstrip(".").split()


def test_a_repeated_line_is_on_one_side_and_every_kind_of_token_has_the_same_split():
    specs = [task("text", contents=LINES * 3, tokens=tokens) for tokens in KINDS]
    assert len({task_of(spec).training_text for spec in specs}) == 1
    unseen = set(texts(specs[0], held_out(specs[0])))
    assert len(unseen) == 12
    assert unseen.isdisjoint(texts(specs[0], training_batch(specs[0], 0, 0, 3000)))


def test_a_line_that_is_cut_is_counted_and_has_no_false_end():
    spec = task("text", contents=LINES, length=4)
    batch = training_batch(spec, 0, 0, 200)
    assert "Cut 108 lines of 117" in " ".join(task_of(spec).notes)
    for index, line in enumerate(texts(spec, batch)):
        assert (task_of(spec).end in batch.targets[index]) == (len(line) == 2)


def test_a_text_reads_the_same_however_it_was_saved():
    untidy = "\n \n" + LINES.replace("\n", " \n\n").replace("a", "a\u0301").rstrip()
    one, other = (task_of(task("text", contents=x)) for x in (LINES.replace("a", "á"), untidy))
    assert (one.classes, one.training.tolist()) == (other.classes, other.training.tolist())


@seeded(150)
@given(
    st.lists(st.sampled_from([*'ab \n\t"(é,', "👍🏽", "cd", " ab", "कि"]), min_size=1),
    st.sampled_from(KINDS),
)
def test_tokens_give_the_text_back(parts, kind):
    text = "".join(parts).replace(",", ", ")
    learned = learn_vocabulary([f"{text}\n{text}\n"], kind, 50)
    assert learned.decode(learned.encode(text).tolist()) == text
    assert len(set(learned.names)) == len(learned.names) or kind == "bpe"


@pytest.mark.parametrize("kind", KINDS)
def test_cutting_a_long_text_in_chunks_changes_nothing(kind, monkeypatch):
    learned = learn_vocabulary([STORIES], kind, 200)
    whole = learned.encode(STORIES)
    monkeypatch.setattr(vocabulary, "_CHUNK", 700)
    np.testing.assert_array_equal(learned.encode(STORIES), whole)


def plain_merges(words, first, most):
    """Counts every pair anew before each merge."""
    merges = []
    for token in range(first, first + most):
        counts = Counter()
        for word, count in words:
            for pair in pairwise(word):
                counts[pair] += count
        best = min(counts, key=lambda pair: (-counts[pair], pair), default=None)
        if not best or counts[best] < 2:
            break
        merges.append(best)
        for word, _ in words:
            at = 0
            while at < len(word):
                if tuple(word[at : at + 2]) == best:
                    word[at : at + 2] = [token]
                at += 1
    return merges


@seeded(100)
@given(
    st.dictionaries(
        st.lists(st.integers(0, 2), min_size=1, max_size=9).map(tuple), st.integers(1, 5)
    )
)
@pytest.mark.parametrize("learn", [learn_merges, format_1_merges.learn_merges])
def test_merges_agree_with_a_plain_implementation(learn, words):
    theirs = [(list(word), count) for word, count in words.items()]
    merges = learn(words, 3, 12)
    assert merges == plain_merges(theirs, 3, 12)
    assert merged(list(words), 3, merges) == [word for word, _ in theirs]


@pytest.mark.parametrize("by", ["lines", "stream"])
def test_counted_baselines_agree_with_plain_counting(by):
    spec = task("text", contents=corpus("names")[:20_000], by=by, length=12)
    made, batch = task_of(spec), held_out(spec)
    training, after = made.training.tolist(), defaultdict(Counter)
    for at, token in enumerate(training):
        for order in range(min(at, 2) + 1):
            after[tuple(training[at - order : at])][token] += 1
    losses = [[], [], []]
    for row, position in np.argwhere(batch.scored):
        target, chance = batch.targets[row, position], 1 / len(made.classes)
        for order in range(3):
            context = tuple(batch.tokens[row, position + 1 - order : position + 1, 0].tolist())
            if len(context) == order and (seen := after[context]):
                chance = (seen[target] + len(seen) * chance) / (seen.total() + len(seen))
            losses[order].append(-math.log(chance))
    assert list(counting_baselines(spec).values()) == pytest.approx(np.mean(losses, axis=1))


def test_giving_up_on_words_does_not_flatter_the_loss_per_character():
    """Every word is new, so a model can reach a loss per token of nearly 0."""
    letters = random.Random(0)
    text = " ".join("".join(letters.choices("abcdefgh", k=9)) for _ in range(3000))
    made = task_of(task("text", contents=text, by="stream", tokens="words"))
    assert made.per_character(0.0) >= 0.9 * math.log(8)  # the source's entropy
    assert "go by the loss per character" in " ".join(made.notes)


def test_a_test_set_has_the_trained_tokens_and_no_trained_line():
    trained = task("text", contents=LINES)
    seen = task_of(trained).training_text.split()[0]
    batch = held_out(trained, task("text", contents=f"{seen}\ncabcab\nxa\n"))
    assert set(texts(trained, batch)) == {"cabcab", "<?>a"}
    with pytest.raises(BadInputError, match="training has seen"):
        held_out(trained, trained.but(by="stream"))


def test_a_prompt_is_read_forgivingly():
    made = task_of(task("text", corpus="stories", tokens="words"))
    names = [made.classes[token] for token in made.prompt_tokens("mia  Found a dragon. ")]
    assert names == ["↵", "Mia", "found", "a", "<?>", "."]


def test_a_long_text_of_few_different_lines_has_both_sides():
    made = task_of(task("text", contents="yes\n" * 40_000 + "no\n"))
    assert sorted(map(len, (made.training, made.held_out))) == [len("\nno\n"), 1 + 4 * 40_000]
