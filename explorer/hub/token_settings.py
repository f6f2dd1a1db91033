"""What the files beside a tokenizer's vocabulary say, merged in the order of `transformers`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ConfigDict, ValidationError

from explorer.hub import known_keys
from explorer.hub.architecture import CONFIG
from explorer.hub.settings_file import Settings, SettingsFile

TOKENIZER_CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS, ADDED_TOKENS = "special_tokens_map.json", "added_tokens.json"
AS_IT_STANDS = (
    f'If tokenizer.json holds all its rules, set "tokenizer_class" to "PreTrainedTokenizerFast" '
    f"in {TOKENIZER_CONFIG}."
)

Rules = Literal["file", "gpt2", "llama"]  # those of tokenizer.json, or of a class that has its own
_CLASSES: dict[str, Rules] = {
    "PreTrainedTokenizer": "file",
    "TokenizersBackend": "file",
    "BloomTokenizer": "file",
    "GPT2Tokenizer": "gpt2",
    "LlamaTokenizer": "llama",
    "LLaMATokenizer": "llama",
}
_USUAL_TOKENS: dict[Rules, dict[str, str]] = {
    "file": {},
    "gpt2": dict.fromkeys(("bos_token", "eos_token", "unk_token"), "<|endoftext|>"),
    "llama": {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"},
}
_ROLES = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
# Each has a list of special tokens, or a table of them by name.
_MORE_TOKENS = "extra_special_tokens", "additional_special_tokens", "model_specific_special_tokens"


class Token(Settings):
    """A token that is found in a text before the rest is cut."""

    model_config = ConfigDict(extra="forbid")

    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool | None = None
    special: bool = False


class _Config(Settings):
    tokenizer_class: str | None = None
    add_prefix_space: bool | None = None
    legacy: bool | None = None
    split_special_tokens: bool | None = None
    clean_up_tokenization_spaces: bool | None = None
    added_tokens_decoder: dict[int, Token] | None = None


@dataclass(frozen=True)
class TokenSettings:
    rules: Rules
    config: _Config
    added: dict[int, Token]  # by their numbers
    named: dict[str, Token]  # the special tokens, by keys such as "bos_token"
    usual: dict[str, Token]  # the class's own, for the keys that no file has
    more: list[Token]  # special tokens without a key of their own

    @property
    def special(self) -> list[Token]:
        """The special tokens, in the order in which new ones get their numbers."""
        by_key = self.usual | self.named
        return [*(by_key[key] for key in (*_ROLES, *by_key) if key in by_key), *self.more]


def token_settings(files: Mapping[str, Any], *, has_rules: bool) -> TokenSettings:
    """`has_rules` is whether there is a tokenizer.json. Raises `BadInputError` with the cause."""
    file = SettingsFile(TOKENIZER_CONFIG, files.get(TOKENIZER_CONFIG, {}))
    file.check_other_keys({*_Config.key_names(), *_token_keys(file)}, known_keys.TOKENIZER)
    config = file.read(_Config)
    rules = _rules(files, config, has_rules=has_rules)
    sources, added = [file], config.added_tokens_decoder
    if added is None:  # newer files list every added token, and the older files no longer count
        sources.append(older := SettingsFile(SPECIAL_TOKENS, files.get(SPECIAL_TOKENS, {})))
        older.check_other_keys(_token_keys(older), known_keys.TOKENIZER)
    special: dict[str, Any] = {}
    for source in sources:
        special |= _named_tokens(source)
    named = {key: token for key, token in special.items() if token}
    more = _listed_tokens(sources)
    usual = {
        key: Token(content=content, special=True)
        for key, content in _USUAL_TOKENS[rules].items()
        if key not in special
    }
    if added is None:
        contents = {token.content for token in (*named.values(), *more)}
        added = _numbered(SettingsFile(ADDED_TOKENS, files.get(ADDED_TOKENS, {})), contents)
    return TokenSettings(rules, config, added, named, usual, more)


def _rules(files: Mapping[str, Any], config: _Config, *, has_rules: bool) -> Rules:
    name = config.tokenizer_class or files[CONFIG].get("tokenizer_class")
    if not name and not has_rules:
        return "gpt2"
    if not name:  # a tokenizer.json that stands alone is all that there is to go by
        is_gpt2 = TOKENIZER_CONFIG in files and files[CONFIG]["model_type"] == "gpt2"
        return "gpt2" if is_gpt2 else "file"
    rules = _CLASSES.get(name.removesuffix("Fast"))
    if rules and (has_rules or rules == "gpt2"):
        return rules
    remedy = AS_IT_STANDS
    if not has_rules:
        remedy = "Save the tokenizer again with transformers, which writes a tokenizer.json."
    file = SettingsFile(TOKENIZER_CONFIG if config.tokenizer_class else CONFIG, {})
    raise file.correction("tokenizer_class", remedy, name)


def _token_keys(file: SettingsFile) -> list[str]:
    """Any key that ends in _token names a special token, unless it is a switch."""
    return [
        key
        for key, value in file.values.items()
        if key in _MORE_TOKENS or (key.endswith("_token") and not isinstance(value, bool))
    ]


def _named_tokens(file: SettingsFile) -> dict[str, Token | None]:
    """None stands for a token that the file says there is not."""
    named: dict[str, Token | None] = {}
    for key in _token_keys(file):
        given = file.values[key]
        if key not in _MORE_TOKENS:
            named[key] = None if given is None else _special(file, key, given)
        elif isinstance(given, dict):
            named |= {name: _special(file, key, each) for name, each in given.items()}
        elif not isinstance(given, list | None):
            raise file.correction(key, "Make it a list of tokens.")
    return named


def _listed_tokens(files: list[SettingsFile]) -> list[Token]:
    """Only the first list counts, but an empty one under the newer name is passed over."""
    for file in files:
        for key in _MORE_TOKENS:
            given = file.values.get(key)
            if isinstance(given, list) and (given or key == "additional_special_tokens"):
                return [_special(file, key, each) for each in given]
    return []


def _special(file: SettingsFile, key: str, given: Any) -> Token:
    fields = dict(given) if isinstance(given, dict) else {"content": given}
    fields.pop("__type", None)
    try:
        return Token.model_validate(fields | {"special": True})
    except ValidationError:
        raise file.correction(key, "Give each token as its text, in quotes.") from None


def _numbered(file: SettingsFile, special: set[str]) -> dict[int, Token]:
    added: dict[int, Token] = {}
    for content, number in file.values.items():
        if not isinstance(number, int) or number in added:
            raise file.correction(content[:80], "Give each token a number of its own.")
        added[number] = Token(content=content, special=content in special)
    return added
