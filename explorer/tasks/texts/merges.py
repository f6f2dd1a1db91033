"""Byte-pair encoding (Sennrich et al., 2016): join the commonest pair of tokens, again and again.

Each token is written as one character, which makes a merge a `str.replace`, and lets the library's
trainer take an emoji or an accented letter for one token.
"""

import json
from collections.abc import Mapping, Sequence

_FIRST_CODE = 0x4E00  # no character from here on is a space
_APART = " "
Merge = tuple[int, int]


def as_characters(tokens: Sequence[int]) -> str:
    return "".join([chr(_FIRST_CODE + token) for token in tokens])


def as_tokens(word: str) -> list[int]:
    return [ord(code) - _FIRST_CODE for code in word]


def learn_merges(words: Mapping[tuple[int, ...], int], first: int, most: int) -> list[Merge]:
    """From words and their counts. The merged tokens are numbered from `first`."""
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers  # slow to load

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.BpeTrainer(
        vocab_size=first + most,
        min_frequency=2,
        initial_alphabet=list(as_characters(range(first))),
        show_progress=False,
    )
    repeated = ((as_characters(word) + _APART) * count for word, count in words.items())
    tokenizer.train_from_iterator(repeated, trainer)
    learned = json.loads(tokenizer.to_str())["model"]
    return [(learned["vocab"][left], learned["vocab"][right]) for left, right in learned["merges"]]


def merged(words: Sequence[Sequence[int]], first: int, merges: Sequence[Merge]) -> list[list[int]]:
    """Each word after all the merges, in the order in which they were learned."""
    text = _APART.join(map(as_characters, words))
    for token, pair in enumerate(merges, first):
        text = text.replace(as_characters(pair), as_characters([token]))
    return [as_tokens(word) for word in text.split(_APART)][: len(words)]
