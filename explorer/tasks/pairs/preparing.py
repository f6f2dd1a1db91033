"""From a table's settings to its prompts and answers, split and with a vocabulary."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from explorer.spec import limits
from explorer.spec.problems import BadInputError, CannotTestError
from explorer.tasks import cutting
from explorer.tasks.hashing import text_hash
from explorer.tasks.likeness import likeness_for
from explorer.tasks.notes import counted
from explorer.tasks.pairs.prepared import MARKS, PreparedPairs
from explorer.tasks.pairs.reading import Pair, read_pairs
from explorer.tasks.recipes import cached_by_data_recipe, cached_per_test_set
from explorer.tasks.tables.settings import TableSettings
from explorer.tasks.task import DIFFERENT_FORM_REASON, HELD_OUT_SHARE
from explorer.tasks.texts.vocabulary import Kind, Vocabulary

_MOST_RARE_ROWS = 0.1  # the share of the rows that may have a word that no other row has
_SPARE_TOKENS = 8  # for the marks, and for spaces
_ONE_PROMPT = "All its prompts are alike, so the held-out rows differ only in their answers."


def prepared_pairs(spec: TableSettings) -> PreparedPairs:
    """As its recording has them, or else from its file."""
    recorded = spec.data_as_recorded()
    return recorded if isinstance(recorded, PreparedPairs) else _prepare(spec)


@cached_by_data_recipe(8)
def _prepare(spec: TableSettings) -> PreparedPairs:
    """Hold out a fifth of the rows, and keep prompts that are alike on the same side."""
    pairs, notes = read_pairs(spec)
    likeness = likeness_for([pair.prompt for pair in pairs], [])
    keys = [likeness.key(pair.prompt) for pair in pairs]
    if len(set(keys)) == 1:
        keys = [likeness.key(pair.answer) for pair in pairs]
        if len(set(keys)) > 1:
            notes.append(_ONE_PROMPT)
    if len(set(keys)) < 2:
        raise BadInputError(" ".join(["it needs two or more different rows.", *notes]))
    held = _held_out_keys(Counter(keys))
    return PreparedPairs(
        training=_shuffled([x for x, key in zip(pairs, keys, strict=True) if key not in held]),
        held_out=_shuffled([x for x, key in zip(pairs, keys, strict=True) if key in held]),
        vocabulary=_vocabulary_of(pairs, kind_of_tokens(pairs, spec.tokens), spec.vocabulary),
        most_tokens=spec.length or limits.LENGTH,
        likeness=likeness,
        notes=tuple(notes),
    )


@cached_per_test_set
def prepared_test_pairs(spec: TableSettings, tested: TableSettings) -> PreparedPairs:
    """A test set, without the rows whose prompts training has."""
    if isinstance(recorded := spec.data_as_recorded(tested), PreparedPairs):
        return recorded
    if tested.targets not in ("answer", "auto"):
        raise CannotTestError(DIFFERENT_FORM_REASON)
    trained, (pairs, notes) = prepared_pairs(spec), read_pairs(tested)
    if not pairs:
        raise CannotTestError(" ".join(["it has no row with a prompt and an answer.", *notes]))
    key = trained.likeness.key
    seen = {key(pair.prompt) for pair in trained.training}
    new = [pair for pair in pairs if key(pair.prompt) not in seen]
    if not new:
        raise CannotTestError("all its prompts also occur in training")
    if (left_out := len(pairs) - len(new)) and tested.source != spec.source:
        notes.append(f"Left out {counted(left_out, 'row')} that training has, or nearly so.")
    return PreparedPairs(
        training=(),
        held_out=_shuffled(new),
        vocabulary=trained.vocabulary,
        most_tokens=tested.length or limits.LENGTH,
        likeness=trained.likeness,
        notes=tuple(notes),
    )


def _held_out_keys(sizes: Counter[str]) -> set[str]:
    """A group of rows that would go past the share is passed over, unless every one would."""
    room, held = round(HELD_OUT_SHARE * sizes.total()), set()
    in_order = sorted(sizes, key=text_hash)
    for key in in_order:
        if sizes[key] <= room:
            held.add(key)
            room -= sizes[key]
    return held or {min(in_order, key=sizes.__getitem__)}


def _shuffled(pairs: Sequence[Pair]) -> tuple[Pair, ...]:
    return tuple(sorted(pairs, key=lambda pair: text_hash("\0".join(pair))))


def kind_of_tokens(pairs: Sequence[Pair], chosen: str) -> Kind:
    """Words only if nearly all recur, since a model cannot write one that it was never taught."""
    if chosen != "auto":
        return "characters" if chosen == "characters" else "words"
    words = [{*cutting.words("\n".join(pair))} for pair in pairs]
    rows_with = Counter(chain.from_iterable(words))
    rare = sum(any(rows_with[word] == 1 for word in own) for own in words)
    fit = len(rows_with) < limits.VOCABULARY - _SPARE_TOKENS
    return "words" if fit and rare <= _MOST_RARE_ROWS * len(pairs) else "characters"


def _vocabulary_of(pairs: Sequence[Pair], kind: Kind, most: int) -> Vocabulary:
    """The commonest words or characters, beside the marks and the token for all others."""
    marks = Vocabulary(kind, MARKS, (), {})
    text = "\n".join(chain(*pairs))
    counts = Counter(marks.unknown_pieces(text))
    ranked = sorted(counts, key=lambda piece: (-counts[piece], piece))
    kept = sorted(ranked[: max(1, most - len(marks.pieces))])
    return Vocabulary(kind, (*MARKS, *kept), (), dict(sorted(Counter(text).items())))
