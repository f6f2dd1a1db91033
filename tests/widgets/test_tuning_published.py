"""Teaching a published model a habit, and chatting with one, through the real window."""

from dataclasses import replace

from PySide6.QtTest import QTest

from explorer.hub.catalogue import DISTIL_GPT2
from explorer.hub.folders import CHECKSUMS, download_folder
from explorer.session.frame import ProbeRequests
from explorer.session.writing import has_short_lines
from tests.pretrained.test_tuning import HABIT
from tests.tiny import chatting, experiment_on, tiny


def written(samples):
    return [spot.tip for spot in samples.drawing.spots]


def go_on(app):
    app.wait(lambda: app.session.tuner.preview and app.session.tuner.preview.added)
    app.window.tick()
    app.click("Go on", within=app.window.files.tuning_sheet)
    app.session.race.set_pace("full")
    app.settle()


def test_a_dropped_table_becomes_a_habit_that_leaves_as_an_adapter(launch, tmp_path):
    app = launch()
    (tiny(download_folder(DISTIL_GPT2)) / CHECKSUMS).write_text("{}")
    (tmp_path / "habit.csv").write_text(HABIT)
    app.drop(tmp_path / "habit.csv")
    app.click("Tune a published model…", within=app.sheet())
    go_on(app)
    base, tuned = (runs.history for runs in app.frame.models)
    assert app.frame.step == 40
    assert tuned.measurements[40]["loss"] < base.measurements[0]["loss"] - 1
    panel = app.window.side.setup.task
    assert "tokens" not in [name for name, row in panel.form.rows.items() if row.isVisible()]
    assert not panel.preview.isVisible()
    assert panel.pair.text().replace("\n→ ", ",") in HABIT

    frame, samples = app.frame, app.view.cards[1].samples
    runs, question = frame.models[1], frame.unprompted(frame.models[1])
    assert "From step" not in samples.accessibleDescription()
    answer = frame.answer(runs, question)
    early = replace(frame, answers=lambda probe: None if probe.step else answer)
    samples.show_samples(replace(early, parts=lambda probe: None), runs, question)
    assert samples.accessibleDescription().startswith("From step 0.")
    assert samples.drawing.marks[-1].opacity < 1
    # Those of its last step are asked for even if longer runs play on.
    requests = ProbeRequests()
    requests.add_samples(replace(frame, playing=True), runs, question)
    assert [probe.step for probe in requests.needed + requests.later] == [40]

    app.show("write")
    QTest.keyClicks(app.view.prompt, "say 7")
    app.settle()
    card = app.view.samples_card
    before, after = written(card.start), written(card.own)
    assert before != after
    app.dialog_answers.append(tmp_path / "adapter")
    app.menu("File", "Export", "The selected model as an adapter")
    app.session.select(model="DistilGPT-2")
    app.settle()
    assert written(card.own)[0] == before[0]
    assert not card.start.isVisible()

    app.drop(tmp_path / "adapter")
    app.wait(lambda: app.session.task.spec.own_model)
    assert app.session.task.spec.own_model.hub_name == DISTIL_GPT2


def test_a_model_on_show_chats_reads_raw_text_and_goes_on_with_plain_lines(launch, tmp_path):
    chatting(tiny(tmp_path / "model"))
    app = launch(experiment_on("model"))
    app.view.prompt.selectAll()
    QTest.keyClicks(app.view.prompt, "the cat")
    app.settle()
    assert "".join(app.frame.text.names) == "user:␣the␣cat<|endoftext|>assistant:"
    app.click("Raw text")
    app.settle()
    assert "".join(app.frame.text.names) == "<start>the␣cat"

    (tmp_path / "lines.txt").write_text(
        "".join(f"{x} the the the the the the\n" for x in range(24))
    )
    app.key("Ctrl+T")
    assert app.session.tuner.tuning
    app.session.tuner.close()
    app.click("Go on with other data…")
    app.dialog_answers.append(tmp_path / "lines.txt")
    app.window.files.tuning_sheet.data.choose("file")
    go_on(app)
    assert [(x.model.lora, x.step) for x in app.frame.models] == [(0, 0), (4, 40)]
    assert not has_short_lines(app.frame.task)  # or its sentences would be cut to fit columns
