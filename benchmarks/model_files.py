"""The models that the benchmarks use. The hub's cache outlasts their temporary home."""

from huggingface_hub import hf_hub_download

from explorer.hub.architecture import CONFIG
from explorer.hub.catalogue import VIT
from explorer.hub.folders import WEIGHTS
from explorer.hub.image_processor import PROCESSOR


def fetched(name: str) -> str:
    for file in (CONFIG, PROCESSOR if name == VIT else "tokenizer.json", WEIGHTS):
        hf_hub_download(name, file)
    return name
