"""Held-out data is new to a model, and like its training data."""

import math
import random
import re
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis import trust
from explorer.analysis.cadence import stop_stride_of
from explorer.analysis.plan import cannot_test
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec
from explorer.spec.run import tested_task as changed_for_testing
from explorer.spec.training import Training
from explorer.tasks.baselines import baselines
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.data import tested_task_of as as_a_test
from explorer.tasks.registry import task_of
from explorer.tasks.scoring import TEST_ROWS
from explorer.tasks.texts import copies
from explorer.tasks.texts.tidying import without_gutenberg_licence
from explorer.training.run import train_run
from tests.strategies import model, seeded, task

KINDS = ("characters", "words", "bpe")
_BOOK = "PROJECT GUTENBERG EBOOK"
RESPELLINGS = (str, str.upper, str.capitalize, "{}.".format, "({})!".format)


def noise(chance, words, size=4):
    return " ".join("".join(chance.choices("abcdefgh", k=size)) for _ in range(words))


def table(rows):
    return "text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in rows)


def inputs(batch):
    return [tuple(batch.row(index)[:, 0].tolist()) for index in range(len(batch))]


def training_rows(spec):
    """All of them, and not a sample."""
    made = task_of(spec)
    if spec.kind == "table":
        every = made.every_input()
        return made.batch(every[~made.is_held_out(every)])
    return made.batch(made.draw_from_split(np.random.default_rng(0), 10_000, held_out=False))


def plain(made, row):
    """As a memoriser reads an input: without capitals, spacing or punctuation."""
    text = "".join(made.fields[0][token] for token in row).replace("<?>", "Q")
    return re.sub(r"[^a-z]", "", text.lower())


@seeded(25)
@given(
    st.integers(0, 10**6),
    st.sampled_from(["words", "spaces", "characters"]),
    st.sampled_from([0, 6, 12]),
    st.sampled_from([40, 4096]),
)
def test_a_memoriser_of_random_labels_stays_at_the_best_guess(seed, tokens, length, vocabulary):
    """Each sentence comes in several spellings, and with several endings that a cut removes."""
    chance = random.Random(seed)
    words, rows = noise(chance, 50).split(), []
    for _ in range(100):
        sentence, label = " ".join(chance.choices(words, k=13)), chance.choice("xy")
        for respelt in chance.sample(RESPELLINGS, 3):
            ending = f" {chance.choice(words)}" if length else ""
            rows.append((respelt(sentence + ending), label))
    settings = {"tokens": tokens, "length": length, "vocabulary": vocabulary}
    spec = task("table", contents=table(rows), **settings)
    made, trained, tested = task_of(spec), training_rows(spec), held_out(spec)
    assert set(inputs(tested)).isdisjoint(inputs(trained))
    assert set(inputs(training_batch(spec, 0, 0, 500))) <= set(inputs(trained))
    memory = dict(
        zip((plain(made, x) for x in inputs(trained)), trained.targets[:, 0], strict=True)
    )
    usual, right = np.bincount(trained.targets[:, 0]).argmax(), tested.targets[:, 0]
    answers = [memory.get(plain(made, row), usual) for row in inputs(tested)]
    assert np.mean(answers == right) == np.mean(usual == right)


@seeded(20)
@given(
    st.integers(0, 10**6),
    st.sampled_from(["lines", "stream"]),
    st.sampled_from(KINDS),
    st.sampled_from([16, 40]),
    st.sampled_from([1, 2, 12]),
)
def test_a_memoriser_of_a_random_text_predicts_nothing(seed, by, tokens, length, times):
    """Paragraphs recur, in other spellings. As lines, they differ in what a cut removes."""
    chance = random.Random(seed)
    words = noise(chance, 30).split()
    paragraphs = [" ".join(chance.choices(words, k=45)) for _ in range(40)]
    lines = [
        chance.choice(RESPELLINGS[:4])(f"{paragraph} {chance.choice(words)}")
        for paragraph in paragraphs * times
    ]
    chance.shuffle(lines)
    spec = task("text", contents="\n".join(lines), by=by, tokens=tokens, length=length)
    made, tested = task_of(spec), held_out(spec)
    assert not made.prepared.flaw
    assert set(inputs(tested)).isdisjoint(inputs(training_rows(spec)))
    # Eight words in a row are one chance in 30 to the eighth.
    trained = re.sub(r"[^a-z]", "", made.training_text.lower())
    for row in inputs(tested):
        seen = re.sub(r"[^a-z]", "", made.vocabulary.decode(row).lower())
        assert not any(seen[at : at + 32] in trained for at in range(len(seen) - 31))


