"""The panel's "Starts from" and its locks."""

import pytest
from PySide6.QtWidgets import QInputDialog

from explorer.spec.start import Start
from tests.weights.families import record
from widgets.views.panel.lock_button import LockButton


def test_a_model_is_started_from_another_and_locked_layer_by_layer(launch):
    ui = launch()
    ui.open_model(0)
    ui.choose("Starts from", "Attention")
    ui.click("Lock Attention")
    ui.click("Lock Embedding")
    ui.settle()
    tuned, base = (runs.model for runs in ui.frame.models)
    assert (tuned.layers, tuned.frozen) == (base.layers, ("layers.0", "embedding"))
    assert "Its layers are those of Attention" in ui.text(ui.panel)
    assert "parameters train." in ui.text(ui.panel)
    assert "from Attention" in ui.view.cards[0].heading.accessibleName()
    editor = ui.panel.models.rows[0].editor
    assert not editor.layers.add.isVisible()
    assert not ui.row("models", 0, "width").isEnabled()

    ui.click("Lock Attention")
    locked = [lock.part for lock in ui.visible(LockButton) if lock.isChecked()]
    assert locked == ["embedding"]
    ui.choose("Starts from", "random weights")
    assert editor.layers.add.isVisible()
    assert ui.window.session.experiment.models[0].layers == base.layers


def test_a_model_is_started_from_one_of_a_recordings_models(launch, tmp_path, monkeypatch):
    ui = launch()
    last = record("base.attx", ui.session.experiment)[2].measurements[40]["loss"]
    ui.dialog_answers.append(tmp_path / "base.attx")
    monkeypatch.setattr(QInputDialog, "getItem", lambda *args, **_: (args[3][1], True))
    ui.open_model(0)
    ui.choose("Starts from", "A file")
    ui.settle()
    model = ui.window.session.experiment.models[0]
    assert model.start == Start(file=str(tmp_path / "base.attx"), model="Attention")
    assert ui.frame.models[0].history.measurements[0]["loss"] == pytest.approx(last)


def test_a_file_that_is_no_start_is_explained_and_changes_nothing(launch, tmp_path):
    ui = launch()
    before = ui.window.session.experiment
    (tmp_path / "base.attx").write_text("nothing")
    ui.dialog_answers.append(tmp_path / "base.attx")
    ui.open_model(0)
    ui.choose("Starts from", "A file")
    assert "this is not a recording" in ui.text(ui.panel)
    assert ui.window.session.document.state.draft == before


def test_a_model_that_is_added_from_another_or_from_the_hub_opens_under_its_name(launch):
    ui = launch()
    ui.choose(ui.panel.models.rows[1].menu, "Go on from here with other data…")
    ui.settle()
    ui.click("Go on")
    assert ui.session.experiment.models[2].start == Start(model="Attention")
    assert ui.session.selection.model == "Attention tuned"

    ui = launch('task = { kind = "text" }\nmodels = [{ layers = [] }]')
    ui.choose("+ Add model", "DistilGPT-2")
    added = ui.session.experiment.models[1]
    assert (added.name, added.start_name, added.frozen) == ("DistilGPT-2", "DistilGPT-2", ("",))
    assert "DistilGPT-2 is not here yet" in ui.text()
    assert "parameters" not in ui.text(ui.panel)
