"""Models that learn to answer prompts: trained, asked, looked into, recorded and exported."""

import zipfile

import numpy as np
import pytest

import explorer
from explorer.analysis import questions
from explorer.analysis.plan import checked
from explorer.files.importing import DataFile
from explorer.screens.answers import answered
from explorer.session import compound_edits
from explorer.session.background import Background
from explorer.session.importer import Importer, offer_for
from explorer.session.writing import ShownWriting, Writing, samples_question
from explorer.spec.run import entrants
from explorer.spec.training import Intervention
from explorer.tasks.contrasts import contrasts
from explorer.tasks.data import held_out
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import train_run
from tests.tasks.test_pairs import CAUSAL, SHOUTS, WORDS, as_csv, experiment, table
from tests.tiny import tiny

# The answer can be read off the prompt's last word, so held-out prompts can be answered too.
GREETINGS = [
    (f"Tell the {word} {when}", answer)
    for word in WORDS
    for when, answer in (("now", "Hello,\nyou."), ("later", "Bye"))
]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answers")
    rows = [(f"secret{n}", *row, "No") for n, row in enumerate(GREETINGS)]
    (folder / "a.csv").write_text(as_csv(rows, ("note", "prompt", "answer", "rejected")))
    model = CAUSAL | {"position": "learned", "layers": [*CAUSAL["layers"], {"kind": "mlp"}]}
    loaded = explorer.load(folder / "a.csv", answers=True).change({"models": [model]})
    return explorer.train(loaded, steps=120, workers=1)


def test_a_typed_prompt_gets_the_trained_answer_and_no_more(trained):
    (run,) = trained.runs
    assert run.curve("whole")[1][[0, -1]].tolist() == [0, 1]
    assert run.write(" Tell the cat now\n", temperature=0)[0].endswith(" → Hello,\nyou.")
    assert run.predict("Tell the zebra later") == ["Bye"]
    written = [tuple(text.split(" → ")) for text in run.write(samples=4, temperature=0)]
    assert len({*written}) == 4
    assert {*written} <= {pair[:2] for pair in run._task.pairs.held_out}


def test_a_recording_keeps_the_pairs_and_no_unused_column(trained, tmp_path):
    trained.save(tmp_path / "a.attx")
    with zipfile.ZipFile(tmp_path / "a.attx") as archive:
        assert not any(b"secret" in archive.read(name) for name in archive.namelist())
    (before,), opened = trained.runs, explorer.load(tmp_path / "a.attx")
    (run,) = explorer.train(opened, workers=1).runs
    assert run._spec.key == before._spec.key
    assert run._task.comparisons(held_out=True) == before._task.comparisons(held_out=True) != []
    # With another setting, the pairs are read anew from the recording's own copy of the table.
    anew = opened.change({"task.length": 99})._spec.task.data_as_prepared()
    assert anew.training == before._task.pairs.training


@pytest.mark.parametrize("is_published", [False, True])
def test_whole_answers_are_those_that_the_cards_mark_as_right(is_published, tmp_path):
    model = {"start": {"pretrained": str(tiny(tmp_path))}} if is_published else CAUSAL
    rows = [(prompt, "B" if n % 3 else "A\nA") for n, (prompt, _) in enumerate(SHOUTS)]
    race = experiment(table(rows), model, training={"learning_rate": 0.02, "batch": 8})
    spec = entrants(race)[0].runs[0]
    history, loaded = train_run(spec, 30), LoadedModel(spec)
    task = loaded.task
    question = samples_question(task, Writing(), Intervention())
    question = questions.Write("", len(task.scored), question.sampling, 0, question.tokens)
    samples = probes.answer(loaded, 30, history.snapshots[30], question)
    marks = [answer.is_right for answer in answered(task, question, samples)]
    assert 0 < np.mean(marks) == history.measurements[30]["whole"] < 1

    shown = ShownWriting(task, Writing())
    assert shown.given == task.prompt_tokens(task.pairs.held_out[0].prompt)

    tokens = held_out(spec.task).row(0)
    given = task.prompt_length(tokens[:, 0].tolist())
    example, second = map(questions.example_of, (tokens, contrasts(task, tokens, 0)[0]))
    assert example[:given] != second[:given]
    assert example[given - 1 :] == second[given - 1 :]
    asked = [
        questions.RunExample(example),
        questions.PatchExample(example, second, 0),
        questions.FollowExample(example, 0),
        questions.SplitLogit(example, 0),
        questions.TakeStep(example, 0),
        questions.MeasureHeads(),
        questions.InputGradient(),
    ]
    result, patched, *others = (probes.answer(loaded, 30, history.snapshots[30], x) for x in asked)
    assert result.influence[0, 1:given].any()
    assert not result.influence[0, given:].any()
    assert [*patched.streams.values()][-1][given - 1] == pytest.approx(1, abs=1e-3)
    assert all(other is not None for other in others)


def test_the_import_keeps_reading_answers_when_a_column_is_changed():
    importer = Importer(Background(), lambda: None)
    rows = as_csv([(*row, "no") for row in SHOUTS], ("ask", "good", "bad"))
    importer.begin(DataFile("a.csv", rows.encode()))
    for choice in ({"kind": "table", "targets": "answer"}, {"input": "ask"}, {"target": "good"}):
        importer.choose(choice)
    importer.choose({"rejected": "bad"})
    pairs = importer.offer.race.task.data_as_prepared()
    assert {*pairs.training, *pairs.held_out} == {(*row, "no") for row in SHOUTS}


def test_one_edit_turns_a_race_on_a_table_into_one_on_answers(tmp_path):
    race = offer_for(DataFile("a.csv", as_csv(SHOUTS[1:], SHOUTS[0]).encode()), {}).race
    changed = checked(compound_edits.set_value(race, ("task", "targets"), "answer"))
    assert changed.task.targets == "answer"
    published = experiment({"kind": "text"}, {"start": {"pretrained": str(tiny(tmp_path))}})
    assert checked(compound_edits.use_data(published, race.task)).task.targets == "answer"