def test_rows_stay_together_that_differ_only_in_capitals_and_in_words_that_get_no_token():
    chance = random.Random(0)
    words = noise(chance, 10).split()
    sentences = [" ".join(chance.choices(words, k=5)) for _ in range(100)]
    rows = [
        (f"{respelt(sentence)} {noise(chance, 1, size=9)}", "xy"[number % 2])
        for number, sentence in enumerate(sentences)
        for respelt in (str, str.upper)
    ]
    spec = task("table", contents=table(rows), tokens="spaces", vocabulary=21)
    tested, trained = (
        {plain(task_of(spec), row) for row in inputs(batch)}
        for batch in (held_out(spec), training_rows(spec))
    )
    assert {text[-1] for text in tested} == {"q"}  # the unknown token
    assert tested.isdisjoint(trained)


def test_a_network_that_learns_random_labels_by_heart_stays_at_the_best_guess():
    chance = random.Random(0)
    words = noise(chance, 60).split()
    sentences = [(" ".join(chance.choices(words, k=8)), chance.choice("xy")) for _ in range(200)]
    rows = [(respelt(text), label) for text, label in sentences for respelt in RESPELLINGS[::2]]
    spec = task("table", contents=table(rows))
    run = RunSpec(spec, model("conv", readout="max"), Training(learning_rate=0.01), 0)
    last = train_run(run, 200).measurements[200]
    assert last["train_accuracy"] > 0.95
    assert last["accuracy"] < baselines(spec).best_guess + trust.uncertainty(0.5, spec)


@seeded(60)
@given(st.integers(0, 10**6), st.lists(st.integers(1, 60), min_size=2, max_size=8))
def test_a_class_of_five_rows_is_on_both_sides_and_has_its_share(seed, sizes):
    chance = random.Random(seed)
    rows = [(noise(chance, 4), f"c{i}") for i, size in enumerate(sizes) for _ in range(size)]
    spec = task("table", contents=table(rows), targets="per_row")
    held = Counter(task_of(spec).classes[x] for x in held_out(spec).targets[:, 0])
    for index, size in enumerate(sizes):
        assert size // 5 <= held[f"c{index}"] <= math.ceil(size / 5)


def test_a_rare_tag_and_a_class_that_only_shares_its_rows_are_on_both_sides():
    for seed in range(20):
        chance = random.Random(seed)
        rows = [(noise(chance, 3), "n n n") for _ in range(60)]
        rows += [(noise(chance, 3), f"v {chance.choice('abcde')} n") for _ in range(5)]
        spec = task("table", contents=table(rows))
        verb = task_of(spec).classes.index("v")
        assert verb in held_out(spec).targets
        assert verb in training_rows(spec).targets


def test_a_rare_class_of_a_large_table_is_among_the_scored_rows():
    chance = random.Random(0)
    spec = task("table", contents=table((noise(chance, 3), "xy"[n < 6]) for n in range(6000)))
    assert Counter(held_out(spec).targets[:, 0].tolist()) == {0: 256, 1: 1}


@pytest.mark.parametrize("letters", ["()", "Aa"])
def test_punctuation_or_capitals_count_where_they_are_all_that_there_is(letters):
    items = ["".join(letters[n >> bit & 1] for bit in range(7)) for n in range(100)]
    rows = [(item, "xy"[n % 2]) for n, item in enumerate(items)]
    assert len(held_out(task("table", contents=table(rows)))) == 20
    assert len(held_out(task("text", contents="\n".join(items)))) == 10


def test_the_order_of_a_tables_rows_does_not_change_its_split():
    chance = random.Random(0)
    rows = [(noise(chance, 3), chance.choice("xyz")) for _ in range(200)]
    one, other = (task_of(task("table", contents=table(x))) for x in (rows, rows[::-1]))
    assert one.prepared.digest == other.prepared.digest


def test_a_test_table_loses_the_rows_that_training_has_in_another_spelling():
    chance = random.Random(0)
    rows = [(noise(chance, 5, size=2), chance.choice("xy")) for _ in range(100)]
    spec = task("table", contents=table(rows), tokens="words")
    again = spec.but(contents=table((f"{text.capitalize()}.", label) for text, label in rows))
    assert len(held_out(spec, again)) == 20
    assert "Left out 80 rows that training has" in " ".join(as_a_test(spec, again).notes)


def numbered(count):
    """Each word occurs in one place alone, and so tells where a window came from."""
    return " ".join(f"w{n // 2:05}" for n in range(2 * count))


