"""Putting a tokenizer together from its files, as `transformers` does."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

from explorer.hub.settings_file import DamagedError, SettingError
from explorer.hub.token_settings import AS_IT_STANDS, TOKENIZER_CONFIG, Token, TokenSettings

# GPT-2's and Llama's classes put their own steps in place of those in tokenizer.json. These are
# the ones that they may replace: any other would be lost.
_REPLACEABLE = {"gpt2": {"ByteLevel", "Digits"}, "llama": {"Metaspace", "Prepend", "Replace"}}
_BPE_SWITCHES = "continuing_subword_prefix", "end_of_word_suffix", "ignore_merges"


def build_tokenizer(files: list[Path], settings: TokenSettings) -> Tokenizer:
    """`files` is a tokenizer.json, or a vocab.json and a merges.txt."""
    made = _read(files)
    if isinstance(made.model, models.BPE):
        made.model.dropout = None  # which cuts at random, for training
    if settings.rules == "llama" and is_byte_level(made):  # Llama 3's, under its elders' class
        settings = replace(settings, rules="file", usual={})
    if settings.rules == "gpt2":
        _check_against_class(made, settings)
        _use_gpt2_rules(made, settings)
    elif settings.rules == "llama":
        _check_against_class(made, settings)
        _use_llama_rules(made, settings)
    _add_tokens(made, settings)
    made.encode_special_tokens = bool(settings.config.split_special_tokens)
    made.no_truncation()
    made.no_padding()
    return made


def is_byte_level(tokenizer: Tokenizer) -> bool:
    steps = _steps(tokenizer.pre_tokenizer) + _steps(tokenizer.decoder)
    return any(step["type"] == "ByteLevel" for step in steps)


def _read(files: list[Path]) -> Tokenizer:
    try:
        if len(files) == 1:
            return Tokenizer.from_str(files[0].read_text(encoding="utf-8-sig"))
        return Tokenizer(models.BPE.from_file(*map(str, files)))
    except Exception:  # the library raises nothing more specific
        raise DamagedError(*files) from None


def _steps(part: Any) -> list[dict[str, Any]]:
    """The settings of each step of a normaliser, a pre-tokenizer or a decoder."""

    def flattened(step: dict[str, Any]) -> list[dict[str, Any]]:
        if step["type"] != "Sequence":
            return [step]
        inner = step.get("normalizers") or step.get("pretokenizers") or step.get("decoders") or []
        return [each for nested in inner for each in flattened(nested)]

    return [] if part is None else flattened(json.loads(part.__getstate__()))


def _check_against_class(made: Tokenizer, settings: TokenSettings) -> None:
    """Where the two disagree, nothing tells which of them the model was trained with."""
    lost = []
    if not isinstance(made.model, models.BPE):
        lost.append(f"a {type(made.model).__name__} model")
    lost += [name for name in _BPE_SWITCHES if getattr(made.model, name, None)]
    for step in _steps(made.normalizer) + _steps(made.pre_tokenizer):
        is_odd = step.get("use_regex") is False or step.get("content", "▁") != "▁"
        if is_odd or step["type"] not in _REPLACEABLE[settings.rules]:
            lost.append(f"a {step['type']} step")
    if settings.config.added_tokens_decoder is not None:
        listed = *settings.added.values(), *settings.special
        for token in made.get_added_tokens_decoder().values():
            if all(token.content != other.content for other in listed):
                lost.append(f'the added token "{token.content[:60]}"')
    if lost:
        name = "GPT2Tokenizer" if settings.rules == "gpt2" else "LlamaTokenizer"
        raise SettingError(
            f"its tokenizer.json has {lost[0]}, which its tokenizer_class, {name}, would drop. "
            f"{AS_IT_STANDS}"
        )


def _use_gpt2_rules(made: Tokenizer, settings: TokenSettings) -> None:
    """A rule for digits stays, since SmolLM2 was trained with it, though its class lacks it."""
    steps: list[Any] = [
        pre_tokenizers.Digits(step["individual_digits"])
        for step in _steps(made.pre_tokenizer)
        if step["type"] == "Digits"
    ]
    steps.append(pre_tokenizers.ByteLevel(add_prefix_space=bool(settings.config.add_prefix_space)))
    made.pre_tokenizer = pre_tokenizers.Sequence(steps)
    made.decoder = decoders.ByteLevel()


def _use_llama_rules(made: Tokenizer, settings: TokenSettings) -> None:
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    scheme = "never"
    if settings.config.add_prefix_space is not False:
        scheme = "always" if settings.config.legacy else "first"
        steps.append(decoders.Strip(" ", left=1))
    made.normalizer = None
    made.pre_tokenizer = pre_tokenizers.Metaspace("▁", prepend_scheme=scheme, split=False)
    made.model.byte_fallback = True
    made.decoder = decoders.Sequence(steps)


def _add_tokens(made: Tokenizer, settings: TokenSettings) -> None:
    """A new token gets the next free number, which must be the one that its file gives it."""
    in_file = made.get_added_tokens_decoder()
    for number, token in sorted(settings.added.items()):
        if number not in in_file or settings.config.added_tokens_decoder is not None:
            made.add_tokens([_as_added(token)])
        if made.token_to_id(token.content) != number:
            raise SettingError(
                f'its files disagree on whether the added token "{token.content[:60]}" has the '
                f"number {number}. Correct it in added_tokens.json or {TOKENIZER_CONFIG}."
            )
    known = {token.content: token for token in made.get_added_tokens_decoder().values()}
    for token in dict.fromkeys(settings.special):
        if token.content not in known:
            made.add_tokens([_as_added(token)])
    for token in settings.named.values():
        if (own := known.get(token.content)) and not own.special:
            own.special = True
            made.add_tokens([own])


def _as_added(token: Token) -> AddedToken:
    return AddedToken(**token.model_dump(exclude_none=True))
