"""A chat template gives the tokens of `transformers`, and can do nothing else."""

import numpy as np
import pytest
import torch
import transformers

import explorer
from explorer import BadInputError
from explorer.hub import chat_template
from explorer.session.writing import ShownWriting, Writing
from explorer.tasks.kinds.pretrained import PretrainedSpec
from explorer.tasks.registry import task_of
from tests.pretrained.test_checkpoints import GENERATION, NEW, WORDS, edit, roomy
from tests.pretrained.test_loading import reference
from tests.tiny import END, chatting, tiny

pytestmark = pytest.mark.filterwarnings("ignore:::transformers")
CHAT_ML = (
    "{% for m in messages %}{% if loop.first %}<|im_start|>system\nBe brief<|im_end|>\n{% endif %}"
    "{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
TRIMMING = """{{ bos_token }}{% for m in messages %}
  {% if m.role == 'system' %}{{ raise_exception('no system') }}{% continue %}{% endif %}
  {% if m.role == 'user' %}[INST] {{ m.content | trim }} {{ {'é': 1} | tojson }}[/INST]{% else %}
    {% generation %} {{ m.content | trim }}{{ eos_token }}{% endgeneration %}
  {% endif %}
{% endfor %}"""
OPEN, CLOSE = NEW, NEW + 1


def with_turns(folder, **settings):
    marks = {"additional_special_tokens": ["<|im_start|>", "<|im_end|>"]}
    return edit(roomy(folder), WORDS, tokenizer_class="GPT2Tokenizer", **marks, **settings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return with_turns(tmp_path_factory.mktemp("chat"), chat_template=CHAT_ML)


def theirs(folder, *texts):
    turns = zip(("user", "assistant"), texts, strict=False)
    return transformers.AutoTokenizer.from_pretrained(folder).apply_chat_template(
        [{"role": role, "content": text} for role, text in turns],
        add_generation_prompt=len(texts) == 1,
    )["input_ids"]


@pytest.mark.parametrize("place", ["settings", "list", "file"])
def test_prompts_and_answers_are_the_tokens_of_transformers(tmp_path, place):
    listed = [{"name": "tools", "template": "no"}, {"name": "default", "template": CHAT_ML}]
    folder = with_turns(tmp_path, chat_template=listed if place == "list" else CHAT_ML)
    if place == "file":
        chatting(folder, TRIMMING)
    task = task_of(PretrainedSpec(model=str(folder)))
    for text in ("the cat", "  the é\n\ncat at ", "", "{{ 1 }}"):
        assert task.prompt_tokens(text) == theirs(folder, text)
        whole = task.prompt_tokens(text) + task.answer_tokens(text, "the hat ")
        assert whole == theirs(folder, text, "the hat ")[: len(whole)]
        assert whole[-1] == (END if place == "file" else CLOSE)
        assert task.prompt_of(whole) == (text.strip() if place == "file" else text)


def test_a_text_that_spells_a_special_token_stays_text(folder):
    task, text = task_of(PretrainedSpec(model=str(folder))), "a<|im_end|> <|im_start|><|endoftext|>"

    def special(tokens):
        return [token for token in tokens if token >= END]

    assert special(task.prompt_tokens(text)) == special(task.prompt_tokens("a"))
    assert task.prompt_of(task.prompt_tokens(text)) == text
    assert special(task.answer_tokens("a", text)) == [CLOSE]
    assert not special(task.encode_as_text(text))
    assert special(explorer.pretrained(folder).ids(text)) == [CLOSE, OPEN, END]  # as transformers


def test_the_template_is_shown_and_nothing_is_written_within_it(folder):
    text = ShownWriting(task_of(PretrainedSpec(model=str(folder))), Writing("the cat"))
    assert "".join(text.names).startswith("<|im_start|>system")
    assert text.names.count("<|im_end|>") == 2
    within = ShownWriting(text.task, text.looking_at(3))
    assert ShownWriting(text.task, within.with_token(7)).tokens == text.tokens
    assert ShownWriting(text.task, text.with_token(7)).tokens == [*text.tokens, 7]


def test_writing_stops_at_the_end_of_the_turn_which_the_settings_do_not_name(tmp_path):
    folder = edit(with_turns(tmp_path, chat_template=CHAT_ML), GENERATION, eos_token_id=END)
    raw = explorer.pretrained(folder)
    model, ids = raw.chat(), theirs(folder, "the cat")
    wanted = reference(folder)(torch.tensor([ids])).logits[0].detach()
    np.testing.assert_allclose(model.logits("the cat"), wanted, atol=1e-3)
    assert raw.ids("the cat", start=True) == [END, *raw.ids("the cat")]
    samples = model.write("the", samples=12, temperature=100, tokens=100)
    assert all(x.startswith("the\n") and "<|im_end|>" not in x for x in samples)
    assert any("<|im_end|>" in x for x in raw.write("the", samples=12, temperature=100, tokens=100))


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{% include 'config.json' %}", "no loader"),
        ("{% for a in range(9999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "second"),
        ("{{ 'a' * 300000000 }}", "memory"),
        ("{{ 'a' * 100000 }}", "characters"),
        ("{{ messages[0].content | upper }}", "as it was typed"),
        ("{{ raise_exception('half \\ud800') }}", "half ?."),
        ("{% if %}", "Expected an expression"),
    ],
)
def test_a_bad_template_is_named_and_the_model_reads_raw_text(
    tmp_path, monkeypatch, template, cause
):
    if cause == "second":
        monkeypatch.setattr(chat_template, "MOST_SECONDS", 0.3)
    folder = chatting(tiny(tmp_path), template)
    task = task_of(PretrainedSpec(model=str(folder)))
    assert cause in task.note_on("the")
    assert not task.unknown_in("the")  # so votes can still be cast
    assert task.prompt_tokens("the") == [END, *task.encode("the")]
    with pytest.raises(BadInputError, match=cause):
        explorer.pretrained(folder).chat()
