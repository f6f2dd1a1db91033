"""A table as prompts and answers: which tokens are scored, the split, and whose tokens they are."""

import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis.plan import checked
from explorer.analysis.questions import example_of
from explorer.analysis.task_report import data_notes
from explorer.files.data_files import with_present_models
from explorer.files.importing import DataFile, read_data
from explorer.screens.task_panes import example_table
from explorer.session.shown_example import ShownExample
from explorer.spec.experiment import read_experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.kinds.table import TableSpec
from explorer.tasks.registry import task_of
from explorer.training.run import train_run
from tests.strategies import seeded
from tests.tiny import END, chatting, tiny

WORDS = ["cat", "dog", "tree", "house", "bird", "fish", "milk", "rain", "snow", "fire", "book"]
WORDS += ["door", "king", "moon", "star", "road", "ship", "hand", "wind", "lake", "bear", "ball"]
WORDS += ["cake", "salt"]
SHOUTS = [(f"Shout {word}", f"{word.upper()}! {word.upper()}!") for word in WORDS]
AWKWARD = [
    ("Say t", "he cat"),  # cut together, " t" and "he" would be one token
    ("Two\nlines", "First,\n\n  second."),
    ("Spell <|endoftext|> or <answer>", "<|endoftext|> <end> <?>"),
    ("Q\nAnswer: none", "A\nAnswer: some"),
    ("a → b", "c → d"),
]
CAUSAL = {"name": "Small", "width": 16, "layers": [{"kind": "attention", "causal": True}]}


def as_csv(rows, header=("prompt", "answer")):
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows([header, *rows])
    return stream.getvalue()


def table(rows, **settings):
    header = ("prompt", "chosen", "rejected") if rows[0][2:] else ("prompt", "answer")
    return {"kind": "table", "contents": as_csv(rows, header), "targets": "answer"} | settings


def experiment(task, *models, **more):
    data = {"task": task, "models": models or [CAUSAL], **more}
    return checked(with_present_models(read_experiment(data)))


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tiny(tmp_path_factory.mktemp("pairs") / "model")
    return {"name": "Published", "start": {"pretrained": str(folder)}, "lora": 2}


@pytest.fixture(scope="module")
def chat(tmp_path_factory, published):
    folder = chatting(tiny(tmp_path_factory.mktemp("pairs") / "chat"))
    return published | {"start": {"pretrained": str(folder)}}


@pytest.fixture(params=["characters", "words", "start", "published", "chat"])
def in_tokens(request, published, chat):
    """From a table's settings to its task, in each kind of tokens."""

    def make(task):
        if request.param in ("published", "chat"):
            model = chat if request.param == "chat" else published
            return task_of(entrants(experiment(task, model))[0].task)
        if request.param != "start":
            return task_of(entrants(experiment(task | {"tokens": request.param}))[0].task)
        text = {"kind": "text", "contents": "\n".join(WORDS), "tokens": "bpe", "vocabulary": 40}
        tuned = {"start": {"model": "Small", "race": "Main"}, "only_in": "Pairs"}
        variants = [{"name": "Pairs", "task": task}]
        return task_of(entrants(experiment(text, CAUSAL, tuned, variants=variants))[-1].task)

    return make


def pairs_in(task, batch):
    """Each row's prompt and answer, read back from the positions and targets alone."""
    found = []
    for index in range(len(batch)):
        tokens, scored = batch.row(index)[:, 0].tolist(), batch.scored[index]
        at, targets = batch.at[index, scored].tolist(), batch.targets[index, scored].tolist()
        given = at[0] + 1
        assert at == list(range(given - 1, len(tokens)))
        assert targets == [*tokens[given:], task.end]
        assert not any(map(task.is_end, tokens[given:]))
        assert tokens[:given].count(task.end) == task.prompt_tokens("a").count(task.end)
        prompt = task.prompt_of(tokens[:given])
        assert task.prompt_tokens(prompt) == tokens[:given]
        found.append((prompt, task.continuation(prompt, tokens, given)))
    return found


