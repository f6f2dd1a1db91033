"""The models that the app offers by itself, and telling a hub name from a folder."""

import os
import re
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath

from explorer.spec.problems import BadInputError


@dataclass(frozen=True)
class OfferedModel:
    title: str
    bytes: int  # of the download, so that it can be told without asking the network
    about: str
    colour: str = "sky"


GPT2, DISTIL_GPT2 = "openai-community/gpt2", "distilbert/distilgpt2"
LANGUAGE_MODELS = {
    GPT2: OfferedModel("GPT-2", 549_461_242, "OpenAI, 2019. The smallest GPT-2."),
    DISTIL_GPT2: OfferedModel(
        "DistilGPT-2", 354_180_581, "Hugging Face, 2019. Half as deep, and taught by GPT-2."
    ),
    "HuggingFaceTB/SmolLM2-135M": OfferedModel(
        "SmolLM2-135M", 271_170_412, "Hugging Face, 2024. Built as Llama is."
    ),
    "HuggingFaceTB/SmolLM2-135M-Instruct": OfferedModel(
        "SmolLM2-Instruct", 271_170_520, "Hugging Face, 2024. SmolLM2-135M, tuned to chat.", "blue"
    ),
}
VIT = "google/vit-base-patch16-224"
OFFERED = LANGUAGE_MODELS | {
    VIT: OfferedModel(
        "ViT-Base", 346_363_677, "Google, 2020. It tells which of 1,000 things a photo shows."
    )
}
# The hub still knows these by the names that they had before models had owners.
OLD_NAMES = {
    name: name.partition("/")[2]
    for name in (GPT2, f"{GPT2}-medium", f"{GPT2}-large", f"{GPT2}-xl", DISTIL_GPT2)
}
_SPELLINGS = {old: name for name, old in OLD_NAMES.items()} | {
    spelling.lower(): name
    for name, offered in OFFERED.items()
    for spelling in (name, name.partition("/")[2], offered.title)
}
_PART = r"[A-Za-z0-9][\w.-]{0,95}"


def is_folder(name: str) -> bool:
    """Whether it is written as a path, on any system."""
    rooted = PurePosixPath(name).is_absolute() or PureWindowsPath(name).anchor
    return bool(rooted) or name.startswith((".", "~"))


def hub_name(name: str) -> str:
    """A model's name as the hub spells it, from a title, an old name or its page's address."""
    name = name.strip().removeprefix("https://").removeprefix("huggingface.co/").rstrip("/")
    if name.lower() in _SPELLINGS:
        return _SPELLINGS[name.lower()]
    if not re.fullmatch(f"{_PART}/{_PART}", name, re.ASCII) or ".." in name:
        raise BadInputError(
            f'"{name[:80]}" is neither a folder nor a name on the hub, such as {GPT2}.'
        )
    return name


def hub_name_or_empty(name: str) -> str:
    """The model's name on the hub; empty for a folder, or for what cannot be such a name."""
    try:
        return "" if is_folder(name) else hub_name(name)
    except BadInputError:
        return ""


def resolve_typed_name(name: str) -> str:
    """What a user has typed, where a folder may be named from the current one."""
    folder = os.path.expanduser(name)
    is_here = os.path.isdir(folder) and (
        name.lower() not in _SPELLINGS or os.path.isfile(os.path.join(folder, "config.json"))
    )
    return os.path.abspath(folder) if is_here or is_folder(name) else hub_name(name)


def title_of(name: str) -> str:
    return OFFERED[name].title if name in OFFERED else PureWindowsPath(name).name[:60] or "Model"


def megabytes(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 995e6 else f"{count / 1e6:.{count < 995e4:d}f} MB"
