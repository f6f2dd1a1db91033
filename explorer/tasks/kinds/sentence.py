"""Real words from a small grammar, and one question about them."""

import re
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explorer.spec.fields import setting
from explorer.spec.task import TaskSpec
from explorer.tasks.task import (
    CUE,
    PAD,
    SOURCE,
    UNSCORED,
    Ints,
    Random,
    Task,
    tokens_with_other_values,
)

NOUNS = ("dog", "man", "cat", "woman", "fox", "child", "horse", "bird")
TRANSITIVE_VERBS = ("bites", "chases", "sees", "follows", "feeds")
MOTION_VERBS = ("went", "ran", "walked")
PLACES = ("park", "river", "market", "school", "forest")
TIMES = ("today", "yesterday", "tonight", "earlier")
QUESTION_WORDS = ("who?", "whom?", "where?", "when?")
WORD_CLASSES = (
    NOUNS,
    TRANSITIVE_VERBS,
    MOTION_VERBS,
    PLACES,
    TIMES,
    QUESTION_WORDS,
    ("the",),
    ("to", "at"),
)
WORDS = tuple(word for kind in WORD_CLASSES for word in kind)
_WORD_CLASS_OF = np.repeat(np.arange(len(WORD_CLASSES)), [len(kind) for kind in WORD_CLASSES])
_VERBS = WORD_CLASSES.index(TRANSITIVE_VERBS), WORD_CLASSES.index(MOTION_VERBS)
MAX_LENGTH = 10  # today the dog bites the man at the park who?


class SentenceSpec(TaskSpec):
    """Read a short sentence and answer one question: who did it, to whom, where or when."""

    title = "Sentence"
    rank = 14
    kind: Literal["sentence"] = "sentence"
    ask: Literal["any", "who", "whom", "where", "when"] = setting("any", "The question to ask.")
    time_word: Literal["varies", "first", "last"] = setting(
        "varies", "Where a word such as “today” stands. If that varies, some sentences have none."
    )


class Sentence(Task[SentenceSpec]):
    """ "the dog bites the man who?" has the one answer dog.

    The time may stand first or last without changing the meaning, but the nouns may not swap.
    """

    pooled = has_short_rows = True

    def __init__(self, spec: SentenceSpec) -> None:
        super().__init__(spec)
        self.fields = (WORDS,)
        answers = {"who": NOUNS, "whom": NOUNS, "where": PLACES, "when": TIMES}
        self.classes = answers.get(spec.ask, NOUNS + PLACES + TIMES)
        self._class_of = np.full(len(WORDS), UNSCORED)
        self._class_of[[WORDS.index(word) for word in self.classes]] = range(len(self.classes))

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        dice = random.integers(840, size=(rows, 10)).T  # 840 divides evenly among up to 8 options

        def pick(kind: tuple[str, ...], die: Ints) -> Ints:
            return WORDS.index(kind[0]) + die % len(kind)

        def word_or_padding(wanted: Any, word: Ints | int) -> Ints:
            return np.where(wanted, word, PAD)

        the, to, at = (WORDS.index(word) for word in ("the", "to", "at"))
        ask = pick(QUESTION_WORDS if self.spec.ask == "any" else (f"{self.spec.ask}?",), dice[0])
        who, other = dice[2] % len(NOUNS), dice[5] % (len(NOUNS) - 1)
        acts = (ask == WORDS.index("whom?")) | (dice[4] % 4 > 0)
        somewhere = ~acts | (ask == WORDS.index("where?")) | (dice[7] % 2 > 0)
        timed = (ask == WORDS.index("when?")) | (dice[8] % 3 > 0)
        time_first, time_last = timed & (dice[8] % 2 > 0), timed & (dice[8] % 2 == 0)
        if self.spec.time_word != "varies":
            time_first = np.full(rows, self.spec.time_word == "first")
            time_last = ~time_first
        slots = [
            word_or_padding(time_first, pick(TIMES, dice[9])),
            word_or_padding(dice[1] % 3 > 0, the),
            pick(NOUNS, who),
            np.where(acts, pick(TRANSITIVE_VERBS, dice[6]), pick(MOTION_VERBS, dice[6])),
            word_or_padding(acts & (dice[1] % 3 > 0), the),
            word_or_padding(acts, pick(NOUNS, other + (other >= who))),
            word_or_padding(somewhere, np.where(acts, at, to)),
            word_or_padding(somewhere, the),
            word_or_padding(somewhere, pick(PLACES, dice[3])),
            word_or_padding(time_last, pick(TIMES, dice[9])),
            ask,
        ]
        words = np.stack(slots, axis=1)
        closed_up = np.argsort(words == PAD, axis=1, kind="stable")[:, :MAX_LENGTH]
        return np.take_along_axis(words, closed_up, axis=1)[:, :, None]

    def _answer_word_mask(self, tokens: Ints) -> NDArray[np.bool_]:
        """True at the word that answers each row's closing question, if exactly one does."""
        x = tokens[:, :, 0]
        kind, asked = _WORD_CLASS_OF[x], x[:, -1:] - WORDS.index(QUESTION_WORDS[0])
        noun, verb = kind == WORD_CLASSES.index(NOUNS), np.isin(kind, _VERBS)
        after_verb = verb.cumsum(axis=1) > 0
        place, time = kind == WORD_CLASSES.index(PLACES), kind == WORD_CLASSES.index(TIMES)
        fitting = (noun & ~after_verb, noun & after_verb, place, time)  # in the order of ASKS
        found = np.select([asked == index for index in range(len(QUESTION_WORDS))], fitting, False)
        clear = (verb.sum(axis=1) == 1) & (found.sum(axis=1) == 1)
        sources: NDArray[np.bool_] = found & clear[:, None] & (self._class_of[x] != UNSCORED)
        return sources

    def solve(self, tokens: Ints) -> Ints:
        answers = np.where(
            self._answer_word_mask(tokens), self._class_of[tokens[:, :, 0]], UNSCORED
        )
        found: Ints = answers.max(axis=1, keepdims=True)
        return found

    def needs(self, tokens: Ints) -> Ints:
        words = self.names(tokens)
        cues = QUESTION_WORDS + (
            TRANSITIVE_VERBS + MOTION_VERBS if words[-1] in ("who?", "whom?") else ()
        )
        return np.where(
            self._answer_word_mask(tokens[None]), SOURCE, [CUE if w in cues else 0 for w in words]
        )

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        def fitting(words: list[str]) -> int:
            kind = {"where?": PLACES, "when?": TIMES}.get(words[-1], NOUNS)
            return self.classes.index(min(word for word in words if word in kind))

        return {"any word that fits": np.array([[fitting(self.names(row))] for row in tokens])}

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        word = self.fields[0][tokens[position, 0]]
        kind = next(kind for kind in WORD_CLASSES if word in kind)
        allowed = () if kind is QUESTION_WORDS and self.spec.ask != "any" else kind
        return tokens_with_other_values(
            tokens[position], 0, [self.fields[0].index(other) for other in allowed]
        )

    def split_typed_text(self, text: str) -> list[str]:
        words = [
            f"{w}?" if f"{w}?" in QUESTION_WORDS else w for w in re.findall(r"\w+", text.lower())
        ]
        if words and words[-1] not in QUESTION_WORDS:
            words.append("who?" if self.spec.ask == "any" else f"{self.spec.ask}?")
        return words

    def input_problem(self, tokens: Ints) -> str:
        if self._answer_word_mask(tokens[None]).any():
            return ""
        return "The sentence must have one verb and answer its question once: dog bites man who?"
