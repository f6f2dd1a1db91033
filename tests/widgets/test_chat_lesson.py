"""The lesson `chat` with SmolLM2's published weights, where the hub can be reached."""

import shutil

import pytest

import explorer
from explorer.commands.download import fetch
from explorer.hub.folders import download_folder
from explorer.lessons.library import catalogue
from explorer.lessons.validate import lesson_problems
from explorer.spec.problems import BadInputError
from tests.pretrained.test_chat import theirs
from tests.widgets.lesson_walk import assert_legible_and_true

BASE, INSTRUCT = "HuggingFaceTB/SmolLM2-135M", "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_its_claims_hold_and_instruct_answers_as_its_words_say(launch, tmp_path):
    try:
        fetch(BASE)
        fetch(INSTRUCT)
    except BadInputError as error:
        pytest.skip(str(error))
    entry = next(entry for entry in catalogue() if entry.name == "chat")
    assert lesson_problems(entry.experiment) == []
    assert_legible_and_true(launch, tmp_path, entry)
    launch()

    raw, request = explorer.pretrained(INSTRUCT), "Name three animals."
    model = raw.chat()
    assert model.ids(request) == theirs(download_folder(INSTRUCT), request)
    (sample,) = model.write(request, temperature=0, tokens=40)
    assert [line[:2] for line in sample.splitlines()[1:]] == ["1.", "2.", "3."]
    question = "What is the capital of France?"
    assert raw.write(question, temperature=0) == [question]
    for name in (BASE, INSTRUCT):
        shutil.rmtree(download_folder(name))