@pytest.mark.parametrize("tokens", KINDS)
def test_running_text_is_held_out_from_all_over_and_no_window_overlaps_another(tokens):
    text = numbered(3000)
    spec = task("text", contents=text, by="stream", tokens=tokens, length=24)
    made = task_of(spec)
    blocks = [(text.index(x), text.index(x) + len(x)) for x in made.prepared.held_out_parts]
    assert {4 * start // len(text) for start, _ in blocks} == {0, 1, 2, 3}
    assert sum(end - start for start, end in blocks) == pytest.approx(len(text) / 10, rel=0.03)
    for row in inputs(training_batch(spec, 0, 0, 1000)):
        # A word is rare only where a gap parts it from its twin. Held-out words are all unknown.
        window = made.vocabulary.decode(row).removeprefix("<?>").removesuffix("<?>")
        assert window in text
        start = text.index(window)
        assert all(start + len(window) < a - 5 or b + 5 < start for a, b in blocks)
    ends, starts = made.windows[:-1, 1], made.windows[1:, 0]
    assert (ends <= starts).all()


@pytest.mark.parametrize("by", ["stream", "lines"])
def test_a_word_that_is_only_held_out_gets_no_token(by):
    text = "".join(f"w{n:05} w{n:05}\n" for n in range(1000))
    made = task_of(task("text", contents=text, by=by, tokens="words"))
    held = " ".join(made.prepared.held_out_parts).split()
    assert len(held) > 150
    assert set(made.classes).isdisjoint(held)


def test_a_repeated_passage_is_left_out_of_the_held_out_text():
    text = noise(random.Random(0), 4000)
    passage = task_of(task("text", contents=text, by="stream")).prepared.held_out_parts[0][:200]
    made = task_of(task("text", contents=passage.upper() + text[200:], by="stream"))
    assert passage.upper() in made.training_text
    assert passage[20:180] not in made.vocabulary.decode(made.held_out.tolist())
    assert "which training has word for word" in " ".join(made.notes)


def with_rare_words(seed):
    """Every second line has only words that occur nowhere else, so a model reads them all alike."""
    chance = random.Random(seed)
    return "".join(
        f"{noise(chance, 32, size=1)}\n{noise(chance, 32, size=12)}\n" for _ in range(100)
    )


@pytest.mark.parametrize("by", ["stream", "lines"])
@pytest.mark.parametrize("of_a_test", [False, True])
def test_no_row_is_scored_that_a_model_cannot_tell_from_a_training_row(by, of_a_test):
    spec = task("text", contents=with_rare_words(0), by=by, tokens="words", length=16)
    tested = spec.but(contents=with_rare_words(1)) if of_a_test else None
    scored = inputs(held_out(spec, tested))
    assert scored
    assert set(scored).isdisjoint(inputs(training_rows(spec)))


@pytest.mark.parametrize(("words", "changed"), [(3, "{}!".format), (20, "ab {}".format)])
def test_a_test_set_loses_the_lines_that_training_nearly_has(words, changed):
    chance = random.Random(0)
    *lines, new = (noise(chance, words) for _ in range(100))
    spec = task("text", contents="\n".join(lines), length=128)
    seen = task_of(spec).training_text.split("\n")[1]
    batch = held_out(spec, spec.but(contents=f"{changed(seen)}\n{new}\n"))
    assert [task_of(spec).text(batch.row(index)) for index in range(len(batch))] == [new]


def test_every_place_of_the_training_text_can_begin_a_window():
    made = task_of(task("text", contents=numbered(300), by="stream", length=30))
    parts = made.training_text.split("\n")
    possible = {part[at : at + 30] for part in parts for at in range(len(part) - 29)}
    drawn = made.draw_from_split(np.random.default_rng(0), 60_000, held_out=False)[:, :, 0]
    assert set(map(made.vocabulary.decode, np.unique(drawn, axis=0).tolist())) == possible


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (f"*** START OF THE {_BOOK} OWLS ***", f"*** END OF THE {_BOOK} OWLS ***"),
        (
            f"***START OF THIS {_BOOK} A LONG\nTITLE***",
            f"End of Project Gutenberg's Owls\n\n***END OF THIS {_BOOK}***",
        ),
    ],
)
def test_of_a_project_gutenberg_book_only_the_book_is_read(start, end):
    story = noise(random.Random(0), 300)
    book = f"Title: Owls\n\n{start}\n\n{story}\n\n{end}\n\nThe licence, at length.\n"
    made, alone = (task_of(task("text", contents=x, by="stream")) for x in (book, story))
    assert made.prepared.digest == alone.prepared.digest
    assert "Only the book is read" in made.notes[0]
    assert without_gutenberg_licence(book + book) == f"{story}\n\n{story}"
    assert without_gutenberg_licence(book[: book.index(end)]) == story


@pytest.mark.parametrize("by", ["stream", "lines"])
def test_a_test_text_that_is_mostly_training_text_is_refused_and_a_part_is_left_out(by):
    chance = random.Random(0)
    text, new = noise(chance, 2000), noise(chance, 300)
    spec = task("text", contents=text, by="stream", length=32)
    seen = task_of(spec).training_text[:900]
    rewrapped = re.sub(r"((?:\w+ ){12})", r"\1\n", seen).upper()
    for copy in (f"Chapter 1. {seen}", rewrapped):
        with pytest.raises(BadInputError, match="training"):
            held_out(spec, spec.but(contents=copy, by=by))
    partly = as_a_test(spec, spec.but(contents=f"{new}\n{seen}"))
    assert "".join(partly.prepared.held_out_parts) == new
    assert partly.vocabulary.decode(partly.held_out.tolist()) == new