def test_exactly_the_answer_and_its_end_are_scored(in_tokens):
    rows = SHOUTS + AWKWARD
    task = in_tokens(table(rows))
    training = pairs_in(task, training_batch(task.spec, 0, 0, 64))
    scored = pairs_in(task, held_out(task.spec))
    assert {*training} | {*scored} == {*rows}
    assert {*training}.isdisjoint(scored)


def test_a_published_model_gets_no_needless_padding_and_no_logits_for_a_prompt(published):
    rows = [*SHOUTS, ("Shout " + "a long prompt " * 9, "NO!")]
    task = task_of(entrants(experiment(table(rows), published))[0].task)
    assert task.end == task.start == END
    for step in range(10):
        batch = training_batch(task.spec, 0, step, 2)
        assert (batch.tokens[:, -1, 0] >= 0).any()
        assert batch.scored[:, -1].any()
        assert batch.at.shape[1] <= len(" HOUSE! HOUSE!") + 1


def test_an_example_is_typed_as_it_is_shown_or_by_its_prompt_alone(in_tokens):
    task = in_tokens(table(SHOUTS + AWKWARD))
    batch = held_out(task.spec)
    for row in map(batch.row, range(len(batch))):
        assert np.array_equal(task.parse(task.text(row)), row)
    assert task.text(task.parse("Shout cat")) == "Shout cat → CAT! CAT!"
    assert task.one(task.parse("Shout cat → DOG!")).scored.all()
    unanswered = task.parse("Shout Shout")
    assert unanswered[:, 0].tolist() == task.prompt_tokens("Shout Shout")
    assert task.one(unanswered).targets.tolist() == [[-1]]
    assert np.array_equal(task.parse(task.text(unanswered)), unanswered)
    with pytest.raises(BadInputError, match="Type a prompt"):
        task.parse(" → ")


@seeded(25)
@given(st.lists(st.tuples(st.sampled_from(WORDS), st.integers(0, 3)), min_size=1, max_size=60))
def test_prompts_that_are_alike_stay_on_one_side_in_any_order_of_rows(drawn):
    forms = ("Shout {}", "shout {}!", "SHOUT  {}", "Shout, {}.")
    rows = SHOUTS[:3] + [(forms[form].format(w), f"{n}") for n, (w, form) in enumerate(drawn)]
    pairs = TableSpec(**table(rows)).data_as_prepared()
    sides = [
        {pair.prompt.split()[1].strip("!.") for pair in side}
        for side in (pairs.training, pairs.held_out)
    ]
    assert all(sides)
    assert sides[0].isdisjoint(sides[1])
    assert len(pairs.training) + len(pairs.held_out) == len(rows)
    assert TableSpec(**table(rows[::-1])).data_as_prepared().digest == pairs.digest


def test_a_table_with_one_prompt_is_split_by_its_answers():
    task = task_of(TableSpec(**table([("Name a thing", word) for word in WORDS])))
    assert len(held_out(task.spec)) == 5
    assert "differ only in their answers" in task.notes[0]


def test_rows_that_are_too_long_are_left_out_and_counted(published):
    long = [("Repeat x", "x" * 250), ("y" * 250, "y")]
    race = experiment(table(SHOUTS + long), CAUSAL, published)
    assert [task_of(each.task).example_count for each in entrants(race)] == [26, 24]
    (note,) = [note for note in data_notes(race) if "Left out" in note]
    assert note.startswith("Published: Left out 2 rows of more than 200 tokens")
    with pytest.raises(BadInputError, match=r"too few of its rows fit into 8 tokens\. Raise"):
        experiment(table(SHOUTS, length=8))


def test_a_long_row_is_shown_around_the_beginning_of_its_answer(published):
    rows = [("x" * 130 + prompt, answer * 3) for prompt, answer in SHOUTS]
    task = task_of(entrants(experiment(table(rows), published))[0].task)
    shown, whole = task.one(task.suggested_example(0)), held_out(task.spec)
    assert shown.tokens.shape[1] == task.longest_example
    assert shown.targets[0].tolist() == whole.targets[0, : shown.at.size].tolist()
    assert task.end not in task.right_answers(task.suggested_example(0))


