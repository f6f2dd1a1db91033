"""The real DistilGPT-2, where the hub can be reached: the manual, and the example notebook."""

import re
import shutil
from pathlib import Path
from xml.etree.ElementTree import fromstring

import nbclient
import nbformat
import pytest

import explorer
from explorer.commands.download import fetch
from explorer.hub.folders import find_model
from tests.pretrained.test_loading import assert_agrees, cutter_of, reference

pytestmark = pytest.mark.filterwarnings("ignore:::transformers")
ROOT, NAME = Path(__file__).parents[2], "distilbert/distilgpt2"
CHECKS = """
import sys
assert not any(name.startswith("PySide6") for name in sys.modules)
assert results.run("One layer").accuracy < 0.6 < 0.95 < run.accuracy
for measured, found, roles in (
    (run.heads(), early | late, ["previous token", "induction"]),
    (model.heads(), circuit, ["previous token", "induction", "induction", "induction"]),
):
    role_of = dict(zip(zip(measured["layer"], measured["head"]), measured["role"]))
    assert [role_of[layer, head] for layer in found for head in found[layer]] == roles
assert circuit["layers.4"] == [11]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ATTENTION_EXPLORER_HOME", str(home := tmp_path_factory.mktemp("home")))
        try:
            fetch(NAME)
        except explorer.BadInputError as error:
            if "could not be downloaded" not in str(error):
                raise
            pytest.skip(str(error))
        yield Path(find_model(NAME).folder)
    shutil.rmtree(home, ignore_errors=True)


def test_it_agrees_with_transformers_and_the_manual(folder, capsys):
    manual = (ROOT / "docs" / "python.md").read_text("utf-8").partition("## Pretrained models")[2]
    code, names = re.search(r"```py\n(.*?)```", manual, re.S)[1], {"explorer": explorer}
    exec(code, names)
    assert capsys.readouterr().out.splitlines() == re.findall(r"print.*  # (.*)", code)
    assert_agrees(names["model"], reference(folder), cutter_of(folder))


def test_a_suggested_pair_is_traced_by_its_own_two_names(folder):
    model = explorer.pretrained(NAME)
    text = "When Mary and John went to the store, John gave a drink to"
    patching = model.patching(text, start=True, quick=True)
    assert patching.predictions == ("␣the", "␣the")
    [mary], [john] = model.ids(" Mary"), model.ids(" John")
    logits = model.logits(text, start=True)[-1]
    drawn = patching.figure().resized(2000, 500).svg()
    assert "lead of “␣Mary” over “␣John”" in drawn
    assert f"to {logits[mary] - logits[john]:.2f} in the first" in drawn


def test_the_example_notebook_finds_the_circuit_in_both_models(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    notebook = nbformat.read(ROOT / "examples" / "induction.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS))
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    figures = [x.data["image/svg+xml"] for x in outputs if "image/svg+xml" in x.get("data", ())]
    assert len([fromstring(figure) for figure in figures]) == 5
    printed = "".join(output.get("text", "") for output in outputs)
    scores = {name: int(score) for name, score in re.findall(r"(.*): (\d+)%", printed)}
    best, neighbour = (score for name, score in scores.items() if "A1" in name)
    assert best < 80 < 95 < neighbour
    assert min(score for name, score in scores.items() if "A2" in name) > 85
    assert scores["Without both heads of layer 2"] < 40
    assert scores["Without the circuit"] < 50 < 90 < scores["Without four others"]
