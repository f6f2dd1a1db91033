"""The models that the benchmarks use. The hub's cache outlasts their temporary home."""

from huggingface_hub import hf_hub_download

from explorer.hub.architecture import CONFIG
from explorer.hub.folders import WEIGHTS


def fetched(name: str) -> str:
    for file in (CONFIG, "tokenizer.json", WEIGHTS):
        hf_hub_download(name, file)
    return name