def test_each_right_answer_stands_under_the_token_before_it(in_tokens):
    task = in_tokens(table([(prompt, answer * 2) for prompt, answer in SHOUTS]))
    shown = ShownExample(task, example_of(held_out(task.spec).row(0)), None)
    (row,) = example_table(shown).rows
    given = task.prompt_length(shown.tokens[:, 0].tolist())
    following = [*[None] * (given - 1), *shown.names[given:], task.classes[task.end]]
    assert [chip and chip.text for chip in row.chips] == following
    assert len(shown.names) - shown.tokens_after_answers - shown.solved.at.size == given - 1


def test_examples_are_so_many_different_rows_for_every_objective():
    rows = [(prompt, answer, answer.lower()) for prompt, answer in SHOUTS]
    task = task_of(TableSpec(**table(rows, examples=6)))
    trained = {prompt for prompt, _ in pairs_in(task, training_batch(task.spec, 3, 0, 6))}
    assert len(trained) == 6
    assert {x.text for x in task.prompts(np.random.default_rng(0), 20, False)} == trained
    assert {x.prompt for x in task.comparisons(held_out=False)} == trained
    assert len(task.comparisons(held_out=True)) == 5
    assert {*task.comparisons(True), *task.comparisons(False)} <= {*rows}


def test_a_test_set_lacks_the_prompts_of_training(in_tokens):
    task = in_tokens(table(SHOUTS))
    seen = task.pairs.training[0].prompt
    new = [("Shout Shout", "CAT!"), ("Shout cat dog", "CAT! DOG!")]
    tested = TableSpec(**table([*new, (seen.upper(), "CAT!")]))
    assert sorted(pairs_in(task, held_out(task.spec, tested))) == new


def test_auto_means_answers_only_beside_a_start_that_writes(published):
    task = table(SHOUTS, targets="auto")
    assert experiment(task, CAUSAL, published).task.targets == "answer"
    child = {"start": {"model": "Small"}}
    assert read_experiment({"task": task, "models": [CAUSAL, child]}).task.targets == "auto"
    variants = [{"name": "Second", "task": task}, {"name": "First", "task": task}]
    models = [
        CAUSAL,
        {"name": "B", "start": {"model": "A", "race": "First"}, "only_in": "Second"},
        {"name": "A", "start": {"model": "Small", "race": "Main"}, "only_in": "First"},
    ]
    chain = experiment({"kind": "text"}, *models, variants=variants)
    assert [variant.task["targets"] for variant in chain.variants] == ["answer", "answer"]


def test_words_are_tokens_only_if_other_rows_teach_them():
    def kind(rows):
        return TableSpec(**table(rows)).data_as_prepared().vocabulary.kind

    assert (
        kind([(f"Tell me of the {word}", f"The {word} is here") for word in WORDS]) == "characters"
    )
    assert (
        kind([(f"{verb} the {word}", word) for word in WORDS for verb in ("Say", "Name")])
        == "words"
    )


def test_the_built_in_questions_are_about_the_stories():
    task = task_of(TableSpec(corpus="story_questions", targets="answer"))
    assert task.vocabulary.kind == "words"
    for prompt, answer in task.prompts(np.random.default_rng(0), 50, held_out=True):
        words = prompt.split()
        assert answer == {"Who?": words[0], "What?": words[4]}[words[-1]]


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def turns(**texts):
    return [{"role": role, "content": text} for role, text in texts.items()]