def test_a_text_that_nothing_new_can_be_held_out_of_says_so_beside_its_scores():
    spec = task("text", contents="hello world " * 500, by="stream")
    assert "repeats itself" in trust.flaw_of(RunSpec(spec, model("mlp"), Training(), 0))


@seeded(60)
@given(st.text("abAB .", max_size=60), st.text("ab", max_size=60), st.integers(1, 6))
def test_copied_passages_are_those_that_a_plain_search_finds(text, source, size):
    places = [at for at, letter in enumerate(text) if letter.isalpha()]
    letters, expected = "".join(text[at] for at in places).lower(), set()
    for first in range(len(letters) - size + 1):
        if letters[first : first + size] in source:
            expected.update(range(places[first], places[first + size - 1] + 1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(copies, "PASSAGE", size)
        patch.setattr(copies, "_AT_ONCE", 7)
        assert set(np.flatnonzero(copies.copied_from(source, text))) == expected


def long_rows(count):
    chance = random.Random(0)
    return table((noise(chance, 300, size=1), chance.choice("xy")) for _ in range(count))


@pytest.mark.parametrize(
    ("fields", "rows", "stride"),
    [
        ({"kind": "majority", "length": 16}, 256, 1),
        ({"kind": "majority", "length": 64}, 256, 2),
        ({"kind": "majority", "length": 512}, 256, 4),
        ({"kind": "working"}, 256, 2),
        ({"kind": "reverse", "length": 512}, 32, 1),
        ({"kind": "table", "contents": long_rows(1500)}, 256, 4),
        ({"kind": "table", "contents": long_rows(300)}, 60, 1),
    ],
    ids=range(7),
)
def test_a_score_of_one_answer_for_each_row_rests_on_256_rows_or_on_all(fields, rows, stride):
    assert (len(held_out(task(**fields))), stop_stride_of(task(**fields))) == (rows, stride)


def test_so_does_a_test_sets_score():
    spec = task("majority")
    assert len(held_out(spec, changed_for_testing(spec, {"length": 300}), TEST_ROWS)) == 256


@pytest.mark.parametrize("rows", [12, 60, 256])
@pytest.mark.parametrize("truth", [0.5, 0.8, 0.97])
def test_the_uncertainty_covers_the_true_score_95_times_in_100(rows, truth):
    spec = task("table", contents=table((f"w{n}", "xy"[n % 2]) for n in range(5 * rows)))
    covered = defaultdict(float)
    for right in range(rows + 1):
        chance = math.comb(rows, right) * truth**right * (1 - truth) ** (rows - right)
        covered[abs(right / rows - truth) <= trust.uncertainty(right / rows, spec)] += chance
    assert covered[True] >= 0.94
    assert trust.uncertainty(0.5, spec) <= 1.96 * 0.5 / math.sqrt(rows)


def test_rows_that_are_alike_count_once_and_only_a_large_uncertainty_is_written():
    rows = [(f"w{n}", "xy"[n % 2]) for n in range(100)]
    thrice = [(respelt(text), label) for text, label in rows for respelt in RESPELLINGS[2:]]
    specs = [task("table", contents=table(x)) for x in (rows, thrice)]
    assert [len(held_out(spec)) for spec in specs] == [20, 60]
    assert {trust.held_out_uncertainty_text(0.5, spec) for spec in specs} == {" ±20"}
    assert trust.held_out_uncertainty_text(1, specs[0]) == " (84–100)"
    assert trust.held_out_uncertainty_text(0.99, task("majority")) == ""
    assert "300 rows are like another" in " ".join(task_of(specs[1]).notes)


def test_even_three_sentences_in_many_spellings_are_not_split_between_the_sides():
    sentences = ["warm buns", "stale pies", "cold tea"]
    rows = [(text + "!" * n, text[0]) for text in sentences for n in range(20)]
    spec = task("table", contents=table(rows), tokens="words", targets="per_row")
    assert set(held_out(spec).targets[:, 0]).isdisjoint(training_rows(spec).targets[:, 0])


def test_a_refused_test_text_is_not_searched_again_each_time_that_a_card_asks(monkeypatch):
    spec = task("text", contents=noise(random.Random(1), 2000), by="stream")
    copy = spec.but(contents=f"Chapter 1. {task_of(spec).training_text[:900]}")
    reason = cannot_test(model("mlp"), spec, copy)
    monkeypatch.setattr("explorer.tasks.kinds.text.running_test", None)
    assert "training has seen" in reason == cannot_test(model("mlp"), spec, copy)
