"""The README of an exported model: its base, and how its prompts must be written."""

import hashlib
from pathlib import Path

from explorer.spec.pretrained import PretrainedModel
from explorer.spec.run import RunSpec
from explorer.tasks.pairs.published import CUE, PairsInPublishedTokens
from explorer.tasks.published import PublishedLanguage
from explorer.tasks.registry import task_of

README = "README.md"
_SIGNATURE = b"\n<!-- Written by Attention Explorer: "
_MOST_BYTES = 100_000
_TEXT = """\
# {title}

Its base model is {base}. {how}
Written in another way, a prompt may not bring out what it has learned.

Run this in its folder:

```python
import torch
{imports}from transformers import AutoModelForCausalLM, AutoTokenizer

{loading}
tokenizer = AutoTokenizer.from_pretrained({tokenizer})


def encode(text):
    return tokenizer.encode(text, add_special_tokens=False)


prompt = "The cat"
{tokens}
written = model.generate(torch.tensor([tokens]), max_new_tokens=40, do_sample=False{end})
print(tokenizer.decode(written[0, len(tokens) :], skip_special_tokens=True))
```
"""
_IN_CHAT = """\
turns = [{"role": "user", "content": prompt}]
tokens = encode(tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False))"""


def write_readme(spec: RunSpec, folder: Path, *, is_adapter: bool, has_tokenizer: bool) -> None:
    model, task = spec.model, task_of(spec.task)
    assert isinstance(model, PretrainedModel)
    assert isinstance(task, PublishedLanguage)
    base, has_answers = (
        repr(model.hub_name or model.folder),
        isinstance(task, PairsInPublishedTokens),
    )
    if task.chat:
        how, tokens = "Give it each prompt as a user's turn in its chat template.", _IN_CHAT
    elif has_answers:
        how = f"Give it the start token, then the prompt, and then `{CUE!r}`."
        tokens = f"tokens = [{task.start}, *encode(prompt), *encode({CUE!r})]"
    else:
        how = "Give it the start token, and then the beginning of a text."
        tokens = f"tokens = [{task.start}, *encode(prompt)]"
    loading = 'model = AutoModelForCausalLM.from_pretrained(".")'
    if is_adapter:
        loading = f"base = AutoModelForCausalLM.from_pretrained({base})\n"
        loading += 'model = PeftModel.from_pretrained(base, ".")'
    text = _TEXT.format(
        title="A LoRA adapter" if is_adapter else "A tuned model",
        base=f"`{base[1:-1]}`",
        how=how,
        imports="from peft import PeftModel\n" if is_adapter else "",
        loading=loading,
        tokenizer='"."' if has_tokenizer else base,
        tokens=tokens,
        end=f", eos_token_id={task.end}" if isinstance(task, PairsInPublishedTokens) else "",
    )
    (folder / README).write_bytes(_signed(text.encode()))


def has_readme_as_written(folder: Path) -> bool:
    """One that the user has written or edited must never be replaced."""
    try:
        if not (folder / README).is_file() or (folder / README).stat().st_size > _MOST_BYTES:
            return False
        contents = (folder / README).read_bytes()
    except (OSError, ValueError):
        return False
    return contents == _signed(contents.rpartition(_SIGNATURE)[0])


def _signed(text: bytes) -> bytes:
    return text + _SIGNATURE + hashlib.sha256(text).hexdigest()[:16].encode() + b" -->\n"