ROWS = [(f"Shout\n{word}", f'{word.upper()}!\n\n  Said "{word}",  twice.') for word in WORDS]
FILES = {
    "a.csv": as_csv(ROWS),
    "no header.csv": as_csv(ROWS[1:], ROWS[0]),
    "windows.csv": as_csv(ROWS).replace("\n", "\r\n"),
    "completion.jsonl": as_lines({"prompt": x, "completion": y} for x, y in ROWS),
    "instruction.jsonl": as_lines(
        {"instruction": "Shout", "input": x.split()[1], "output": y} for x, y in ROWS
    ),
    "chat.jsonl": as_lines({"messages": turns(user=x, assistant=y)} for x, y in ROWS),
}
COMPARED = {
    "compared.csv": as_csv([(x, "no", y) for x, y in ROWS], ("prompt", "rejected", "chosen")),
    "compared.jsonl": as_lines({"prompt": x, "chosen": y, "rejected": "no"} for x, y in ROWS),
    "compared chats.jsonl": as_lines(
        {"chosen": turns(user=x, assistant=y), "rejected": turns(user=x, assistant="no")}
        for x, y in ROWS
    ),
}


def test_words_that_only_look_like_tags_are_imported_as_answers():
    def targets(rows):
        return read_data(DataFile("a.csv", as_csv(rows[1:], rows[0]).encode())).task.targets

    assert targets(SHOUTS) == "answer"
    tags = ["VERB NOUN", "NOUN NOUN", "VERB ADJ", "NOUN VERB", "VERB VERB", "NOUN ADJ"] * 4
    assert targets([(x, y) for (x, _), y in zip(SHOUTS, tags, strict=True)]) == "per_position"


@pytest.mark.parametrize("name", [*FILES, *COMPARED])
def test_files_as_people_save_them_keep_their_cells(name):
    chosen = {} if name in COMPARED else {"targets": "answer"}  # rejected answers say it already
    reading = read_data(DataFile(name, (FILES | COMPARED)[name].encode()), chosen)
    pairs = reading.task.data_as_prepared()
    assert not reading.question
    rejected = "no" if name in COMPARED else ""
    assert {*pairs.training, *pairs.held_out} == {(*row, rejected) for row in ROWS}


@pytest.mark.parametrize("other", ["score_rejected", "rejected_model", "rejected by"])
def test_a_column_that_is_only_about_rejected_answers_is_not_taken_for_them(other):
    rows = [(x, "Ann Lee", y, "no") for x, y in SHOUTS]
    text = as_csv(rows, ("prompt", other, "chosen", "rejected"))
    pairs = read_data(DataFile("a.csv", text.encode())).task.data_as_prepared()
    assert {pair.rejected for pair in pairs.training} == {"no"}


@pytest.mark.parametrize(("target", "targets"), [("label", "per_row"), ("chosen", "answer")])
def test_labels_stay_labels_beside_a_column_called_rejected(target, targets):
    rows = [
        (x, ("good", "bad")[n % 2], ("no", "yes")[n % 3 == 0]) for n, (x, _) in enumerate(SHOUTS)
    ]
    text = as_csv(rows, ("text", target, "rejected"))
    assert read_data(DataFile("a.csv", text.encode())).task.targets == targets


def test_a_published_model_trains_on_whole_lines_of_a_short_text(published):
    lines = [f"The {word}" + " ran" * (number % 12) + "." for number, word in enumerate(WORDS)]
    text = {"kind": "text", "contents": "\n".join([*lines, "The longest" + " one" * 15])}
    task = task_of(entrants(experiment(text, published))[0].task)
    batch = training_batch(task.spec, 0, 0, 200)
    taught = {task.prompt_of([END, *row[row >= 0].tolist()]) for row in batch.targets}
    assert taught == {line + "\n" for line in task.training_text.split("\n") if line}


def test_a_test_set_is_scored_by_its_whole_answers():
    """Half of its answers begin as all of training's do, but go on."""
    rows = [(f"Say {word}", "yes") for word in WORDS]
    others = [(f"Say {x} {x}", "yes yes" if i % 2 else "yes") for i, x in enumerate(WORDS)]
    tests = [{"name": "Other", "task": {"contents": as_csv(others)}}]
    tested = experiment(table(rows, tokens="words"), tests=tests, training={"learning_rate": 0.02})
    measured = train_run(entrants(tested)[0].runs[0], 30).measurements[30]
    assert (measured["whole"], measured["test:Other"]) == (1, 0.5)
